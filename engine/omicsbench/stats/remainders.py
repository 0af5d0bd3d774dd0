"""Does what a rival leaves of a model's held-out score go with what it leaves of the outcome?

This is the projected covariance measure (Lundborg, Kim, Shah and Samworth, 2024). A difference in
AUROC or C is the size of a gain, but a far weaker test of one.
"""

from collections.abc import Sequence
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from omicsbench.core.arms import ArmKey
from omicsbench.core.confounder import OTHER
from omicsbench.core.contrasts import Contrast
from omicsbench.core.estimate import Estimate
from omicsbench.core.penalised import fit_penalised
from omicsbench.models.linear.base import linear_scores
from omicsbench.models.linear.clinical import LEFT_OUT, block_penalties
from omicsbench.stats.arms import Arms
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.design import SHARED_GENES
from omicsbench.steps.clinical import ClinicalEncoding

_LEAST_FREEDOM = 15  # patients, beyond the terms that are adjusted for
_MOST_TERMS_PER_SAMPLE = 1 / 3  # of more, only those count that bear on the outcome
_ROUNDING = 1e-5  # of a standardised score, which was stored in single precision
_COLLINEAR_BELOW = 1e-7  # of the largest singular value
_DRAWS = 20_000  # of the largest of a family's statistics, under the null


class Remainder(NamedTuple):
    """One contrast's test."""

    covariance: Estimate
    terms: np.ndarray  # each patient's or group's departure from it; empty if it was not tested

    @property
    def p(self) -> float:
        """Two-sided as all others are, but only a gain is a finding."""
        return self.covariance.p if self.covariance.value > 0 else 1.0


class Terms(NamedTuple):
    """What is adjusted for."""

    values: np.ndarray  # [samples, terms]
    blocks: tuple[str, ...]  # as in `Features`

    def beside(self, other: "Terms") -> "Terms":
        return Terms(np.c_[self.values, other.values], self.blocks + other.blocks)


def measure_remainder(
    arms: Arms,
    contrast: Contrast,
    clinical: ClinicalValues | None = None,
    batches: pd.DataFrame | None = None,
) -> Remainder:
    """Adjusts for `clinical` if the rival is the model of those, and else for its score.

    Samples that lack a clinical value stay out, since omics can stand in for what is missing.
    """
    (rival,) = contrast.rivals
    tested = arms.design.tested
    is_kept = np.ones(len(tested.labels), bool)
    if clinical:
        is_kept = clinical.are_complete(tested.samples)
    samples = np.array(tested.samples)[is_kept].tolist()
    labels = tested.labels[is_kept]
    groups, _ = pd.factorize(tested.groups[is_kept])
    untested = Remainder(Estimate(0, inf, 1), np.empty(0))
    if arms.task.counts(labels, groups).min() < arms.design.minimum.of_each_kind:
        return untested

    likelihood = arms.task.likelihood(labels)
    if clinical:
        terms = _clinical_terms(clinical, samples)
    else:
        of_rival = arms.held_out_scores(rival)[is_kept, -likelihood.width :]
        terms = Terms(of_rival, ("",) * likelihood.width)
    if batches is not None:
        terms = terms.beside(_batch_terms(batches, samples))
    penalties = block_penalties(likelihood, *terms, groups)
    fitted = fit_penalised(likelihood, terms.values, penalties)
    outcome_left = likelihood.at(linear_scores(fitted, terms.values)).residual

    # No term is shrunk here, so whatever shrinking left in the outcome meets nothing in the score.
    are_many = len(penalties) > _MOST_TERMS_PER_SAMPLE * len(labels)
    adjusted_for = terms.values[:, penalties < LEFT_OUT] if are_many else terms.values
    if clinical:
        own = _beyond_clinical_fit(arms, contrast, pd.DataFrame(adjusted_for, samples))
    else:
        own = _beyond_rival(arms, contrast.arm, rival)
    score_left, rank = _left_by(adjusted_for, own[:, -likelihood.width :])
    units = groups.max() + 1
    if min(len(labels) - rank, units) < _LEAST_FREEDOM:
        return untested
    if np.abs(score_left).max() < _ROUNDING:
        return Remainder(Estimate(0, 1, 1), np.zeros(units))

    by_unit = np.bincount(groups, (score_left * outcome_left).sum(axis=1))
    inflation = 1 if arms.design.is_single else SHARED_GENES
    error = sqrt(inflation * by_unit.var(ddof=1) / units)
    return Remainder(Estimate(by_unit.mean(), error, units - 1), by_unit - by_unit.mean())


