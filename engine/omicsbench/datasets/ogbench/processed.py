"""Turns a cohort's processed files into the keys of a cohort from files."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from omicsbase.errors import InputError, some
from omicsbench.datasets.files import BuiltInFiles
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.datasets.ogbench.sites import processed_files
from omicsbench.io.formats.frames import read_parquet


def is_at_hand(name: str, as_published: bool) -> bool:
    return all(one.local() for one in processed_files(name, as_published=as_published).values())


def cohort_files(name: str, as_published: bool) -> BuiltInFiles:
    facts, remote = OGBENCH_COHORTS[name], processed_files(name, as_published=as_published)
    paths = {content: one.fetch() for content, one in remote.items()}
    # The column without a name, in addneuromed, is the mean of the probes that have no gene.
    data = read_parquet(paths["data"]).drop(columns=["target", ""], errors="ignore")
    samples = _by_patient(paths["targets"], ["target"], paths["data"], len(data))
    classes = dict(enumerate(facts.classes))
    if stray := sorted(set(samples["target"]) - classes.keys()):
        raise InputError(f"{paths['targets']} has the unknown class {some(stray)}")
    samples["target"] = samples["target"].map(classes)

    mending = facts.mending if "side" in paths else None
    if mending and mending.side_file == "probe_map":
        data = _means_by_gene(data, paths["side"])
    elif mending:
        samples = samples.join(
            _by_patient(paths["side"], mending.columns, paths["data"], len(data))
        )
    rows = pd.Index([f"{name}_{row:04}" for row in range(len(data))], name="sample")
    keys = {
        "data": data.set_axis(rows),
        "samples": samples.set_axis(rows),
        "label": "target",
        "features": "columns",
        "keep": "*",
        "transform": "none",
        "id_map": {"path": _columns(paths["map"], ["node_id", "string_id"]), "column": "string_id"},
    }
    notes = tuple(filter(None, [facts.note, mending.note if mending else ""]))
    if mending:
        return BuiltInFiles(keys | mending.keys, notes)
    return BuiltInFiles(keys, notes, facts.mending.leak if facts.mending else None)


def _columns(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    table = read_parquet(path)
    if lacking := [column for column in columns if column not in table]:
        raise InputError(f"{path} has no column {some(lacking)}")
    return table[[*columns]].reset_index(drop=True)


def _by_patient(path: Path, columns: Sequence[str], data: Path, patients: int) -> pd.DataFrame:
    if len(table := _columns(path, columns)) != patients:
        raise InputError(
            f"{data} has {patients:,} rows and {path.name} {len(table):,}; "
            "they have no ids, so their lengths must agree"
        )
    return table


def _means_by_gene(probes: pd.DataFrame, probe_map: Path) -> pd.DataFrame:
    """Within each patient, so that nothing is learnt from the others."""
    pairs = _columns(probe_map, ["probe_id", "gene"])
    pairs = pairs[pairs["probe_id"].isin(probes.columns)]  # as OgBench's own reader does
    if pairs.empty:
        raise InputError(f"{probe_map} lists none of the data's probes, {some(probes.columns)}")
    return probes.T.loc[pairs["probe_id"]].groupby(pairs["gene"].to_numpy()).mean().T
