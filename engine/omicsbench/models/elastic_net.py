"""Class-balanced logistic regression with an elastic-net penalty."""

from sklearn.linear_model import LogisticRegression

from omicsbench.models.estimators import fit_estimator
from omicsbench.models.fitted import Fitted, Labelled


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
