"""Keeps a final model as plain arrays and JSON in one .npz file, so that loading runs no code.

The entry `about` is JSON. Every other is an array named GROUP/KEY, and a layer's groups start with
its number, as in 0.preparation. The keys are spelt out here and in each step's `stored_keys`, so
that no change of a name in the code changes the format.
"""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from omicsbase.errors import InputError
from omicsbase.hashing import content_id
from omicsbench.apply.choice import Choice
from omicsbench.apply.fillers import FAR_BELOW, TrainingValues
from omicsbench.apply.final_model import FinalModel, KeptKeys, KeptLayer
from omicsbench.apply.scale import ReferenceRanges
from omicsbench.core.features import CLINICAL, DATA, Features
from omicsbench.core.likelihoods import State
from omicsbench.core.tasks import stored_task
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Settings
from omicsbench.models.fitted import KeptFit
from omicsbench.results.explanations import safe_name
from omicsbench.results.manifest import Keys, Manifest
from omicsbench.steps.clinical import Shape
from omicsbench.steps.collapse import Collapse
from omicsbench.steps.preparation import SPLIT_STEPS, Preparation, Scaling
from omicsbench.steps.standardisation import Standardisation
from omicsbench.steps.transform import Transform
from omicsgraph.graphs.graph import Graph

FORMAT_VERSION = 5

StepState = dict[str, Any]  # what a step learnt, under its `stored_keys`
Groups = dict[str, State]  # the arrays named GROUP/KEY, by group
_OlderAbout = dict[str, Any]  # the entry `about`, with the keys of an earlier version

_HASH_DIGITS = 12  # in a file's name, by which it is found again
_UNKNOWN_FLAT_SHARE = 0.5  # what Laplace's rule gives without any sample
_DAMAGED = "is damaged; delete it, and the model is fitted again"


class _StoredRanges(TypedDict):
    whole: dict[str, list[float]]
    typical: dict[str, list[float]]


class _StoredLayer(TypedDict):
    """The clinical layer has only the first two."""

    name: str
    genes: Sequence[str]
    scaling: NotRequired[StepState]  # of the collapse and the transform
    usual: NotRequired[_StoredRanges]
    batch: NotRequired[str | None]
    unseen_batch: NotRequired[str]


class _StoredAbout(TypedDict):
    format_version: int
    kind: str  # the model's name
    settings: Settings
    outcome: Keys  # the task's state
    reading: Keys  # `KeptKeys`
    layers: list[_StoredLayer]
    is_miscalibrated: NotRequired[bool]  # in no file; a migration adds it


def model_file_name(manifest: Manifest, choice: Choice) -> str:
    """Kept models are found by it, so what it hashes never changes."""
    trials = choice.best_trials()["trial_id"].tolist()
    data = manifest.cohorts[choice.cohort].input_hash
    keys = manifest.study.cohort(choice.cohort).model_dump()
    configuration = (choice.best_trials()["nodes"].iloc[0], choice.final_settings())
    key = content_id(trials, configuration, choice.final_blocks(), data, keys)
    return f"{safe_name(choice.cohort, choice.model, choice.graph)}-{key[:_HASH_DIGITS]}.npz"


def model_bytes(final: FinalModel) -> bytes:
    groups: Groups = {"weights": final.fit.state, "recalibration": final.calibration}
    graph = final.fit.graph
    if graph:
        groups["graph"] = {"edge_index": graph.edge_index, "weight": graph.weight}
    layers = []
    for number, (name, columns) in enumerate(final.fit.features.columns.items()):
        genes = final.fit.features.genes[columns]
        layer = final.layers.get(name)
        if layer:
            layers.append(_stored_layer(name, genes, layer))
            groups[f"{number}.usual"] = {
                "factor_weights": layer.ranges.weights,
                "lowest": layer.training.lowest,
                "commonest": layer.training.commonest,
                "flat_share": np.array(layer.training.flat_share),
            }
            preparation = layer.preparation
        else:
            assert final.clinical is not None
            layers.append(_StoredLayer(name=name, genes=genes))
            preparation = final.clinical
        for step in preparation.steps:
            groups[f"{number}.{step.stored_as}"] = step.state()
    about = _StoredAbout(
        format_version=FORMAT_VERSION,
        kind=final.model.name,
        settings=final.fit.settings,
        outcome=final.fit.task.state(),
        reading=final.keys.model_dump(),
        layers=layers,
    )
    arrays = {
        f"{group}/{key}": array for group, state in groups.items() for key, array in state.items()
    }
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, about=json.dumps(about), **arrays)
    return content.getvalue()


def _stored_layer(name: str, genes: Sequence[str], layer: KeptLayer) -> _StoredLayer:
    return _StoredLayer(
        name=name,
        genes=genes,
        scaling=layer.scaling.collapse.state() | layer.scaling.transform.state(),
        usual=_StoredRanges(whole=layer.ranges.whole, typical=layer.ranges.typical),
        batch=layer.batch,
        unseen_batch=layer.unseen_batch,
    )


