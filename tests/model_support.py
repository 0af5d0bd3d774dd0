"""Small problems for the tests of models."""

import numpy as np

from omicsbench.core.task import Classification
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled, TrainingData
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


def training_data(training, validation=None, graph=None, **how):
    task = Classification(tuple(map(str, range(training.labels.max() + 1))))
    genes = [f"g{number}" for number in range(training.values.shape[1])]
    return TrainingData(task, genes, training, validation, graph, **how)


def fit_model(
    name, training, validation, graph=RING, seed=0, precision="float32", device="cpu", **settings
):
    """With the last configuration of the model's grid: for a graph model, the flatten readout."""
    model = MODELS[name]
    if not model.neural:
        settings = {key: settings[key] for key in settings if key != "max_epochs"}
    settings = model.grid.model_validate(settings).configurations()[-1]
    how = {"seed": seed, "precision": precision, "device": device}
    data = training_data(training, validation, graph if model.needs_graph else None, **how)
    return next(model.fit(data, [settings]))
