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
    name = CLINICAL
    id = CLINICAL
    nodes = {"count": "all"}
    needs_validation = False

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        values, labels = data.fitting
        likelihood = data.task.likelihood(labels)
        state = fit_clinical(likelihood, values)
        return FittedLinear.of(data.task, state, values, likelihood)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return 0.01

    @property
    def family(self) -> str:
        return CLINICAL


def fit_clinical(likelihood: Likelihood, terms: np.ndarray) -> State:
    """Without terms, all scores are 0."""
    penalties = np.full(terms.shape[1], CLINICAL_PENALTY)
    return fit_penalised(likelihood, terms, penalties)
