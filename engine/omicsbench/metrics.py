"""Classification metrics, equal to scikit-learn's and cheap enough for every epoch and resample."""

import numpy as np
from scipy.stats import rankdata

METRICS = ("f1_macro", "f1_weighted", "accuracy", "precision_macro", "recall_macro", "auroc")


def confusion(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Counts of [true class, predicted class]."""
    classes = probabilities.shape[1]
    cells = labels * classes + probabilities.argmax(axis=1)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def confusion_metrics(counts: np.ndarray) -> dict[str, np.ndarray]:
    """The metrics of [..., true, predicted] counts. An unpredicted class has precision 0."""
    hits = np.diagonal(counts, axis1=-2, axis2=-1)
    actual, predicted = counts.sum(axis=-1), counts.sum(axis=-2)
    f1 = 2 * hits / np.maximum(actual + predicted, 1)
    return {
        "f1_macro": f1.mean(axis=-1),
        "f1_weighted": (f1 * actual).sum(axis=-1) / actual.sum(axis=-1),
        "accuracy": hits.sum(axis=-1) / actual.sum(axis=-1),
        "precision_macro": (hits / np.maximum(predicted, 1)).mean(axis=-1),
        "recall_macro": (hits / np.maximum(actual, 1)).mean(axis=-1),
    }


def f1_macro(labels: np.ndarray, probabilities: np.ndarray) -> float:
    return float(confusion_metrics(confusion(labels, probabilities))["f1_macro"])


def log_loss(labels: np.ndarray, probabilities: np.ndarray) -> float:
    of_truth = probabilities[np.arange(len(labels)), labels].astype(np.float64)
    return float(-np.log(np.maximum(of_truth, 1e-15)).mean())


def auroc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Each class against the rest, averaged."""
    member = labels[:, None] == np.arange(probabilities.shape[1])
    inside = member.sum(axis=0)
    wins = (rankdata(probabilities, axis=0) * member).sum(axis=0) - inside * (inside + 1) / 2
    return float((wins / (inside * (len(labels) - inside))).mean())


def all_metrics(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    counted = confusion_metrics(confusion(labels, probabilities))
    return {
        **{name: float(value) for name, value in counted.items()},
        "auroc": auroc(labels, probabilities),
        "log_loss": log_loss(labels, probabilities),
    }
