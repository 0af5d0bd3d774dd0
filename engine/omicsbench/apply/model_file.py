"""Keeps a final model as plain arrays and JSON in one .npz file, so that loading runs no code."""

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.scale import Usual
from omicsbench.cohorts.cohort import Scaling
from omicsbench.models.catalog import MODELS
from omicsbench.prepare.combat import ComBat
from omicsbench.prepare.covariates import Regression
from omicsbench.prepare.preparation import Preparation
from omicsgraph.errors import InputError
from omicsgraph.graph import Graph

FORMAT_VERSION = 1

_PLAIN = ("kind", "settings", "genes", "classes", "reading")


def model_bytes(model: FinalModel) -> bytes:
    about = {key: getattr(model, key) for key in _PLAIN}
    about |= {"format_version": FORMAT_VERSION, "scaling": asdict(model.scaling)}
    about["usual"] = asdict(model.usual)
    steps, graph = model.preparation, model.graph
    groups = {
        "weights": model.weights,
        "preparation": {
            key: one for key, one in vars(steps).items() if isinstance(one, np.ndarray)
        },
        "regression": vars(steps.regression) if steps.regression else {},
        "combat": vars(steps.combat) if steps.combat else {},
        "graph": {"edge_index": graph.edge_index, "weight": graph.weight} if graph else {},
    }
    arrays: dict[str, Any] = {
        f"{group}/{name}": array for group, named in groups.items() for name, array in named.items()
    }
    np.savez_compressed(
        content := io.BytesIO(), allow_pickle=False, about=json.dumps(about), **arrays
    )
    return content.getvalue()


def read_model(path: Path) -> FinalModel:
    try:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(arrays.pop("about").item())
        if about["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer omicsbench; upgrade to open it")

        def group(name: str) -> dict[str, Any]:
            named = ((key.partition("/"), array) for key, array in arrays.items())
            return {rest: array for (first, _, rest), array in named if first == name}

        if about["kind"] not in MODELS:
            raise KeyError(about["kind"])
        regression, combat, edges = group("regression"), group("combat"), group("graph")
        return FinalModel(
            **{key: about[key] for key in _PLAIN},
            scaling=Scaling(**about["scaling"]),
            usual=Usual(**about["usual"]),
            preparation=Preparation(
                **group("preparation"),
                regression=Regression(**regression) if regression else None,
                combat=ComBat(**combat) if combat else None,
            ),
            graph=Graph(tuple(about["genes"]), **edges) if edges else None,
            weights=group("weights"),
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged; delete it, and the model is fitted again") from None
