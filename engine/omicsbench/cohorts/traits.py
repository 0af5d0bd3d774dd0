"""The batches and covariates of samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from omicsbench.cohorts.labels import is_blank, usual_spellings
from omicsgraph.errors import InputError, some
from omicsgraph.formats.table import Columns
from omicsgraph.text.numbers import parse_number


@dataclass(frozen=True, eq=False)
class Traits:
    batches: np.ndarray | None = None  # text
    # Numbers with NaN, or categories with "", where missing.
    covariates: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def read(cls, samples: Sequence[str], batch: Columns, covariates: Columns) -> "Traits":
        """`batch` has one column, or none."""
        batches = None
        for name, cells in batch.items():
            batches = levels(name, cells, samples)
        return cls(batches, {name: _covariate(name, cells) for name, cells in covariates.items()})

    def __getitem__(self, rows: np.ndarray | list[int]) -> "Traits":
        return Traits(
            None if self.batches is None else self.batches[rows],
            {name: cells[rows] for name, cells in self.covariates.items()},
        )

    def content(self) -> list[object]:
        arrays = [*([] if self.batches is None else [self.batches]), *self.covariates.values()]
        return [one if one.dtype.kind == "f" else one.tolist() for one in arrays]


def levels(name: str, cells: Sequence[str], samples: Sequence[str]) -> np.ndarray:
    """The categories of a column that must have no blank."""
    if blank := [sample for sample, cell in zip(samples, cells, strict=True) if is_blank(cell)]:
        raise InputError(f"the column {name!r} is blank for {some(blank, 3)}")
    return np.array(usual_spellings(cells))


def _covariate(name: str, cells: Sequence[str]) -> np.ndarray:
    numbers = [np.nan if is_blank(cell) else parse_number(cell) for cell in cells]
    words = [c for c, n in zip(cells, numbers, strict=True) if n is None or np.isinf(n)]
    if not words:
        return np.array(numbers)
    # A few words among many numbers, such as ">89" among ages, would make each number a category.
    if len({cell for cell in cells if not is_blank(cell)}.difference(words)) > max(
        len(set(words)), 5
    ):
        raise InputError(
            f"the covariate {name!r} holds numbers, and also {some(sorted(set(words)))}"
        )
    return np.array(usual_spellings(["" if is_blank(cell) else cell for cell in cells]))