def read_model(path: Path) -> FinalModel:
    try:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(arrays.pop("about").item())
        if about["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer omicsbench; upgrade to open it")
        name = about["kind"]
        if name not in MODELS:
            raise InputError(f"{path}: its model {name!r} is not registered, or else it {_DAMAGED}")
        for step in _MIGRATIONS[about["format_version"] - 1 :]:
            step(about, arrays)
        return _final_model(about, arrays)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} {_DAMAGED}") from None


def _from_version_1(about: _OlderAbout, arrays: State) -> None:
    """It measured no factor, so every sample's is 1."""
    arrays["usual/factor_weights"] = np.zeros(len(about["genes"]))
    for ranges in about["usual"].values():
        ranges["factor"] = [1, 1]


def _from_version_2(about: _OlderAbout, arrays: State) -> None:
    """It had classes and a single layer."""
    layer = {key: about[key] for key in ("genes", "scaling", "usual")}
    layer |= {key: about["reading"].pop(key) for key in ("batch", "unseen_batch")}
    about["layers"] = [layer | {"name": DATA}]
    about["outcome"] = {"task": "classification", "classes": about["classes"]}
    about["reading"] |= {"time": None, "event_value": []}
    for name in list(arrays):
        if name.startswith(("regression/", "combat/", "preparation/", "usual/")):
            arrays[f"0.{name}"] = arrays.pop(name)
    arrays["0.filter/genes"] = np.array(about["genes"])


def _from_version_3(about: _OlderAbout, arrays: State) -> None:
    """Of the training values it kept each gene's mean and SD, from which the rest is bounded."""
    about["is_miscalibrated"] = "recalibration/slope" in arrays
    for number in range(len(about["layers"])):
        mean = arrays[f"{number}.preparation/mean"]
        sd = arrays[f"{number}.preparation/sd"]
        arrays[f"{number}.usual/lowest"] = mean + FAR_BELOW * sd
        # The most zeros that Cantelli's inequality allows.
        arrays[f"{number}.usual/commonest"] = 1 / (1 + (mean / sd) ** 2)
        arrays[f"{number}.usual/flat_share"] = np.array(_UNKNOWN_FLAT_SHARE)


def _from_version_4(about: _OlderAbout, arrays: State) -> None:
    """A clinical number had a single term."""
    for number, layer in enumerate(about["layers"]):
        if layer["name"] == CLINICAL:
            levels = arrays[f"{number}.encoding/levels"]
            shapes = np.where(levels == "", Shape.NUMBER, Shape.INDICATOR)
            arrays[f"{number}.encoding/shapes"] = shapes
            arrays[f"{number}.encoding/starts"] = np.full(len(levels), np.nan)
            arrays[f"{number}.encoding/ends"] = np.full(len(levels), np.nan)


_MIGRATIONS = (_from_version_1, _from_version_2, _from_version_3, _from_version_4)


def _final_model(about: _StoredAbout, arrays: State) -> FinalModel:
    groups: Groups = defaultdict(dict)
    for name, array in arrays.items():
        group, _, key = name.partition("/")
        groups[group][key] = array
    layers = {}
    clinical = None
    for number, stored in enumerate(about["layers"]):
        preparation = _read_preparation(groups, number)
        if stored["name"] == CLINICAL:
            clinical = preparation
        else:
            layers[stored["name"]] = _read_layer(stored, preparation, groups[f"{number}.usual"])
    return FinalModel(
        model=MODELS[about["kind"]],
        fit=_read_fit(about, groups),
        keys=KeptKeys(**about["reading"]),
        layers=layers,
        clinical=clinical,
        calibration=groups["recalibration"],
        is_miscalibrated=about.get("is_miscalibrated", False),
    )


def _read_preparation(groups: Groups, layer_number: int) -> Preparation:
    steps = []
    for kind in SPLIT_STEPS:
        state = groups[f"{layer_number}.{kind.stored_as}"]
        if state or kind is Standardisation:
            steps.append(kind.from_state(state))
    return Preparation(tuple(steps))


def _read_layer(stored: _StoredLayer, preparation: Preparation, usual: State) -> KeptLayer:
    scaling = stored["scaling"]
    ranges = stored["usual"]
    return KeptLayer(
        genes=tuple(stored["genes"]),
        scaling=Scaling(Collapse.from_state(scaling), Transform.from_state(scaling)),
        preparation=preparation,
        ranges=ReferenceRanges(ranges["whole"], ranges["typical"], usual["factor_weights"]),
        training=TrainingValues(usual["lowest"], usual["commonest"], float(usual["flat_share"])),
        batch=stored["batch"],
        unseen_batch=stored["unseen_batch"],
    )


def _read_fit(about: _StoredAbout, groups: Groups) -> KeptFit:
    columns = [(gene, layer["name"]) for layer in about["layers"] for gene in layer["genes"]]
    genes, layers = zip(*columns, strict=True)
    features = Features(genes, layers)
    edges = groups["graph"]
    graph = Graph(tuple(features.nodes), edges["edge_index"], edges["weight"]) if edges else None
    task = stored_task(about["outcome"])
    return KeptFit(groups["weights"], about["settings"], task, features, graph)
