"""How each gene by itself goes with the outcome, over a whole cohort."""

import numpy as np
import pandas as pd

from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification, Survival

_NEWTON_STEPS, _LARGEST_STEP = 12, 0.5


def gene_effects(task: Task, labels: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """A `direction`, `effect` and `effect_measure` for each gene of [patients, genes]."""
    values = values.astype(np.float64)
    z = (values - values.mean(axis=0)) / np.where((sd := values.std(axis=0)) > 0, sd, np.inf)
    if isinstance(task, Classification):
        direction, effect = _class_differences(task.classes, labels, z)
        measure = "Cohen's d"
    elif isinstance(task, Survival):
        effect, measure = np.exp(_cox_coefficients(labels, z)), "hazard ratio per SD"
        direction = np.where(effect > 1, "higher with more risk", "higher with less risk")
    else:
        effect, measure = z.T @ (labels - labels.mean()) / (len(z) * labels.std()), "correlation"
        direction = np.where(effect > 0, "rises with the outcome", "falls with the outcome")
    return pd.DataFrame({"direction": direction, "effect": effect, "effect_measure": measure})


def _class_differences(
    classes: tuple[str, ...], labels: np.ndarray, z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of the class that differs most from the rest. Of two classes, the higher one is named."""
    by_class = []
    for label in range(len(classes)):
        own, rest = z[labels == label], z[labels != label]
        pooled = (len(own) * own.var(axis=0) + len(rest) * rest.var(axis=0)) / (len(z) - 2)
        by_class.append((own.mean(axis=0) - rest.mean(axis=0)) / np.sqrt(pooled.clip(1e-12)))
    d = np.array(by_class)
    chosen = (d if len(classes) == 2 else np.abs(d)).argmax(axis=0)
    effect = d[chosen, np.arange(d.shape[1])]
    sides = np.where(effect < 0, "lower in ", "higher in ").astype(object)
    return sides + np.array(classes, object)[chosen], effect


def _cox_coefficients(labels: np.ndarray, z: np.ndarray) -> np.ndarray:
    """A Cox model for each gene, all fitted at once, with Breslow's handling of ties."""
    order = np.argsort(-labels[:, 0])
    z, (times, is_event) = z[order], labels[order].T
    events = np.flatnonzero(is_event)
    last_at_risk = np.searchsorted(-times, -times[events], side="right") - 1
    coefficients = np.zeros(z.shape[1])
    for _ in range(_NEWTON_STEPS):
        hazards = np.exp(z * coefficients)
        total, first, second = ((hazards * z**n).cumsum(axis=0)[last_at_risk] for n in range(3))
        slope = (z[events] - first / total).sum(axis=0)
        curvature = (second / total - (first / total) ** 2).sum(axis=0)
        coefficients += np.clip(slope / curvature.clip(1e-9), -_LARGEST_STEP, _LARGEST_STEP)
    return coefficients
