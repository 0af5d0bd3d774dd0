"""Makes numbers of the clinical variables: one term for a number, and one for each category."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbase.errors import InputError
from omicsbench.core.layer import Layer
from omicsbench.steps.covariates import term_values
from omicsbench.steps.gene_filter import varying
from omicsbench.steps.step import PreparationRules, Step

# A rarer category would get an extreme effect from a single patient.
_LEAST_PER_CATEGORY = 3


@dataclass(frozen=True, eq=False)
class ClinicalEncoding(Step):
    """A gap, or a category that training hardly had, comes out missing, and is then imputed."""

    variables: np.ndarray  # text [terms]
    levels: np.ndarray  # text [terms]: the category of an indicator, or "" for a number

    stored_as, stored_keys = "encoding", ("variables", "levels")

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self:
        terms = []
        for name, cells in training.covariates.columns.items():
            uses = Counter(cells[cells != ""].tolist() if cells.dtype.kind != "f" else ())
            common = sorted(level for level in uses if uses[level] >= _LEAST_PER_CATEGORY)
            terms += [(name, level) for level in ([""] if cells.dtype.kind == "f" else common)]
        every = cls(*np.array(terms, dtype=str).reshape(-1, 2).T)
        varies = varying(every.transform(training).values)
        if not varies.any():
            raise InputError("no clinical variable varies among a split's training patients")
        return every.for_genes(np.flatnonzero(varies))

    def transform(self, layer: Layer) -> Layer:
        terms = zip(self.variables.tolist(), self.levels.tolist(), strict=True)
        names = tuple(f"{name}={level}" if level else name for name, level in terms)
        return replace(layer, genes=names, values=term_values(self.variables, self.levels, layer))

    def for_genes(self, positions: np.ndarray) -> Self:
        return type(self)(self.variables[positions], self.levels[positions])
