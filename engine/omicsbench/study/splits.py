"""A study's `splits`."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from omicsbase.errors import InputError, counted, some
from omicsbase.schema import Count, Schema
from omicsbench.core import splits
from omicsbench.core.cohort import Cohort
from omicsbench.core.splits import PARTS, Split
from omicsbench.io.covariates import levels
from omicsbench.io.names import is_patient_heading
from omicsbench.study.search import Seed

_MOST_SITES = 200


class Splits(Schema):
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 3
    seed: Seed = 0
    column: str | None = None
    leave_out: str | None = None
    ogbench: bool = False

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        repeated = {"folds", "repeats"} & self.model_fields_set
        ways = [self.column, self.leave_out, self.ogbench, repeated]
        if sum(map(bool, ways)) > 1:
            raise ValueError("give either column, or folds and repeats, or leave_out, or ogbench")
        return self

    @property
    def is_single(self) -> bool:
        return self.column is not None or self.ogbench

    def least_count(self) -> int:
        """How many splits it makes. The number of sites is known only from the data."""
        return 1 if self.is_single else 2 if self.leave_out else self.folds * self.repeats

    def make(self, cohort: Cohort) -> list[Split]:
        if self.ogbench:
            return [splits.ogbench_split(cohort)]
        if self.column is not None:
            made = [column_split(cohort, self.column, seed=self.seed)]
        elif self.leave_out is not None:
            made = leave_out_splits(cohort, self.leave_out, seed=self.seed)
        else:
            made = splits.repeated_splits(
                cohort, folds=self.folds, repeats=self.repeats, seed=self.seed
            )
        return [splits.kept_apart(cohort, split) for split in made]


def leave_out_splits(cohort: Cohort, column: str, *, seed: int) -> list[Split]:
    """Each value of the column, such as a site, is the test part once."""
    sites = levels(column, _split_cells(cohort, column), cohort.samples)
    if not 2 <= (count := len(set(sites))) <= _MOST_SITES:
        raise InputError(f"leave_out needs 2 to {_MOST_SITES} sites, and {column!r} has {count:,}")
    return [
        replace(split, left_out=None) if names_a_patient(cohort, column, split.test) else split
        for split in splits.site_splits(cohort, sites, f"the column {column!r}", seed=seed)
    ]


def names_a_patient(cohort: Cohort, column: str, rows: np.ndarray) -> bool:
    """Whether the value that `rows` share in the column must stay out of the report."""
    return is_patient_heading(column) or len(set(cohort.group_numbers()[rows])) == 1


def column_split(cohort: Cohort, column: str, *, seed: int = 0) -> Split:
    """The one split that a column spells out. Without validation patients, some are drawn."""
    cells = _split_cells(cohort, column)
    if stray := [cell for cell in cells if cell.casefold() not in PARTS]:
        raise InputError(
            f"column {column!r} may hold only train, validation and test, "
            f"but has {some(sorted(set(stray)))} for {counted(len(stray), 'sample')}"
        )
    parts = np.array([cell.casefold() for cell in cells])
    rows = [np.flatnonzero(parts == part) for part in PARTS]
    if "validation" not in parts and "test" in parts:
        drawn = splits.split_around(cohort, rows[2], 0, np.random.default_rng(seed))
        rows = [drawn.train, drawn.validation, drawn.test]
    return splits.fixed_split(cohort, rows, f"column {column!r}")


def _split_cells(cohort: Cohort, column: str) -> tuple[str, ...]:
    if cohort.parts is None:
        raise InputError(f"there is no sample table with the split column {column!r}")
    return cohort.parts
