"""The baseline: a logistic, linear or Cox regression on the clinical variables alone."""

import numpy as np

from omicsbench.core.features import CLINICAL
from omicsbench.core.likelihoods import Likelihood, State
from omicsbench.core.penalised import fit_penalised
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.linear.base import CLINICAL_PENALTY, FittedLinear, LinearModel
from omicsbench.models.model import TrialSize


class Clinical(LinearModel):
    name = id = CLINICAL
    nodes, needs_validation = {"count": "all"}, False

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        values, labels = data.fitting
        own = data.task.likelihood(labels)
        return FittedLinear.of(data.task, fit_clinical(own, values), values, own)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return 0.01

    @property
    def family(self) -> str:
        return CLINICAL


def fit_clinical(own: Likelihood, terms: np.ndarray) -> State:
    """Without terms, all scores are 0."""
    return fit_penalised(own, terms, np.full(terms.shape[1], CLINICAL_PENALTY))
