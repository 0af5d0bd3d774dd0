"""Fits any scikit-learn classifier."""

import warnings
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from omicsbench.models.data import Labelled
from omicsbench.models.fitted import Fitted

_ROUNDING = 1e-3


def fit_estimator(estimator: Any, training: Labelled, **fit_options: Any) -> Fitted:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(training.values.astype(np.float64), training.labels, **fit_options)
    stopped_early = any(issubclass(one.category, ConvergenceWarning) for one in caught)
    classes = int(training.labels.max()) + 1

    def predict(values: np.ndarray) -> np.ndarray:
        values = values.astype(np.float64)
        if hasattr(estimator, "predict_proba"):
            return _probabilities(estimator, estimator.predict_proba(values))
        calls = np.asarray(estimator.predict(values))
        if calls.shape != (len(values),) or not np.isin(calls, range(classes)).all():
            raise ValueError(f"{type(estimator).__name__}.predict must give each patient's class")
        called = np.eye(classes)[calls.astype(int)]
        if not hasattr(estimator, "decision_function"):
            return called
        # Uncalibrated, but they rank patients. Where they disagree, the estimator's call stands.
        scores = estimator.decision_function(values)
        ranked = softmax(two_columns(scores.reshape(len(values), -1)), axis=1)
        return np.where((ranked.argmax(axis=1) == called.argmax(axis=1))[:, None], ranked, called)

    return Fitted(predict, flags=("not_converged",) if stopped_early else ())


def _probabilities(estimator: Any, returned: Any) -> np.ndarray:
    given = np.asarray(returned, np.float64)
    if (given < -_ROUNDING).any() or (np.abs(given.sum(axis=-1) - 1) > _ROUNDING).any():
        raise ValueError(
            f"{type(estimator).__name__}.predict_proba returned no probabilities: each patient's "
            f"must be 0 or more and sum to 1, and the first has {given[0]}"
        )
    return given


def two_columns(scores: np.ndarray) -> np.ndarray:
    """scikit-learn gives two classes one column of scores, the second's against the first's."""
    return np.c_[np.zeros(len(scores)), scores] if scores.shape[1] == 1 else scores
