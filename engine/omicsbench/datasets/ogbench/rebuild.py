"""Writes a rebuilt cohort as ordinary files, with a study that reads them."""

from pathlib import Path

import yaml

from omicsbase.errors import InputError, require_known
from omicsbase.staging import replacing
from omicsbench.datasets.ogbench.raw import LABEL, REBUILDERS


def rebuild(name: str, folder: Path) -> tuple[Path, tuple[int, int]]:
    """The study file in the new `folder`, and the numbers of patients and genes."""
    require_known(name, REBUILDERS, "cohort with raw sources")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not empty; choose another folder")
    rebuilt = REBUILDERS[name]()
    cohort = {"name": name, "data": "data.parquet", "samples": "samples.csv", "label": LABEL}
    cohort |= {"transform": "none", **rebuilt.keys}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with replacing(folder.absolute()) as partial:
        partial.mkdir()
        rebuilt.data.rename_axis("sample").to_parquet(partial / "data.parquet")
        rebuilt.samples.rename_axis("sample").to_csv(partial / "samples.csv")
        if rebuilt.ids is not None:
            rebuilt.ids.to_parquet(partial / "ids.parquet", index=False)
            cohort["id_map"] = "ids.parquet"
        (partial / "study.yaml").write_text(yaml.safe_dump({"cohorts": [cohort]}, sort_keys=False))
    return folder / "study.yaml", rebuilt.data.shape
