"""The study that `run --data` makes: with as many repeats as a minute of a laptop allows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from omicsbase.errors import InputError, some
from omicsbase.text.lines import read_lines
from omicsbench.core.printable import printable
from omicsbench.inputs.cohorts import load_cohort
from omicsbench.inputs.study_inputs import cohort_inputs
from omicsbench.runner.workload import CohortSize, workload
from omicsbench.study.load import StudySource, load_study
from omicsbench.study.schema import Study
from omicsgraph.kinds import GRAPH_KINDS
from omicsgraph.networks.gmt import is_gmt
from omicsgraph.networks.ids import all_forms
from omicsgraph.networks.layouts import known_columns

# Fixed budgets of one core's seconds, so that the same files give the same study on any machine.
_QUICK_ANSWER, _LONGEST_WAIT = 80, 20 * 60
_FEW_EPOCHS = {"min_epochs": 10, "patience": 10, "max_epochs": 30, "batch_size": 128}
# Genes, repeats, training and the budget for them, from the most thorough.
_LADDER: list[tuple[int, int, dict[str, int], int]] = [
    *((300, repeats, {}, _QUICK_ANSWER) for repeats in (10, 8, 6, 5, 4)),
    (300, 3, {}, _LONGEST_WAIT),
    (150, 3, {}, _LONGEST_WAIT),
    (150, 2, _FEW_EPOCHS, _LONGEST_WAIT),
    (100, 1, _FEW_EPOCHS, _LONGEST_WAIT),
]


def study_of_call(given: Any, keys: dict[str, Any]) -> StudySource:
    """What the first argument of `run` and its further keywords stand for."""
    if isinstance(given, str | os.PathLike | Mapping):
        if keys:
            raise InputError(f"{some(keys)} goes with a table or data=; a study has its own keys")
        return given
    if (given is None) == ("data" not in keys):
        raise InputError("give a study, a table or data=, and only one of them")
    of_study = {key: one for key, one in keys.items() if key in Study.model_fields}
    cohort = {"name": "cohort", "data": given} | {k: keys[k] for k in keys if k not in of_study}
    return default_study(cohort, [], {}) | of_study


def default_study(
    cohort: dict[str, Any], networks: Sequence[Path], settings: dict[str, Any]
) -> dict[str, Any]:
    """The keys of a study file, for the cohort with these keys. Paths in it are absolute.

    Each network takes those of `settings` that its kind has.
    """
    keys: dict[str, Any] = {"cohorts": [cohort]}
    loaded = load_cohort(load_study(keys).cohorts[0])
    graphs = _graphs_in(networks, settings, all_forms(loaded.cohort.layer.network_names()))
    if unused := [key for key in settings if not any(key in graph for graph in graphs)]:
        raise InputError(f"--{unused[0].replace('_', '-')} is a setting of no given --network")
    if graphs:
        keys["graphs"] = ["wgcna", *graphs]
    folds = max(min(5, int(loaded.cohort.counts().min())), 4)
    keys["splits"] = {"folds": folds, "repeats": 1}
    study = load_study(keys)
    size = CohortSize.of(cohort_inputs(study.cohorts[0], study, loaded=loaded))
    for genes, repeats, training, budget in _LADDER:
        sized = keys | {"splits": {"folds": folds, "repeats": repeats}, "nodes": {"count": genes}}
        sized |= {"training": training} if training else {}
        study = load_study(sized)
        resized = replace(size, spec=study.cohorts[0], splits=folds * repeats)
        if workload(study, [resized]).seconds <= budget:
            break
    return sized


def _graphs_in(
    paths: Sequence[Path], settings: dict[str, Any], genes: set[str]
) -> list[dict[str, Any]]:
    """Each is named by its kind or, where several have one kind, by its file."""
    kinds = {path: _kind_of(path, genes) for path in paths}
    graphs = []
    for path, kind in kinds.items():
        graph = {"kind": kind, "path": str(path)}
        if [*kinds.values()].count(kind) > 1:
            is_unique = [one.name for one in kinds].count(path.name) == 1
            graph["name"] = printable(path.name if is_unique else f"{path.parent.name}/{path.name}")
        known = GRAPH_KINDS[kind].model_fields
        graphs.append(graph | {key: value for key, value in settings.items() if key in known})
    return graphs


def _kind_of(path: Path, genes: set[str]) -> str:
    if path.is_dir() or (".protein." in path.name and ".links." in path.name):
        return "string"
    lines = read_lines(path)
    is_export = known_columns(lines[0].split("\t"))
    return "pathways" if not is_export and is_gmt(path, lines, genes) else "edges"
