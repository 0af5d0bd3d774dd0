"""The addresses of the cohorts' files. A variable names a mirror of each site."""

import os

from omicsbench.paper.cohorts import COHORTS
from omicsgraph.download import Remote

_HERITAGE = "static/motrpac-data-hub/publications/data/related-studies/heritage-proteomics"
_MLOMICS_BRCA = "Main_Dataset/Classification_datasets/GS-BRCA/Original"


def processed_files(name: str) -> dict[str, Remote]:
    cohort = COHORTS[name]
    return {
        content: _on_hub(
            "geometric-intelligence/ogbench", cohort.revision, f"{cohort.prefix}_{content}.parquet"
        )
        for content in ("data", "targets", "map")
    }


def mlomics_file(name: str) -> Remote:
    return _on_hub("AIBIC/MLOmics", "main", f"{_MLOMICS_BRCA}/{name}")


def heritage_file(name: str) -> Remote:
    site = _site("OMICSBENCH_MOTRPAC_URL", "https://d1yw74buhe0ts0.cloudfront.net")
    return Remote(f"{site}/{_HERITAGE}/{name}", name, "motrpac")


def series_matrix(series: str, platform: str | None = None) -> Remote:
    name = f"{series}{f'-{platform}' if platform else ''}_series_matrix.txt.gz"
    return Remote(f"{_geo_folder('series', series)}/matrix/{name}", name, "geo")


def platform_annotation(platform: str) -> Remote:
    name = f"{platform}.annot.gz"
    return Remote(f"{_geo_folder('platforms', platform)}/annot/{name}", name, "geo")


def platform_table(platform: str) -> Remote:
    """The submitter's own table. The SOFT file that also holds it has every sample ever run."""
    site = _site("OMICSBENCH_GEO_URL", "https://www.ncbi.nlm.nih.gov")
    url = f"{site}/geo/query/acc.cgi?acc={platform}&targ=self&form=text&view=full"
    return Remote(url, f"{platform}.txt", "geo", closing=b"!platform_table_end")


def _geo_folder(section: str, accession: str) -> str:
    site = _site("OMICSBENCH_GEO_URL", "https://ftp.ncbi.nlm.nih.gov")
    return f"{site}/geo/{section}/{accession[:3]}{accession[3:-3]}nnn/{accession}"


def _on_hub(repository: str, revision: str, path: str) -> Remote:
    url = f"{_site('HF_ENDPOINT', 'https://huggingface.co')}/datasets/{repository}"
    name = path.rpartition("/")[2]
    closing = b"PAR1" if name.endswith(".parquet") else b""
    return Remote(
        f"{url}/resolve/{revision}/{path}", name, f"{repository}/{revision}", closing=closing
    )


def _site(variable: str, default: str) -> str:
    return (os.environ.get(variable) or default).rstrip("/")
