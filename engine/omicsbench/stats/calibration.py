"""What an arm's test probabilities say beyond a score: calibration, confusions and recall."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from omicsbench.metrics import confusion
from omicsbench.stats.arms import Arms
from omicsbench.stats.held_out import HeldOut

_BINS = 10


def calibration_scores(chosen: pd.DataFrame, held_out: HeldOut) -> dict[str, float]:
    """The Brier score, summed over classes, and the expected calibration error of the calls."""
    if chosen.empty:
        return {"brier": np.nan, "calibration_error": np.nan}
    labels, probabilities = _pooled(chosen, held_out)
    bins = _reliability(labels, probabilities)
    gaps = (bins["confidence"] - bins["accuracy"]).abs()
    squares = (probabilities - np.eye(probabilities.shape[1])[labels]) ** 2
    return {
        "brier": float(squares.sum(axis=1).mean()),
        "calibration_error": float(np.average(gaps, weights=bins["share"])),
    }


def calibration_rows(arms: Arms, held_out: HeldOut) -> Iterator[dict[str, Any]]:
    for key in arms.real():
        bins = _reliability(*_pooled(arms.by_key[key].chosen, held_out))
        yield from (
            {"model": key.model, "graph": key.graph} | row for row in bins.to_dict("records")
        )


def confusion_rows(arms: Arms, held_out: HeldOut, classes: list[str]) -> Iterator[dict[str, Any]]:
    """The share of each class's test patients that got each call."""
    for key in arms.real():
        counts = confusion(*_pooled(arms.by_key[key].chosen, held_out))
        for (label, call), share in np.ndenumerate(counts / counts.sum(axis=1, keepdims=True)):
            cell = {"label": classes[label], "predicted": classes[call], "share": share}
            yield {"model": key.model, "graph": key.graph} | cell


def recall_rows(
    chosen: pd.DataFrame, held_out: HeldOut, classes: list[str], names: dict[str, str]
) -> Iterator[dict[str, Any]]:
    """For the splits whose test part lacks a class. `names` are theirs, by number."""
    for (split, model, graph, control), trials in chosen.groupby(
        ["split", "model", "graph", "control"]
    ):
        counts = confusion(*_pooled(trials, held_out)) / len(trials)
        where = {"part": names[str(split)], "model": model, "graph": graph, "control": control}
        for label in np.flatnonzero(sizes := counts.sum(axis=1)):
            recall = counts[label, label] / sizes[label]
            yield where | {
                "label": classes[label],
                "samples": round(sizes[label]),
                "recall": recall,
            }


def _pooled(trials: pd.DataFrame, held_out: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    labels = np.concatenate([held_out.parts[split].labels for split in trials["split"]])
    probabilities = np.concatenate([held_out.probabilities[one] for one in trials["trial_id"]])
    return labels, probabilities.astype(np.float64)


def _reliability(labels: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    """Calls in ten equal bins of their probability: its mean, how many were right, their share."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    bins = np.searchsorted(np.arange(1, _BINS) / _BINS, confidence)
    filled, position, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    means = (np.bincount(position, one, len(filled)) / sizes for one in (confidence, right))
    columns = dict(zip(("confidence", "accuracy"), means, strict=True))
    return pd.DataFrame(columns | {"share": sizes / len(labels)})
