"""The baseline: a logistic, linear or Cox regression on the clinical variables alone.

Each block of terms, such as a number's bends, is shrunk as far as its marginal likelihood says.
Every built-in model that also takes omics uses the same penalties.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omicsbench.core.features import CLINICAL
from omicsbench.core.likelihoods import Likelihood, State
from omicsbench.core.penalised import fit_penalised
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.linear.base import FittedLinear, LinearModel, linear_scores
from omicsbench.models.model import TrialSize

FREE = 0.01  # this penalty keeps a coefficient finite, and is far too small to shrink it
LEFT_OUT = 1e12  # and this one leaves nothing of it
# The SDs that a block's effects may have, each over its term's whole range.
_PRIOR_SDS = 2.0 ** np.arange(-3, 2.5, 0.5)
_PILOT_SD = 1.0  # of the fit around which the likelihood is taken to be quadratic
_PRICE_OF_A_BLOCK = 1  # in log likelihood, as a parameter has in Akaike's criterion
_SWEEPS = 2  # over the blocks, each chosen with the others held
_LEAST_DISPERSION = 1e-6  # for an outcome that the terms give exactly


class Clinical(LinearModel):
    name = CLINICAL
    id = CLINICAL
    nodes = {"count": "all"}
    needs_validation = False

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        values, labels = data.fitting
        state = fit_clinical(data, data.fitting)
        return FittedLinear.of(data.task, state, values, data.task.likelihood(labels))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return 0.02

    @property
    def family(self) -> str:
        return CLINICAL


def fit_clinical(data: TrainingData, patients: Labelled) -> State:
    """On the clinical terms of `patients`. Without any, all scores are 0."""
    likelihood = data.task.likelihood(patients.labels)
    terms = patients.values[:, data.features.omics :]
    return fit_penalised(likelihood, terms, clinical_penalties(data, patients))


def clinical_penalties(data: TrainingData, patients: Labelled) -> np.ndarray:
    """For each clinical term. `patients` are the first rows of `data`."""
    likelihood = data.task.likelihood(patients.labels)
    terms = patients.values[:, data.features.omics :]
    groups = None if data.groups is None else data.groups[: len(terms)]
    return block_penalties(likelihood, terms, data.features.blocks, groups)


def block_penalties(
    likelihood: Likelihood, terms: np.ndarray, blocks: Sequence[str], groups: np.ndarray | None
) -> np.ndarray:
    """`blocks` are as in `Features`, and `groups` number the patients if any has several rows."""
    names = np.array(blocks, str)
    if not any(blocks):
        return np.full(terms.shape[1], FREE)
    terms = terms.astype(np.float64)
    squared_ranges = np.ptp(terms, axis=0) ** 2
    pilot = np.where(names == "", FREE, squared_ranges / _PILOT_SD**2)
    quadratic = _Quadratic.around(likelihood, terms, pilot, groups)

    penalties = np.where(names == "", FREE, LEFT_OUT)
    for block in _SWEEPS * [*filter(None, dict.fromkeys(blocks))]:
        is_member = names == block
        penalties[is_member] = LEFT_OUT
        best = quadratic.evidence(penalties) + _PRICE_OF_A_BLOCK
        for sd in _PRIOR_SDS:
            tried = np.where(is_member, quadratic.dispersion * squared_ranges / sd**2, penalties)
            evidence = quadratic.evidence(tried)
            if evidence > best:
                best = evidence
                penalties = tried
    return penalties


class _Quadratic(NamedTuple):
    """For each score, the log likelihood of coefficients b as (b'g - b'Hb / 2) / dispersion."""

    hessians: np.ndarray  # [width, terms, terms], with the intercept taken out
    gradients: np.ndarray  # [width, terms]
    dispersion: float  # above 1 where classes are weighted, or patients have several samples

    @classmethod
    def around(
        cls, likelihood: Likelihood, terms: np.ndarray, pilot: np.ndarray, groups: np.ndarray | None
    ) -> "_Quadratic":
        """`pilot` are the penalties of the fit."""
        fitted = fit_penalised(likelihood, terms, pilot)
        scores = linear_scores(fitted, terms)
        _, residuals, curvatures = likelihood.at(scores)
        hessians = []
        gradients = []
        for column, curvature in enumerate(curvatures.T):
            centred = terms - np.average(terms, axis=0, weights=curvature)
            hessian = likelihood.times_hessian(scores[:, column], curvature, centred.T) @ centred
            hessians.append(hessian)
            gradients.append(hessian @ fitted["coef_"][column] + residuals[:, column] @ centred)

        freedom = np.trace(np.linalg.solve(hessian + np.diag(pilot), hessian))
        rows = len(terms)
        dispersion = (residuals**2).sum() / curvatures.sum() * rows / max(rows - freedom - 1, 1)
        dispersion = max(dispersion, _LEAST_DISPERSION if likelihood.is_quadratic else 1)
        if groups is not None:
            dispersion *= rows / len(np.unique(groups))
        return cls(np.array(hessians), np.array(gradients), dispersion)

    def evidence(self, penalties: np.ndarray) -> float:
        """The log marginal likelihood, up to a constant."""
        kept = np.flatnonzero(penalties < LEFT_OUT)
        precisions = self.hessians[:, kept[:, None], kept] + np.diag(penalties[kept])
        gradients = self.gradients[:, kept, None]
        fit = (gradients * np.linalg.solve(precisions, gradients)).sum() / self.dispersion
        complexity = (np.linalg.slogdet(precisions)[1] - np.log(penalties[kept]).sum()).sum()
        return float(fit - complexity) / 2
