"""Makes terms of the clinical variables, with which a regression can take any shape in each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from omicsbase.errors import InputError
from omicsbench.core.layer import Layer
from omicsbench.steps.covariates import term_values
from omicsbench.steps.gene_filter import varying
from omicsbench.steps.step import PreparationRules, Step

# A rarer category would get an extreme effect from a single patient.
_LEAST_PER_CATEGORY = 3
_MOST_CODES = 12  # with no more distinct numbers, each gets an effect of its own
_KNOTS = (0.025, 0.2, 0.4, 0.6, 0.8, 0.975)  # the quantiles at which any other number may bend
_SKEWED_ABOVE = 1


class Shape(StrEnum):
    """What a term makes of its variable x. Kept models hold these values."""

    NUMBER = "number"  # x
    LOG = "log2"  # log2(max(x, start))
    RAMP = "ramp"  # x, kept between start and end
    INDICATOR = "indicator"  # 1 if x is the level, and 0 for another level that has a term


class ClinicalTerm(NamedTuple):
    variable: str
    shape: str
    level: str = ""
    start: float = np.nan
    end: float = np.nan

    @property
    def name(self) -> str:
        names: dict[str, str] = {
            Shape.NUMBER: self.variable,
            Shape.LOG: f"log2({self.variable})",
            Shape.RAMP: f"{self.variable} from {self.start:.12g} to {self.end:.12g}",
            Shape.INDICATOR: f"{self.variable}={self.level}",
        }
        return names[self.shape]


@dataclass(frozen=True, eq=False)
class ClinicalEncoding(Step):
    """A gap, or a category that training hardly had, comes out missing, and is then imputed."""

    # Each has an entry per term, as in `ClinicalTerm`.
    variables: np.ndarray
    shapes: np.ndarray
    levels: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    stored_as = "encoding"
    stored_keys = ("variables", "shapes", "levels", "starts", "ends")

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self:
        encoding = cls.of(training)
        if not encoding.terms:
            raise InputError("no clinical variable varies among a split's training patients")
        return encoding

    @classmethod
    def of(cls, patients: Layer) -> Self:
        """With those terms that vary among them, if any does."""
        terms: list[ClinicalTerm] = []
        for name, cells in patients.covariates.columns.items():
            terms += _of_numbers(name, cells) if cells.dtype.kind == "f" else _of_text(name, cells)
        every = cls._with(terms)
        return every.for_genes(np.flatnonzero(varying(every.transform(patients).values)))

    @classmethod
    def _with(cls, terms: Sequence[ClinicalTerm]) -> Self:
        return cls(
            variables=np.array([term.variable for term in terms], str),
            shapes=np.array([term.shape for term in terms], str),
            levels=np.array([term.level for term in terms], str),
            starts=np.array([term.start for term in terms], float),
            ends=np.array([term.end for term in terms], float),
        )

    @property
    def terms(self) -> list[ClinicalTerm]:
        fields = (self.variables, self.shapes, self.levels, self.starts, self.ends)
        return [
            ClinicalTerm(*row) for row in zip(*(field.tolist() for field in fields), strict=True)
        ]

    @property
    def blocks(self) -> tuple[str, ...]:
        """For `Features`: a number's ramps are shrunk together, as are three or more levels."""
        level_counts = Counter(term.variable for term in self.terms if term.level)
        return tuple(
            term.variable if term.shape == Shape.RAMP or level_counts[term.variable] > 2 else ""
            for term in self.terms
        )

    def transform(self, layer: Layer) -> Layer:
        values = term_values(self.variables, self.levels, layer)
        for column, term in enumerate(self.terms):
            if term.shape == Shape.LOG:
                values[:, column] = np.log2(np.maximum(values[:, column], term.start))
            elif term.shape == Shape.RAMP:
                values[:, column] = values[:, column].clip(term.start, term.end)
        return replace(layer, genes=tuple(term.name for term in self.terms), values=values)

    def for_genes(self, positions: np.ndarray) -> Self:
        terms = self.terms
        return self._with([terms[position] for position in positions])


def log_floor(numbers: np.ndarray) -> float | None:
    """If they are skewed as laboratory values are: what 0 counts as, before the logarithm."""
    if len(np.unique(numbers)) <= _MOST_CODES or numbers.min() < 0:
        return None
    skewness = np.mean(((numbers - numbers.mean()) / numbers.std()) ** 3)
    return float(numbers[numbers > 0].min() / 2) if skewness > _SKEWED_ABOVE else None


def _of_numbers(name: str, cells: np.ndarray) -> Iterator[ClinicalTerm]:
    yield ClinicalTerm(name, Shape.NUMBER)
    known = cells[~np.isnan(cells)]
    if floor := log_floor(known):
        yield ClinicalTerm(name, Shape.LOG, start=floor)
    knots = np.unique(known)
    if len(knots) > _MOST_CODES:
        knots = np.unique(np.quantile(known, _KNOTS, method="nearest"))
    if len(knots) > 2:
        for start, end in pairwise(knots.tolist()):
            yield ClinicalTerm(name, Shape.RAMP, start=start, end=end)


def _of_text(name: str, cells: np.ndarray) -> Iterator[ClinicalTerm]:
    uses = Counter(cells[cells != ""].tolist())
    for level in sorted(uses):
        if uses[level] >= _LEAST_PER_CATEGORY:
            yield ClinicalTerm(name, Shape.INDICATOR, level)
