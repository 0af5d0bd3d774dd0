"""Class-balanced logistic regression with an elastic-net penalty."""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from omicsbench.models.estimators import fit_estimator
from omicsbench.models.fitted import Fitted, Labelled, Predictor, Weights


def fit(training: Labelled, *, C: float, l1_ratio: float) -> Fitted:
    model = LogisticRegression(
        C=C,
        l1_ratio=l1_ratio,
        class_weight="balanced",
        solver="saga" if l1_ratio else "lbfgs",
        max_iter=5000,
        random_state=0,  # the problem is convex; this only fixes the order of saga's steps
    )
    return fit_estimator(model, training)


def restore(weights: Weights) -> Predictor:
    def predict(values: np.ndarray) -> np.ndarray:
        scores = values.astype(np.float64) @ weights["coef_"].T + weights["intercept_"]
        both = np.c_[np.zeros(len(scores)), scores] if scores.shape[1] == 1 else scores
        return softmax(both, axis=1)

    return predict
