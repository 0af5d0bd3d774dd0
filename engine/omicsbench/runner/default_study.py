"""The study that `run --data` makes: with as many repeats as a minute of a laptop allows."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from omicsbase.errors import InputError, some
from omicsbase.text.lines import read_lines
from omicsbench.core.printable import printable
from omicsbench.inputs.cohorts import load_cohort
from omicsbench.inputs.study_inputs import cohort_inputs
from omicsbench.runner.workload import CohortSize, workload
from omicsbench.study.load import StudySource, load_study
from omicsbench.study.schema import Study, StudyKeys
from omicsgraph.kinds import GRAPH_KINDS
from omicsgraph.networks.gmt import is_gmt
from omicsgraph.networks.ids import all_forms
from omicsgraph.networks.layouts import known_columns

# Fixed budgets of one core's seconds, so that the same files give the same study on any machine.
_QUICK_ANSWER = 80  # more than three repeats must fit into this
_LONGEST_WAIT = 20 * 60  # beyond this, genes and epochs are cut too

_FEW_EPOCHS = {"min_epochs": 10, "patience": 10, "max_epochs": 30, "batch_size": 128}

# There are fewer folds only if some would lack a patient of the rarest kind.
_MOST_FOLDS = 5
_FEWEST_FOLDS = 4


class _Effort(NamedTuple):
    genes: int
    repeats: int
    budget: int  # the seconds that the study may take with these
    training: dict[str, int] | None = None


# From the most thorough. The first within its budget is taken, or else the last.
_EFFORTS = [
    _Effort(genes=300, repeats=10, budget=_QUICK_ANSWER),
    _Effort(genes=300, repeats=8, budget=_QUICK_ANSWER),
    _Effort(genes=300, repeats=6, budget=_QUICK_ANSWER),
    _Effort(genes=300, repeats=5, budget=_QUICK_ANSWER),
    _Effort(genes=300, repeats=4, budget=_QUICK_ANSWER),
    _Effort(genes=300, repeats=3, budget=_LONGEST_WAIT),
    _Effort(genes=150, repeats=3, budget=_LONGEST_WAIT),
    _Effort(genes=150, repeats=2, budget=_LONGEST_WAIT, training=_FEW_EPOCHS),
    _Effort(genes=100, repeats=1, budget=_LONGEST_WAIT, training=_FEW_EPOCHS),
]


def study_of_call(given: Any, keys: StudyKeys) -> StudySource:
    """What the first argument of `run` and its further keywords stand for."""
    if isinstance(given, str | os.PathLike | Mapping):
        if keys:
            raise InputError(f"{some(keys)} goes with a table or data=; a study has its own keys")
        return given
    has_table = given is not None
    has_data_key = "data" in keys
    if has_table == has_data_key:
        raise InputError("give a study, a table or data=, and only one of them")
    study_keys = {key: value for key, value in keys.items() if key in Study.model_fields}
    cohort_keys = {key: value for key, value in keys.items() if key not in study_keys}
    cohort = {"name": "cohort", "data": given} | cohort_keys
    has_graphs = study_keys.get("graphs") != []
    return default_study(cohort, networks=[], settings={}, has_graphs=has_graphs) | study_keys


def default_study(
    cohort: StudyKeys, networks: Sequence[Path], settings: StudyKeys, *, has_graphs: bool = True
) -> StudyKeys:
    """The keys of a study file, for the cohort with these keys. Paths in it are absolute.

    Each network takes those of `settings` that its kind has.
    """
    keys: StudyKeys = {"cohorts": [cohort]}
    loaded = load_cohort(load_study(keys).cohorts[0])
    genes = all_forms(loaded.cohort.layer.network_names())
    graphs = _graphs_in(networks, settings, genes)
    for setting in settings:
        if not any(setting in graph for graph in graphs):
            raise InputError(f"--{setting.replace('_', '-')} is a setting of no given --network")
    if graphs:
        keys["graphs"] = ["wgcna", *graphs]
    elif not has_graphs:
        keys["graphs"] = []

    rarest = int(loaded.cohort.counts().min())
    folds = max(min(_MOST_FOLDS, rarest), _FEWEST_FOLDS)
    keys["splits"] = {"folds": folds, "repeats": 1}
    study = load_study(keys)
    size = CohortSize.of(cohort_inputs(study.cohorts[0], study, loaded=loaded))
    for effort in _EFFORTS:
        candidate = keys | {
            "splits": {"folds": folds, "repeats": effort.repeats},
            "nodes": {"count": effort.genes},
        }
        if effort.training:
            candidate["training"] = effort.training
        study = load_study(candidate)
        resized = replace(size, spec=study.cohorts[0], splits=folds * effort.repeats)
        if workload(study, [resized]).seconds <= effort.budget:
            break
    return candidate


def _graphs_in(paths: Sequence[Path], settings: StudyKeys, genes: set[str]) -> list[StudyKeys]:
    """Each is named by its kind or, where several have one kind, by its file."""
    kinds = {path: _kind_of(path, genes) for path in paths}
    files_of_kind = Counter(kinds.values())
    files_of_name = Counter(path.name for path in kinds)
    graphs = []
    for path, kind in kinds.items():
        graph = {"kind": kind, "path": str(path)}
        if files_of_kind[kind] > 1:
            is_unique = files_of_name[path.name] == 1
            graph["name"] = printable(path.name if is_unique else f"{path.parent.name}/{path.name}")
        known = GRAPH_KINDS[kind].model_fields
        settings_of_kind = {key: value for key, value in settings.items() if key in known}
        graphs.append(graph | settings_of_kind)
    return graphs


def _kind_of(path: Path, genes: set[str]) -> str:
    if path.is_dir() or (".protein." in path.name and ".links." in path.name):
        return "string"
    lines = read_lines(path)
    is_export = known_columns(lines[0].split("\t"))
    if not is_export and is_gmt(path, lines, genes):
        return "pathways"
    return "edges"