def corrected(remainders: Sequence[Remainder]) -> list[float]:
    """Each p against the largest statistic of them all (Westfall and Young, 1993).

    Models find much the same, so Holm's correction would cost half of the power.
    """
    varying = [remainder.terms for remainder in remainders if remainder.terms.any()]
    p_values = np.array([remainder.p for remainder in remainders])
    if len(varying) < 2:
        return p_values.tolist()
    rng = np.random.default_rng(0)
    draws = rng.multivariate_normal(np.zeros(len(varying)), np.corrcoef(varying), _DRAWS)
    least_p = 2 * ndtr(-draws.max(axis=1))
    simulated = 2 * (1 + (least_p <= p_values[:, None]).sum(axis=1)) / (1 + _DRAWS)
    return np.minimum(simulated.clip(p_values, len(varying) * p_values), 1).tolist()


def _beyond_clinical_fit(arms: Arms, contrast: Contrast, terms: pd.DataFrame) -> np.ndarray:
    """The arm's score without its clinical part, standardised by split, for each row of `terms`.

    A split's clinical fit errs against the patients whom it left out. The arm's share in that
    error is taken off and no more, since taking too much would look like a gain.
    """
    scores, of_clinical = (
        _by_split_and_sample(arms, key, terms.index) for key in (contrast.arm, *contrast.rivals)
    )
    least_size = _ROUNDING * (of_clinical.to_numpy().std() or 1)
    share = 1.0
    if not contrast.builds_on_rival:
        columns = terms.loc[scores.index.get_level_values("sample")].to_numpy()
        error, _ = _left_by(columns, of_clinical.to_numpy())
        share = np.vdot(scores, error) / max(np.vdot(error, error), error.size * least_size**2)
    left = scores - share * of_clinical
    left -= left.groupby("split").transform("mean")
    sizes = (left**2).mean(axis=1).groupby("split").transform("mean") ** 0.5
    standardised = left.div(sizes.where(sizes > least_size, np.inf), axis=0)
    return standardised.groupby("sample").mean().loc[terms.index].to_numpy()


def _by_split_and_sample(arms: Arms, key: ArmKey, samples: pd.Index) -> pd.DataFrame:
    """The arm's scores for these samples, wherever they were tested."""
    parts = arms.design.held_out.parts
    by_split = {
        split: pd.DataFrame(scores, parts[split].samples)
        for split, scores in arms.scores_by_split(key).items()
    }
    rows = pd.concat(by_split, names=["split", "sample"])
    return rows[rows.index.isin(samples, level="sample")]


def _beyond_rival(arms: Arms, key: ArmKey, rival: ArmKey) -> np.ndarray:
    """What the rival's score leaves of the arm's within each split, averaged for each sample."""
    design = arms.design
    of_rival = arms.standardised_scores(rival)
    left = {}
    for split, scores in arms.standardised_scores(key).items():
        left[split], _ = _left_by(of_rival[split], scores)
    return design.by_sample(left)


def _left_by(terms: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, int]:
    """The residuals of least squares, and how many degrees of freedom it took."""
    columns = np.c_[np.ones(len(terms)), terms]
    coefficients, _, rank, _ = np.linalg.lstsq(columns, scores, rcond=_COLLINEAR_BELOW)
    return scores - columns @ coefficients, int(rank)


def _clinical_terms(clinical: ClinicalValues, samples: Sequence[str]) -> Terms:
    layer = clinical.layer(samples)
    encoding = ClinicalEncoding.of(layer)
    values = np.nan_to_num(encoding.transform(layer).values)  # rare categories are one further
    return Terms((values - values.mean(axis=0)) / values.std(axis=0), encoding.blocks)


def _batch_terms(batches: pd.DataFrame, samples: Sequence[str]) -> Terms:
    batches = batches[batches["kind"] != OTHER]
    levels = batches.pivot(index="sample", columns="column", values="level")
    indicators = pd.get_dummies(levels.loc[samples].astype(str), dtype=float)
    indicators = indicators.loc[:, indicators.nunique() > 1]
    return Terms(indicators.to_numpy(), ("batches",) * indicators.shape[1])
