"""What an arm's test predictions say beyond a score. No row holds a single patient's values."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from omicsbench.core.arms import ARM
from omicsbench.core.hazards import kaplan_meier
from omicsbench.core.metrics import confidence_bins, confusion
from omicsbench.core.tasks import Classification, Survival
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms
from omicsbench.stats.held_out import HeldOut

RISK_GROUPS = ("low", "middle", "high")

_POINTS, _BINS = 51, 20
_FEWEST_AT_RISK = 3


def behaviour_tables(arms: Arms) -> dict[str, Iterable[Row]]:
    """Those that the task has, by name."""
    if isinstance(arms.task, Classification):
        makers = {"calibration": _reliability, "confusion": _confusion, "roc": _roc}
    elif isinstance(arms.task, Survival):
        makers = {"risk_groups": _risk_groups}
    else:
        makers = {"agreement": _agreement}
    return {
        name: [
            key.named() | row for key in arms.real() for row in make(arms, arms.by_key[key].chosen)
        ]
        for name, make in makers.items()
    }


def recall_rows(
    chosen: pd.DataFrame, held_out: HeldOut, classes: list[str], names: dict[str, str]
) -> Iterator[Row]:
    """For the splits whose test part lacks a class. `names` are theirs, by number."""
    for (split, model, graph, control), trials in chosen.groupby(["split", *ARM]):
        counts = confusion(*held_out.pooled(trials)) / len(trials)
        where = {"part": names[str(split)], "model": model, "graph": graph, "control": control}
        for label in np.flatnonzero(sizes := counts.sum(axis=1)):
            recall = counts[label, label] / sizes[label]
            size = round(sizes[label])
            yield where | {"label": classes[label], "samples": size, "recall": recall}


def _reliability(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """Calls in ten equal bins of their probability: its mean, how many were right, their share."""
    labels, probabilities = arms.design.held_out.pooled(trials)
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    bins = confidence_bins(probabilities)
    for own in (bins == one for one in np.unique(bins)):
        yield {
            "confidence": confidence[own].mean(),
            "accuracy": right[own].mean(),
            "share": own.mean(),
        }


def _confusion(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """The share of each class's test patients that got each call."""
    counts, classes = confusion(*arms.design.held_out.pooled(trials)), arms.task.outputs
    for (label, call), share in np.ndenumerate(counts / counts.sum(axis=1, keepdims=True)):
        yield {"label": classes[label], "predicted": classes[call], "share": share}


def _roc(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """Each class against the rest, by the patients' ranks within their splits."""
    labels, ranks = _within_trials(arms.design.held_out, trials)
    grid = np.linspace(0, 1, _POINTS)
    for label, name in enumerate(arms.task.outputs):
        false, true, _ = roc_curve(labels == label, ranks[:, label])
        for x, y in zip(np.r_[0, grid], np.r_[0, np.interp(grid, false, true)], strict=True):
            yield {"label": name, "false_positive_rate": x, "sensitivity": y}


def _risk_groups(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """Kaplan-Meier curves of the thirds of the samples, by their mean held-out rank of risk."""
    held_out = arms.design.held_out
    labels, ranks = _within_trials(held_out, trials)
    names = np.concatenate([held_out.parts[split].samples for split in trials["split"]])
    samples = pd.DataFrame(np.c_[labels, ranks[:, 0]]).groupby(names).mean().to_numpy()
    thirds = (rankdata(samples[:, 2]) - 0.5) * len(RISK_GROUPS) // len(samples)
    times = np.linspace(0, np.quantile(samples[:, 0], 0.95), _POINTS)
    for third in np.unique(thirds):
        own = samples[thirds == third, :2]
        at_risk = (own[:, :1] >= times).sum(axis=0)
        for time, chance, count in zip(
            times, kaplan_meier(own).before(times), at_risk, strict=True
        ):
            if count >= _FEWEST_AT_RISK:
                point = {"time": time, "survival": chance, "at_risk": count}
                yield {"risk_group": RISK_GROUPS[int(third)]} | point


def _agreement(arms: Arms, trials: pd.DataFrame) -> Iterator[Row]:
    """The share of the predictions in each cell of a grid, by the cell's middle."""
    observed, predictions = arms.design.held_out.pooled(trials)
    predicted = predictions[:, 0].clip(observed.min(), observed.max())
    counts, *edges = np.histogram2d(observed, predicted, np.histogram_bin_edges(observed, _BINS))
    middles = (edges[0][1:] + edges[0][:-1]) / 2
    for row, column in np.argwhere(counts):
        share = counts[row, column] / counts.sum()
        yield {"observed": middles[row], "prediction": middles[column], "share": share}


def _within_trials(held_out: HeldOut, trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and the predictions as ranks from 0 to 1. Each fit has a scale of its own."""
    each = (held_out.predictions[trial] for trial in trials["trial_id"])
    ranks = [(rankdata(one, axis=0) - 0.5) / len(one) for one in each]
    return held_out.pooled(trials)[0], np.concatenate(ranks)
