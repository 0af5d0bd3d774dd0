"""Class-balanced logistic regression with an elastic-net penalty."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from omicsbase.schema import Axis
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.estimators import fit_estimator, two_columns
from omicsbench.models.fitted import Fitted, KeptFit, Predictor, State
from omicsbench.models.linear.base import ANOVA_FILTERS, LinearModel, PenaltyGrid


class ElasticNetGrid(PenaltyGrid):
    l1_ratio: Axis[Annotated[float, Field(ge=0, le=1)]] = [0.0, 0.1, 0.3, 0.5, 0.7]


class ElasticNet(LinearModel):
    name, id, grid = "elastic_net", "omicsbench.models.elastic_net:fit", ElasticNetGrid

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        return fit_elastic_net(data.training, **settings)

    def restore(self, kept: KeptFit) -> Predictor:
        return partial(logistic_probabilities, kept.state)


class ElasticNetAllGenes(ElasticNet):
    name, nodes = "elastic_net_all_genes", ANOVA_FILTERS


class FittedElasticNet(Fitted):
    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What leaving out each gene gives, at once."""
        slopes = two_columns(self.state["coef_"].T).T
        return (weights @ slopes * values).sum(axis=0)


def fit_elastic_net(training: Labelled, *, C: float, l1_ratio: float) -> Fitted:
    model = LogisticRegression(
        C=C,
        l1_ratio=l1_ratio,
        class_weight="balanced",
        solver="saga" if l1_ratio else "lbfgs",
        max_iter=5000,
        random_state=0,  # the problem is convex; this only fixes the order of saga's steps
    )
    fitted = fit_estimator(model, training)
    state = {"coef_": model.coef_, "intercept_": model.intercept_}
    return FittedElasticNet(fitted.predict, state, fitted.flags)


def logistic_probabilities(state: State, values: np.ndarray) -> np.ndarray:
    scores = values.astype(np.float64) @ state["coef_"].T + state["intercept_"]
    return softmax(two_columns(scores), axis=1)
