"""Fits any estimator in the style of scikit-learn."""

import warnings
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from omicsbench.core.flags import Flag
from omicsbench.core.task import Task
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import Fitted

_ROUNDING = 1e-3  # how far a probability may lie below 0, and a patient's sum from 1


def fit_estimator(estimator: Any, task: Task, training: Labelled, **fit_options: Any) -> Fitted:
    labels = task.estimator_labels(training.labels)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(training.values.astype(np.float64), labels, **fit_options)
    stopped_early = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)

    def predict(values: np.ndarray) -> np.ndarray:
        values = values.astype(np.float64)
        if task.classes:
            return _probabilities(estimator, task, values)
        return np.asarray(estimator.predict(values), np.float64).reshape(len(values), -1)

    predictor = task.estimator_predictor(predict, training.values, training.labels)
    return Fitted(predictor, flags=(Flag.NOT_CONVERGED,) if stopped_early else ())


def _probabilities(estimator: Any, task: Task, values: np.ndarray) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        given = np.asarray(estimator.predict_proba(values), np.float64)
        if (given < -_ROUNDING).any() or (np.abs(given.sum(axis=-1) - 1) > _ROUNDING).any():
            raise ValueError(
                f"{type(estimator).__name__}.predict_proba returned no probabilities: each "
                f"patient's must be 0 or more and sum to 1, and the first has {given[0]}"
            )
        return given
    calls = np.asarray(estimator.predict(values))
    if calls.shape != (len(values),) or not np.isin(calls, range(task.logits)).all():
        raise ValueError(f"{type(estimator).__name__}.predict must give each patient's class")
    called = np.eye(task.logits)[calls.astype(int)]
    if not hasattr(estimator, "decision_function"):
        return called
    # Uncalibrated, but they rank patients. Where they disagree, the estimator's call stands.
    scores = estimator.decision_function(values)
    ranked = softmax(task.all_logits(scores.reshape(len(values), -1)), axis=1)
    agrees = ranked.argmax(axis=1) == called.argmax(axis=1)
    return np.where(agrees[:, None], ranked, called)
