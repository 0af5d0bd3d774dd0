"""What an arm's test probabilities say beyond a score: calibration, confusions and recall."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from omicsbench.core.arms import ARM
from omicsbench.core.metrics import confidence_bins, confusion
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms
from omicsbench.stats.held_out import HeldOut


def calibration_rows(arms: Arms, held_out: HeldOut) -> Iterator[Row]:
    for key in arms.real():
        bins = _reliability(*held_out.pooled(arms.by_key[key].chosen))
        yield from (key.named() | row for row in bins.to_dict("records"))


def confusion_rows(arms: Arms, held_out: HeldOut, classes: list[str]) -> Iterator[Row]:
    """The share of each class's test patients that got each call."""
    for key in arms.real():
        counts = confusion(*held_out.pooled(arms.by_key[key].chosen))
        for (label, call), share in np.ndenumerate(counts / counts.sum(axis=1, keepdims=True)):
            cell = {"label": classes[label], "predicted": classes[call], "share": share}
            yield key.named() | cell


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


def _reliability(labels: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    """Calls in ten equal bins of their probability: its mean, how many were right, their share."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    bins = confidence_bins(probabilities)
    filled, position, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    means = (np.bincount(position, one, len(filled)) / sizes for one in (confidence, right))
    columns = dict(zip(("confidence", "accuracy"), means, strict=True))
    return pd.DataFrame(columns | {"share": sizes / len(labels)})
