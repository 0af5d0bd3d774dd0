"""A class-balanced linear support vector machine, calibrated by a sigmoid on training folds."""

from dataclasses import replace

import numpy as np
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from omicsbench.models.estimators import fit_estimator
from omicsbench.models.fitted import Fitted, Labelled, Predictor, Weights

_FOLDS = 5


def fit(training: Labelled, *, C: float, balanced_calibration: bool) -> Fitted:
    """An unbalanced calibration pulls the calls back towards the common class."""
    machine = LinearSVC(
        C=C,
        class_weight=None if balanced_calibration else "balanced",
        max_iter=5000,
        random_state=0,
    )
    folds, everyone = (
        min(np.bincount(training.labels).min(), _FOLDS),
        np.arange(len(training.labels)),
    )
    # A class of one cannot be held out, which leaves calibrating on the fitted rows.
    model = CalibratedClassifierCV(machine, cv=folds if folds > 1 else [(everyone, everyone)])
    weight = compute_sample_weight("balanced", training.labels) if balanced_calibration else None
    fitted = fit_estimator(model, training, sample_weight=weight)
    each = model.calibrated_classifiers_
    weights = {
        "coef_": np.array([fold.estimator.coef_ for fold in each]),
        "intercept_": np.array([fold.estimator.intercept_ for fold in each]),
        "sigmoids": np.array([[(one.a_, one.b_) for one in fold.calibrators] for fold in each]),
    }
    return replace(fitted, weights=weights)


def restore(weights: Weights) -> Predictor:
    def predict(values: np.ndarray) -> np.ndarray:
        scores = np.einsum("pg,fcg->pfc", values, weights["coef_"]) + weights["intercept_"]
        shares = expit(-(weights["sigmoids"][..., 0] * scores + weights["sigmoids"][..., 1]))
        shares = np.concatenate([1 - shares, shares], axis=2) if shares.shape[2] == 1 else shares
        return (shares / shares.sum(axis=2, keepdims=True)).mean(axis=1)

    return predict
