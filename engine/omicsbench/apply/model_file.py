"""Keeps a final model as plain arrays and JSON in one .npz file, so that loading runs no code.

The entry `about` is JSON. Every other is an array named GROUP/KEY. The keys are spelt out here and
in each step's `stored_keys`, so that no change of a name in the code changes the format.
"""

import io
import json
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from omicsbase.errors import InputError
from omicsbench.apply.final_model import FinalModel, KeptKeys
from omicsbench.apply.recalibration import Recalibration
from omicsbench.apply.scale import ReferenceRanges
from omicsbench.core.task import Classification
from omicsbench.models.catalog import MODELS
from omicsbench.models.fitted import KeptFit, State
from omicsbench.steps.collapse import Collapse
from omicsbench.steps.combat import ComBat
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.preparation import SPLIT_STEPS, Preparation, Scaling
from omicsbench.steps.transform import Transform
from omicsgraph.graphs.graph import Graph

FORMAT_VERSION = 2

_DAMAGED = "is damaged; delete it, and the model is fitted again"
_OPTIONAL_STEPS = (CovariateRegression, ComBat)


def model_bytes(final: FinalModel) -> bytes:
    groups: dict[str, dict[str, Any]] = defaultdict(dict, weights=final.fit.state)
    for step in (*final.scaling, *final.preparation.steps):
        groups[step.stored_as] |= step.state()
    groups["preparation"]["columns"] = np.arange(len(final.fit.genes))  # in `genes`
    groups["usual"]["factor_weights"] = final.ranges.weights
    if fitted := final.recalibration:
        groups["recalibration"] = {
            "slope": fitted.slope,
            "offsets": fitted.offsets,
            "prevalence": fitted.prevalence,
        }
    if graph := final.fit.graph:
        groups["graph"] = {"edge_index": graph.edge_index, "weight": graph.weight}
    about = groups.pop("about") | {
        "format_version": FORMAT_VERSION,
        "kind": final.model.name,
        "settings": final.fit.settings,
        "classes": final.fit.task.outputs,
        "reading": final.keys.model_dump(),
        "scaling": groups.pop("scaling"),
        "usual": {"whole": final.ranges.whole, "typical": final.ranges.typical},
    }
    arrays = {f"{group}/{key}": one for group, own in groups.items() for key, one in own.items()}
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, about=json.dumps(about), **arrays)
    return content.getvalue()


def read_model(path: Path) -> FinalModel:
    try:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(arrays.pop("about").item())
        if about["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer omicsbench; upgrade to open it")
        if (name := about["kind"]) not in MODELS:
            raise InputError(f"{path}: its model {name!r} is not registered, or else it {_DAMAGED}")
        if about["format_version"] == 1:
            _from_version_1(about, arrays)
        return _final_model(about, arrays)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} {_DAMAGED}") from None


def _from_version_1(about: dict[str, Any], arrays: State) -> None:
    """It measured no factor, so every sample's is 1."""
    arrays["usual/factor_weights"] = np.zeros(len(about["genes"]))
    for ranges in about["usual"].values():
        ranges["factor"] = [1, 1]


def _final_model(about: dict[str, Any], arrays: State) -> FinalModel:
    groups: dict[str, dict[str, Any]] = defaultdict(dict, about=about)
    for name, array in arrays.items():
        group, _, key = name.partition("/")
        groups[group][key] = array
    steps = [one for one in SPLIT_STEPS if groups[one.stored_as] or one not in _OPTIONAL_STEPS]
    genes, edges, scaling = tuple(about["genes"]), groups["graph"], about["scaling"]
    task = Classification(tuple(about["classes"]))
    platt = groups["recalibration"]
    graph = Graph(genes, edges["edge_index"], edges["weight"]) if edges else None
    return FinalModel(
        model=MODELS[about["kind"]],
        fit=KeptFit(groups["weights"], about["settings"], task, genes, graph),
        keys=KeptKeys(**about["reading"]),
        scaling=Scaling(Collapse.from_state(scaling), Transform.from_state(scaling)),
        preparation=Preparation(tuple(one.from_state(groups[one.stored_as]) for one in steps)),
        recalibration=Recalibration(float(platt["slope"]), platt["offsets"], platt["prevalence"])
        if platt
        else None,
        ranges=ReferenceRanges(
            about["usual"]["whole"], about["usual"]["typical"], groups["usual"]["factor_weights"]
        ),
    )
