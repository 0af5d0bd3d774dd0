"""What an arm's test predictions say beyond a score. No row holds a single patient's values."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from omicsbench.core.arms import ARM
from omicsbench.core.metrics import confidence_bins, confusion
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms
from omicsbench.stats.held_out import HeldOut

# Curves and predictions are read off a grid, so that no point is one patient's.
_POINTS_OF_A_CURVE = 51
_BINS_OF_AN_OUTCOME = 20


def behaviour_tables(arms: Arms) -> dict[str, Iterable[Row]]:
    """Those that the task has, by name."""
    makers = {
        "calibration": _reliability,
        "confusion": _confusion,
        "roc": _roc,
        "agreement": _agreement,
    }
    tables: dict[str, Iterable[Row]] = {}
    for name in arms.task.behaviour:
        rows = []
        for key in arms.real():
            rows += [key.named() | row for row in makers[name](arms, arms.by_key[key].chosen)]
        tables[name] = rows
    return tables


def recall_rows(
    chosen: pd.DataFrame, held_out: HeldOut, classes: Sequence[str], names: dict[str, str]
) -> Iterator[Row]:
    """For the splits whose test part lacks a class. `names` are theirs, by number."""
    for (split, model, graph, control), trials in chosen.groupby(["split", *ARM]):
        counts = confusion(*held_out.pooled(trials)) / len(trials)
        sizes = counts.sum(axis=1)
        for label in np.flatnonzero(sizes).tolist():
            yield {
                "part": names[str(split)],
                "model": model,
                "graph": graph,
                "control": control,
                "label": classes[label],
                "samples": round(sizes[label]),
                "recall": counts[label, label] / sizes[label],
            }


def _reliability(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """Calls in ten equal bins of their probability: its mean, how many were right, their share."""
    labels, probabilities = arms.design.held_out.pooled(trials)
    confidence = probabilities.max(axis=1)
    is_right = probabilities.argmax(axis=1) == labels
    bins = confidence_bins(probabilities)
    for number in np.unique(bins):
        in_bin = bins == number
        yield {
            "confidence": confidence[in_bin].mean(),
            "accuracy": is_right[in_bin].mean(),
            "share": in_bin.mean(),
        }


def _confusion(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """The share of each class's test patients that got each call."""
    counts = confusion(*arms.design.held_out.pooled(trials))
    classes = arms.task.classes
    for (label, call), share in np.ndenumerate(counts / counts.sum(axis=1, keepdims=True)):
        yield {"label": classes[label], "predicted": classes[call], "share": share}


def _roc(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """Each class against the rest, by the patients' ranks within their splits."""
    labels, ranks = _within_trials(arms.design.held_out, trials)
    grid = np.linspace(0, 1, _POINTS_OF_A_CURVE)
    for label, name in enumerate(arms.task.classes):
        false_rates, true_rates, _ = roc_curve(labels == label, ranks[:, label])
        sensitivities = np.interp(grid, false_rates, true_rates)
        for rate, sensitivity in zip(np.r_[0, grid], np.r_[0, sensitivities], strict=True):
            yield {"label": name, "false_positive_rate": rate, "sensitivity": sensitivity}


def _agreement(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """The share of the predictions in each cell of a grid, by the cell's middle."""
    observed, predictions = arms.design.held_out.pooled(trials)
    predicted = predictions[:, 0].clip(observed.min(), observed.max())
    edges = np.histogram_bin_edges(observed, _BINS_OF_AN_OUTCOME)
    counts, _, _ = np.histogram2d(observed, predicted, edges)
    middles = (edges[1:] + edges[:-1]) / 2
    for row, column in np.argwhere(counts):
        share = counts[row, column] / counts.sum()
        yield {"observed": middles[row], "prediction": middles[column], "share": share}


def _within_trials(held_out: HeldOut, trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and the predictions as ranks from 0 to 1. Each fit has a scale of its own."""
    labels, _ = held_out.pooled(trials)
    by_trial = (held_out.predictions[trial] for trial in trials["trial_id"])
    ranks = [(rankdata(values, axis=0) - 0.5) / len(values) for values in by_trial]
    return labels, np.concatenate(ranks)
