"""Small problems for the tests of models."""

import numpy as np

from omicsbench.core.features import Features
from omicsbench.core.tasks import Classification, Regression, Survival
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


def task_of(labels):
    if labels.dtype.kind == "i":
        return Classification(tuple(map(str, range(labels.max() + 1))))
    return Regression() if labels.ndim == 1 else Survival.of(labels)


def training_data(training, validation=None, graph=None, features=None, **how):
    genes = [f"g{number}" for number in range(training.values.shape[1])]
    features = features or Features.of_one_layer(genes)
    return TrainingData(task_of(training.labels), features, training, validation, graph, **how)


def fit_model(
    name,
    training,
    validation,
    graph=RING,
    seed=0,
    precision="float32",
    device="cpu",
    features=None,
    **settings,
):
    """With the last configuration of the model's grid: for a graph model, the flatten readout."""
    model = MODELS[name]
    if "max_epochs" not in model.grid.model_fields:
        settings = {key: settings[key] for key in settings if key != "max_epochs"}
    settings = model.grid.model_validate(settings).configurations()[-1]
    how = {"seed": seed, "precision": precision, "device": device, "features": features}
    data = training_data(training, validation, graph if model.prior else None, **how)
    return next(model.fit(data, [settings]))
