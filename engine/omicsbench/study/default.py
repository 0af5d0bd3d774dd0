"""The study that `run --data` makes: as large as about ten minutes of a laptop allow."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from omicsbase.paths import typed_path
from omicsbench.study.cohorts import load_cohort
from omicsbench.study.inputs import cohort_inputs
from omicsbench.study.load import load_study
from omicsbench.study.workload import CohortSize, workload

# A fixed budget, so that the same files give the same study on any machine.
_CORE_SECONDS = 20 * 60
_QUICK = {"min_epochs": 20, "patience": 20, "max_epochs": 100}
# Genes, repeats and training, from the most thorough. Repeats go last: they narrow the intervals.
_LADDER: list[tuple[int, int, dict[str, int]]] = [
    (300, 5, {}),
    (300, 3, {}),
    (150, 3, {}),
    (150, 3, _QUICK),
    (150, 2, _QUICK),
    (100, 2, _QUICK | {"batch_size": 32}),
    (100, 1, _QUICK | {"batch_size": 64}),
    (50, 1, {"min_epochs": 10, "patience": 10, "max_epochs": 30, "batch_size": 128}),
]


def default_study(cohort: dict[str, Any], network: Path | None) -> dict[str, Any]:
    """The keys of a study file, for the cohort with these keys. Paths in it are absolute."""
    keys: dict[str, Any] = {"cohorts": [cohort]}
    if network:
        keys["graphs"] = ["wgcna", _graph_in(typed_path(network).absolute())]
    loaded = load_cohort(load_study(keys).cohorts[0])
    folds = max(min(5, *loaded.cohort.patients_per_stratum().values()), 4)
    keys["splits"] = {"folds": folds, "repeats": 1}
    study = load_study(keys)
    size = CohortSize.of(cohort_inputs(study.cohorts[0], study, loaded=loaded))
    for genes, repeats, training in _LADDER:
        sized = keys | {"splits": {"folds": folds, "repeats": repeats}, "nodes": {"count": genes}}
        sized |= {"training": training} if training else {}
        study = load_study(sized)
        resized = replace(size, spec=study.cohorts[0], splits=folds * repeats)
        if workload(study, [resized]).seconds <= _CORE_SECONDS:
            break
    return sized


def _graph_in(path: Path) -> dict[str, str]:
    if path.is_dir() or (".protein." in path.name and ".links." in path.name):
        return {"kind": "string", "path": str(path)}
    return {"kind": "pathways" if ".gmt" in path.name.lower() else "edges", "path": str(path)}
