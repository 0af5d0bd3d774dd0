"""Class-balanced logistic regression with an elastic-net penalty."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from omicsbench.models.fitted import Fitted, Labelled

_MAX_PASSES = 5000


def fit(training: Labelled, *, C: float, l1_ratio: float) -> Fitted:
    model = LogisticRegression(
        C=C,
        l1_ratio=l1_ratio,
        class_weight="balanced",
        solver="saga" if l1_ratio else "lbfgs",
        max_iter=_MAX_PASSES,
        random_state=0,  # the problem is convex; this only fixes the order of saga's steps
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(training.values.astype(np.float64), training.labels)
    return Fitted(
        predict=lambda values: model.predict_proba(values.astype(np.float64)),
        weights={"coef": model.coef_, "intercept": model.intercept_},
        flags=("not_converged",) if model.n_iter_.max() >= _MAX_PASSES else (),
    )
