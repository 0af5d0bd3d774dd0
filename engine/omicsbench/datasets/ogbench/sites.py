"""The addresses of the cohorts' files. A variable names a mirror of each site."""

import os

from omicsbase.download import Download, HubDownload
from omicsbench.datasets.ogbench.cohorts import MENDED_REVISION, OGBENCH_COHORTS

_OGBENCH, _OGBENCH_RENAMED = "geometric-intelligence/ogbench", "geometric-intelligence/omicsgbench"
_PROBE_FILES = {
    "GPL6947": "GPL6947_HumanHT-12_V3_0_R1_11283641_A.bgx.gz",
    "GPL10558": "GPL10558_HumanHT-12_V4_0_R2_15002873_B.txt.gz",
}
_HERITAGE = "static/motrpac-data-hub/publications/data/related-studies/heritage-proteomics"
_MLOMICS_BRCA = "Main_Dataset/Classification_datasets/GS-BRCA/Original"


def processed_files(name: str, *, as_published: bool = False) -> dict[str, Download]:
    """By their content. Mended files have one more, "side".

    Both kinds have the same names, so a folder that was filled by hand is taken as it is.
    """
    cohort = OGBENCH_COHORTS[name]

    def files(repository: str, revision: str, **further: str) -> dict[str, Download]:
        endings = {"data": "data", "targets": "targets", "map": "map"} | further
        return {
            content: _on_hub(repository, revision, f"{cohort.prefix or name}_{ending}.parquet")
            for content, ending in endings.items()
        }

    published = files(_OGBENCH, cohort.revision)
    if cohort.mending is None:
        return published
    mended = files(_OGBENCH_RENAMED, MENDED_REVISION, side=cohort.mending.side_file)
    if mended["data"].by_hand():
        return mended if mended["side"].by_hand() else published
    return published if as_published else mended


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


def probe_file(platform: str) -> Download:
    """Illumina's own description of an array."""
    name = _PROBE_FILES[platform]
    return Download(f"{_geo_folder('platforms', platform)}/suppl/{name}", name, "geo")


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
