"""Classification metrics, equal to scikit-learn's and cheap enough for every epoch and resample.

`labels` is [patients], and `probabilities` [..., patients, classes].
"""

import numpy as np
from scipy.stats import rankdata

METRICS = ("f1_macro", "f1_weighted", "accuracy", "precision_macro", "recall_macro", "auroc")


def confusion(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Counts of [..., true class, predicted class]."""
    classes = np.arange(probabilities.shape[-1])
    called = probabilities.argmax(axis=-1)[..., None] == classes
    return (labels == classes[:, None]).astype(float) @ called


def f1_of_counts(counts: np.ndarray) -> np.ndarray:
    """Each class's F1, from [..., true, predicted] counts."""
    hits, both = np.einsum("...ii->...i", counts), np.einsum("...ij->...i", counts)
    return 2 * hits / np.maximum(both + np.einsum("...ij->...j", counts), 1)


def f1_macro(labels: np.ndarray, probabilities: np.ndarray) -> float:
    return float(f1_of_counts(confusion(labels, probabilities)).mean())


def log_loss(labels: np.ndarray, probabilities: np.ndarray) -> float:
    return float(_log_losses(labels, probabilities))


def all_metrics(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """An unpredicted class has precision 0. Where a class has no patient, every metric is NaN."""
    counts = confusion(labels, probabilities)
    hits, f1 = np.einsum("...ii->...i", counts), f1_of_counts(counts)
    actual, predicted = counts.sum(axis=-1), counts.sum(axis=-2)
    if not actual.all():
        return dict.fromkeys((*METRICS, "log_loss"), np.full(counts.shape[:-2], np.nan))
    return {
        "f1_macro": f1.mean(axis=-1),
        "f1_weighted": (f1 * actual).sum(axis=-1) / len(labels),
        "accuracy": hits.sum(axis=-1) / len(labels),
        "precision_macro": (hits / np.maximum(predicted, 1)).mean(axis=-1),
        "recall_macro": (hits / actual).mean(axis=-1),
        "auroc": _auroc(labels, probabilities),
        "log_loss": _log_losses(labels, probabilities),
    }


def _log_losses(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    of_truth = probabilities[..., np.arange(len(labels)), labels].astype(np.float64)
    return -np.log(np.maximum(of_truth, 1e-15)).mean(axis=-1)


def _auroc(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each class against the rest, averaged."""
    member = labels[:, None] == np.arange(probabilities.shape[-1])
    inside = member.sum(axis=0)
    ranks = rankdata(probabilities.astype(np.float64), axis=-2)
    wins = (ranks * member).sum(axis=-2) - inside * (inside + 1) / 2
    return (wins / (inside * (len(labels) - inside))).mean(axis=-1)
