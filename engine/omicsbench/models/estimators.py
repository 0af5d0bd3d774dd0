"""Fits any estimator in the style of scikit-learn."""

import warnings
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from omicsbench.core.flags import Flag
from omicsbench.core.likelihoods import Cox
from omicsbench.core.penalised import fit_penalised
from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification, Survival
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import Fitted, Predictor, predictor_of

_ROUNDING = 1e-3
_LEAST_SLOPE = 1e-3  # which keeps the estimator's own order of the patients


def fit_estimator(estimator: Any, task: Task, training: Labelled, **fit_options: Any) -> Fitted:
    values, y = training.values.astype(np.float64), training.labels
    if isinstance(task, Survival):  # as scikit-survival takes it
        y = np.array([*zip(y[:, 1], y[:, 0], strict=True)], [("event", bool), ("time", float)])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(values, y, **fit_options)
    stopped_early = any(issubclass(one.category, ConvergenceWarning) for one in caught)

    def predict(values: np.ndarray) -> np.ndarray:
        values = values.astype(np.float64)
        if isinstance(task, Classification):
            return _probabilities(estimator, task, values)
        return np.asarray(estimator.predict(values), np.float64).reshape(len(values), -1)

    own = _as_hazard_ratios(predict, task, training) if isinstance(task, Survival) else predict
    return Fitted(own, flags=(Flag.NOT_CONVERGED,) if stopped_early else ())


def _as_hazard_ratios(risks_of: Predictor, task: Task, training: Labelled) -> Predictor:
    """An estimator's risks have any scale, so a Cox model on them gives the chances of survival."""
    own, risks = Cox(training.labels), risks_of(training.values)
    spread = risks.std() or 1
    fitted = fit_penalised(own, (risks - risks.mean()) / spread, np.ones(1))
    slope = max(fitted["coef_"].item(), _LEAST_SLOPE) / spread
    return predictor_of(task, own.link(slope * risks), lambda values: slope * risks_of(values))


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
    return np.where((ranked.argmax(axis=1) == called.argmax(axis=1))[:, None], ranked, called)
