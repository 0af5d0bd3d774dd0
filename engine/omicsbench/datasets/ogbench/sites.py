"""The addresses of the cohorts' files. A variable names a mirror of each site."""

import os

from omicsbase.download import Download, HubDownload
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS

_OGBENCH = "geometric-intelligence/ogbench"
_HERITAGE = "static/motrpac-data-hub/publications/data/related-studies/heritage-proteomics"
_MLOMICS_BRCA = "Main_Dataset/Classification_datasets/GS-BRCA/Original"


def processed_files(name: str) -> dict[str, Download]:
    cohort = OGBENCH_COHORTS[name]
    files = {one: f"{cohort.prefix or name}_{one}.parquet" for one in ("data", "targets", "map")}
    return {content: _on_hub(_OGBENCH, cohort.revision, file) for content, file in files.items()}


def mlomics_file(name: str) -> Download:
    return _on_hub("AIBIC/MLOmics", "main", f"{_MLOMICS_BRCA}/{name}")


def heritage_file(name: str) -> Download:
    site = _site("OMICSBENCH_MOTRPAC_URL", "https://d1yw74buhe0ts0.cloudfront.net")
    return Download(f"{site}/{_HERITAGE}/{name}", name, "motrpac")


def series_matrix(series: str, platform: str | None = None) -> Download:
    name = f"{series}{f'-{platform}' if platform else ''}_series_matrix.txt.gz"
    return Download(f"{_geo_folder('series', series)}/matrix/{name}", name, "geo")


def platform_annotation(platform: str) -> Download:
    name = f"{platform}.annot.gz"
    return Download(f"{_geo_folder('platforms', platform)}/annot/{name}", name, "geo")


def platform_table(platform: str) -> Download:
    """The submitter's own table. The SOFT file that also holds it has every sample ever run."""
    site = _site("OMICSBENCH_GEO_URL", "https://www.ncbi.nlm.nih.gov")
    url = f"{site}/geo/query/acc.cgi?acc={platform}&targ=self&form=text&view=full"
    return Download(url, f"{platform}.txt", "geo", closing=b"!platform_table_end")


def _geo_folder(section: str, accession: str) -> str:
    site = _site("OMICSBENCH_GEO_URL", "https://ftp.ncbi.nlm.nih.gov")
    return f"{site}/geo/{section}/{accession[:3]}{accession[3:-3]}nnn/{accession}"


def _on_hub(repository: str, revision: str, path: str) -> Download:
    url = f"{_site('HF_ENDPOINT', 'https://huggingface.co')}/datasets/{repository}"
    name = path.rpartition("/")[2]
    closing = b"PAR1" if name.endswith(".parquet") else b""
    folder = f"{repository}/{revision}"
    return HubDownload(f"{url}/resolve/{revision}/{path}", name, folder, closing=closing)


def _site(variable: str, default: str) -> str:
    return (os.environ.get(variable) or default).rstrip("/")
