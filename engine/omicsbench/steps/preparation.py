"""The order of the steps: those decided once for a cohort, and those that each split fits."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from omicsbench.core.layer import Layer
from omicsbench.steps.clinical import ClinicalEncoding
from omicsbench.steps.clipping import Clipping
from omicsbench.steps.collapse import Collapse
from omicsbench.steps.combat import ComBat
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.gene_filter import GeneFilter
from omicsbench.steps.standardisation import Standardisation
from omicsbench.steps.step import PreparationRules, Step
from omicsbench.steps.transform import Transform, marked_if_counts

S = TypeVar("S", bound=Step)

_ADJUSTMENTS: tuple[type[Step], ...] = (GeneFilter, CovariateRegression, ComBat)
SPLIT_STEPS: tuple[type[Step], ...] = (ClinicalEncoding, *_ADJUSTMENTS, Standardisation, Clipping)


class Scaling(NamedTuple):
    """How a file's features become a cohort's values. Each sample goes through it on its own."""

    collapse: Collapse
    transform: Transform


def scale(layer: Layer, rules: PreparationRules) -> tuple[Layer, Scaling, list[str]]:
    """The scaled layer, the steps that scaled it, and notes on them."""
    collapse, notes = Collapse.fit(layer, rules), []
    collapsed = collapse.transform(marked_if_counts(layer) if collapse.gene_of else layer)
    if collapse.gene_of:
        notes.append(
            f"Collapsed {len(layer.genes):,} features to {len(collapsed.genes):,}, by the "
            f"{collapse.merge} of those with the same first id."
        )
    transform = Transform.fit(collapsed, rules)
    if transform.note:
        notes.append(transform.note)
    # Shares make up for genes that a new file lacks, and this file defines the genes.
    return replace(transform, shares={}).transform(collapsed), Scaling(collapse, transform), notes


@dataclass(frozen=True, eq=False)
class Preparation:
    """The steps from a cohort's values to z-scores, fitted on one split's training rows."""

    steps: tuple[Step, ...]

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> "Preparation":
        adjusted, steps = training, []
        if not training.genes:  # a clinical gap is never one below a limit of detection
            rules = PreparationRules(clip=rules.clip)
        for kind in _ADJUSTMENTS if training.genes else [ClinicalEncoding]:
            if step := kind.fit(adjusted, rules):
                adjusted = step.transform(adjusted)
                steps.append(step)
        standardisation = Standardisation.fit(adjusted, rules)
        fitted = cls((*steps, standardisation, *filter(None, [Clipping.fit(adjusted, rules)])))
        if not fitted.find(CovariateRegression):
            return fitted
        # Of a gene that the covariates explain whole, only rounding is left.
        largest = np.fmax.reduce(np.abs(training.take(adjusted.genes).values))
        return fitted.for_genes(np.flatnonzero(standardisation.sd > 1e-7 * largest))

    def transform(self, layer: Layer) -> Layer:
        for step in self.steps:
            layer = step.transform(layer)
        return layer

    def for_genes(self, positions: np.ndarray) -> "Preparation":
        return Preparation(tuple(step.for_genes(positions) for step in self.steps))

    def unclipped(self) -> "Preparation":
        return Preparation(tuple(step for step in self.steps if not isinstance(step, Clipping)))

    @property
    def sd(self) -> np.ndarray:
        """Of each gene, before scaling."""
        return self.standardisation.sd

    @property
    def z_score_of_zero(self) -> np.ndarray:
        return -self.standardisation.mean / self.sd

    @property
    def encoding(self) -> ClinicalEncoding:
        """Of the clinical layer."""
        encoding = self.find(ClinicalEncoding)
        assert encoding is not None
        return encoding

    @property
    def standardisation(self) -> Standardisation:
        standardisation = self.find(Standardisation)
        assert standardisation is not None
        return standardisation

    def find(self, kind: type[S]) -> S | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)
