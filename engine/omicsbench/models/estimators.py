"""Fits any scikit-learn classifier."""

import warnings
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from omicsbench.models.fitted import Fitted, Labelled


def fit_estimator(estimator: Any, training: Labelled, **fit_options: Any) -> Fitted:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(training.values.astype(np.float64), training.labels, **fit_options)
    stopped_early = any(issubclass(one.category, ConvergenceWarning) for one in caught)
    classes = int(training.labels.max()) + 1

    def predict(values: np.ndarray) -> np.ndarray:
        values = values.astype(np.float64)
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(values)
        called = np.eye(classes)[estimator.predict(values)]
        if not hasattr(estimator, "decision_function"):
            return called
        # Uncalibrated, but they rank patients. Where they disagree, the estimator's call stands.
        scores = estimator.decision_function(values)
        ranked = softmax(
            np.c_[np.zeros(len(values)), scores] if scores.ndim == 1 else scores, axis=1
        )
        return np.where((ranked.argmax(axis=1) == called.argmax(axis=1))[:, None], ranked, called)

    weights = {n: v for n, v in vars(estimator).items() if isinstance(v, np.ndarray)}
    return Fitted(predict, weights, flags=("not_converged",) if stopped_early else ())
