"""Small problems for the tests of models."""

import numpy as np

from omicsbench.models.catalog import MODELS
from omicsbench.models.fitted import Labelled
from omicsbench.trials.fitting import Fitting, fit
from omicsgraph import Graph

GENES = 12
# The last gene is isolated.
RING = Graph.from_pairs(
    [f"g{n}" for n in range(GENES)], np.arange(GENES - 1), np.roll(np.arange(GENES - 1), 1)
)


def patients(count, seed, classes=3, effect=3.0):
    """Each class raises four genes of its own."""
    labels = np.arange(count) % classes
    values = np.random.default_rng(seed).normal(size=(count, GENES))
    values += effect * (np.arange(GENES) // 4 == labels[:, None])
    return Labelled((values - values.mean()).astype(np.float32), labels)


def fit_model(
    model, training, validation, graph=RING, seed=0, precision="float32", device="cpu", **settings
):
    """With the last configuration of the model's grid: for a graph model, the flatten readout."""
    kind = MODELS[model].kind
    if not kind.neural:
        settings = {key: settings[key] for key in settings if key != "max_epochs"}
    settings = MODELS[model].grid.model_validate(settings).configurations()[-1]
    how = Fitting(kind, settings, seed, precision)
    return fit(how, training, validation, graph if kind.family == "graph" else None, device)
