"""Keeps a final model as plain arrays and JSON in one .npz file, so that loading runs no code.

The entry `about` is JSON. Every other is an array named GROUP/KEY, and a layer's groups start with
its number, as in 0.preparation. The keys are spelt out here and in each step's `stored_keys`, so
that no change of a name in the code changes the format.
"""

import io
import json
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from omicsbase.errors import InputError
from omicsbench.apply.fillers import FAR_BELOW, TrainingValues
from omicsbench.apply.final_model import FinalModel, KeptKeys, KeptLayer
from omicsbench.apply.scale import ReferenceRanges
from omicsbench.core.features import CLINICAL, DATA, Features
from omicsbench.core.likelihoods import State
from omicsbench.core.tasks import stored_task
from omicsbench.models.catalog import MODELS
from omicsbench.models.fitted import KeptFit
from omicsbench.steps.collapse import Collapse
from omicsbench.steps.preparation import SPLIT_STEPS, Preparation, Scaling
from omicsbench.steps.standardisation import Standardisation
from omicsbench.steps.transform import Transform
from omicsgraph.graphs.graph import Graph

FORMAT_VERSION = 4

Groups = dict[str, dict[str, Any]]

_DAMAGED = "is damaged; delete it, and the model is fitted again"


def model_bytes(final: FinalModel) -> bytes:
    groups: Groups = {"weights": final.fit.state, "recalibration": final.calibration}
    if graph := final.fit.graph:
        groups["graph"] = {"edge_index": graph.edge_index, "weight": graph.weight}
    layers = []
    for number, (name, columns) in enumerate(final.fit.features.columns.items()):
        layers.append({"name": name, "genes": final.fit.features.genes[columns]})
        if layer := final.layers.get(name):
            groups[f"{number}.usual"] = {
                "factor_weights": layer.ranges.weights,
                "lowest": layer.training.lowest,
                "commonest": layer.training.commonest,
                "flat_share": np.array(layer.training.flat_share),
            }
            layers[-1] |= _about_layer(layer)
        preparation = layer.preparation if layer else final.clinical
        assert preparation is not None
        groups |= {f"{number}.{step.stored_as}": step.state() for step in preparation.steps}
    about = {
        "format_version": FORMAT_VERSION,
        "kind": final.model.name,
        "settings": final.fit.settings,
        "outcome": final.fit.task.state(),
        "reading": final.keys.model_dump(),
        "layers": layers,
    }
    arrays = {f"{group}/{key}": one for group, own in groups.items() for key, one in own.items()}
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, about=json.dumps(about), **arrays)
    return content.getvalue()


def _about_layer(layer: KeptLayer) -> dict[str, Any]:
    return {
        "scaling": layer.scaling.collapse.state() | layer.scaling.transform.state(),
        "usual": {"whole": layer.ranges.whole, "typical": layer.ranges.typical},
        "batch": layer.batch,
        "unseen_batch": layer.unseen_batch,
    }


def read_model(path: Path) -> FinalModel:
    try:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(arrays.pop("about").item())
        if about["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer omicsbench; upgrade to open it")
        if (name := about["kind"]) not in MODELS:
            raise InputError(f"{path}: its model {name!r} is not registered, or else it {_DAMAGED}")
        for step in _MIGRATIONS[about["format_version"] - 1 :]:
            step(about, arrays)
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


def _from_version_2(about: dict[str, Any], arrays: State) -> None:
    """It had classes and a single layer."""
    layer = {key: about[key] for key in ("genes", "scaling", "usual")}
    layer |= {key: about["reading"].pop(key) for key in ("batch", "unseen_batch")}
    about["layers"] = [layer | {"name": DATA}]
    about["outcome"] = {"task": "classification", "classes": about["classes"]}
    about["reading"] |= {"time": None, "event_value": []}
    for name in [*arrays]:
        if name.startswith(("regression/", "combat/", "preparation/", "usual/")):
            arrays[f"0.{name}"] = arrays.pop(name)
    arrays["0.filter/genes"] = np.array(about["genes"])


def _from_version_3(about: dict[str, Any], arrays: State) -> None:
    """Of the training values it kept each gene's mean and SD, from which the rest is bounded."""
    about["is_miscalibrated"] = "recalibration/slope" in arrays
    for number in range(len(about["layers"])):
        mean = arrays[f"{number}.preparation/mean"]
        sd = arrays[f"{number}.preparation/sd"]
        arrays[f"{number}.usual/lowest"] = mean + FAR_BELOW * sd
        # The most zeros that Cantelli's inequality allows.
        arrays[f"{number}.usual/commonest"] = 1 / (1 + (mean / sd) ** 2)
        arrays[f"{number}.usual/flat_share"] = np.array(0.5)


_MIGRATIONS = (_from_version_1, _from_version_2, _from_version_3)


def _final_model(about: dict[str, Any], arrays: State) -> FinalModel:
    groups: Groups = defaultdict(dict)
    for name, array in arrays.items():
        group, _, key = name.partition("/")
        groups[group][key] = array
    layers, clinical = {}, None
    for number, own in enumerate(about["layers"]):
        states = {kind: groups[f"{number}.{kind.stored_as}"] for kind in SPLIT_STEPS}
        steps = (
            kind.from_state(one) for kind, one in states.items() if one or kind is Standardisation
        )
        preparation = Preparation(tuple(steps))
        if own["name"] == CLINICAL:
            clinical = preparation
            continue
        scaling = Scaling(Collapse.from_state(own["scaling"]), Transform.from_state(own["scaling"]))
        usual = groups[f"{number}.usual"]
        ranges = ReferenceRanges(
            own["usual"]["whole"], own["usual"]["typical"], usual["factor_weights"]
        )
        training = TrainingValues(usual["lowest"], usual["commonest"], float(usual["flat_share"]))
        keys = own["batch"], own["unseen_batch"]
        genes = tuple(own["genes"])
        layers[own["name"]] = KeptLayer(genes, scaling, preparation, ranges, training, *keys)
    pairs = [(gene, own["name"]) for own in about["layers"] for gene in own["genes"]]
    features, edges = Features(*zip(*pairs, strict=True)), groups["graph"]
    graph = Graph(tuple(features.nodes), edges["edge_index"], edges["weight"]) if edges else None
    fit = KeptFit(
        groups["weights"], about["settings"], stored_task(about["outcome"]), features, graph
    )
    reading = KeptKeys(**about["reading"])
    model = MODELS[about["kind"]]
    is_miscalibrated = about.get("is_miscalibrated", False)
    calibration = groups["recalibration"]
    return FinalModel(model, fit, reading, layers, clinical, calibration, is_miscalibrated)
