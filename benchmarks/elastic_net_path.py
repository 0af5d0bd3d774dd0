"""The elastic net's default grid beside R's glmnet: its time, and whether the two agree."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from harness import describe_machine, expression, seconds, verdict
from omicsbench.core.features import Features
from omicsbench.core.tasks import Classification, Regression, Survival
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled, TrainingData

PATIENTS, GENES, TURNS = 492, 300, 3
# Timed with glmnet's own tolerance, and compared with a far finer one.
GLMNET = """
suppressMessages(library(glmnet))
given <- jsonlite::fromJSON(file.path(commandArgs(TRUE), "given.json"))
y <- if (given$family == "cox") survival::Surv(given$y[, 1], given$y[, 2]) else given$y
grid <- function(...) lapply(given$l1_ratio, function(alpha) glmnet(
    given$x, y, given$family, given$weights, alpha = alpha, standardize = FALSE,
    lambda = 1 / given$C / nrow(given$x), ...))
seconds <- system.time(usual <- grid())[["elapsed"]]
fits <- list(usual, grid(thresh = 1e-13, maxit = 1e7))
found <- lapply(fits, lapply, predict, given$x, type = given$type)
cat(jsonlite::toJSON(list(seconds = seconds, found = found), digits = 8))
"""


def problems():
    """Each outcome follows a few of the modules that the genes fall into."""
    rng, x = np.random.default_rng(0), expression(PATIENTS, GENES).to_numpy()
    x = ((x - x.mean(axis=0)) / x.std(axis=0)).astype(np.float32)
    scores = x[:, :30] @ rng.normal(size=(30, 5)) / 4
    for name, count in (("multinomial", 5), ("binomial", 2)):
        labels = (scores + rng.gumbel(size=scores.shape))[:, :count].argmax(axis=1)
        yield name, Classification(tuple(map(str, range(count)))), Labelled(x, labels)
    outcome = scores[:, 0] + rng.normal(size=PATIENTS)
    yield "gaussian", Regression(), Labelled(x, (outcome - outcome.mean()) / outcome.std())
    times, ends = rng.exponential(np.exp(-scores[:, 0] / 2)), rng.exponential(size=PATIENTS)
    labels = np.c_[np.minimum(times, ends), times < ends]
    yield "cox", Survival.of(labels), Labelled(x, labels)


def glmnet(family, training, grid):
    """Its seconds, and its predictions [2, configurations, patients, ...] at both tolerances."""
    x, y = training
    is_classes = family.endswith("nomial")
    weights = (len(y) / (y.max() + 1) / np.bincount(y))[y] if is_classes else np.ones(len(y))
    given = {"x": x.tolist(), "y": y.tolist(), "weights": weights.tolist(), "family": family}
    given |= grid.model_dump() | {"type": "response" if is_classes else "link"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "given.json").write_text(json.dumps(given))
        Path(folder, "fit.R").write_text(GLMNET)
        said = json.loads(subprocess.check_output(["Rscript", Path(folder, "fit.R"), folder]))
    found = np.moveaxis(np.array(said["found"]), -1, 1)
    return said["seconds"][0], found.reshape(2, len(grid.configurations()), len(y), -1)


def compare(family, task, training):
    model = MODELS["elastic_net"]
    data = TrainingData(task, Features.of_one_layer([*map(str, range(GENES))]), training)

    def fit():
        return [*model.fit(data, model.grid().configurations())]

    fits = fit()  # which compiles the solver, once for an installation
    ours = np.median([seconds(fit) for _ in range(TURNS)])
    theirs, (usual, exact) = glmnet(family, training, model.grid())
    width = task.likelihood(training.labels).width
    columns = slice(-width, None) if isinstance(task, Classification) else slice(1)
    found = np.array([one.predict(training.values)[:, columns] for one in fits])
    gaps = {"our gap": np.abs(found - exact).max(), "its own gap": np.abs(usual - exact).max()}
    return {"ours": ours, "glmnet": theirs, "ratio": ours / theirs, **gaps}


def main():
    describe_machine()
    with threadpool_limits(1):
        table = pd.DataFrame({one[0]: compare(*one) for one in problems()}).T
    print(table.to_string())
    met = [
        verdict("at most twice glmnet's time", table["ratio"].max() <= 2),
        verdict(
            "nearer its exact fit than it usually is", all(table["our gap"] < table["its own gap"])
        ),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
