"""All the steps from a cohort's values to z-scores."""

from dataclasses import dataclass, replace

import numpy as np

from omicsbench.cohorts.spec import Rules
from omicsbench.cohorts.traits import Traits
from omicsbench.prepare.combat import ComBat
from omicsbench.prepare.covariates import Regression


@dataclass(frozen=True, eq=False)
class Preparation:
    columns: np.ndarray  # the cohort's columns that are kept
    fill: np.ndarray  # what a missing value becomes, after any adjustment
    mean: np.ndarray
    sd: np.ndarray  # population SD, after imputation
    regression: Regression | None = None
    combat: ComBat | None = None

    @classmethod
    def fit(cls, training: np.ndarray, traits: Traits, rules: Rules) -> "Preparation":
        columns = np.flatnonzero(varying(training) & ~too_sparse(training, rules))
        values, regression, combat = training[:, columns], None, None
        largest = np.fmax.reduce(np.abs(values))
        if traits.covariates:
            regression = Regression.fit(values, traits)
            values = regression.apply(values, traits)
        if traits.batches is not None:
            combat = ComBat.fit(values, traits.batches)
            values = combat.apply(values, traits.batches)
        if rules.impute == "mean":
            fill = mean = np.nanmean(values, axis=0)
        else:
            fill = np.nanmedian(values, 0) if rules.impute == "median" else np.nanmin(values, 0)
            values = np.where(np.isnan(values), fill, values)
            mean = values.mean(axis=0)
        sd = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / len(values))
        prepared = cls(columns, fill, mean, sd, regression, combat)
        # Of a gene that the covariates explain whole, only rounding is left.
        return prepared.keep(np.flatnonzero(sd > 1e-7 * largest)) if regression else prepared

    def keep(self, positions: np.ndarray) -> "Preparation":
        return Preparation(
            self.columns[positions],
            self.fill[positions],
            self.mean[positions],
            self.sd[positions],
            self.regression and self.regression.keep(positions),
            self.combat and self.combat.keep(positions),
        )

    def alone(self) -> "Preparation":
        """For values that hold its genes only."""
        return replace(self, columns=np.arange(len(self.columns)))

    def z_scores(self, values: np.ndarray, traits: Traits) -> np.ndarray:
        """No row's result depends on another row."""
        values = values[:, self.columns]
        if self.regression:
            values = self.regression.apply(values, traits)
        if self.combat and traits.batches is not None:
            values = self.combat.apply(values, traits.batches)
        return (np.where(np.isnan(values), self.fill, values) - self.mean) / self.sd


def varying(training: np.ndarray) -> np.ndarray:
    """Whether each column of `training` [patients, genes] takes two or more values."""
    return np.fmax.reduce(training) > np.fmin.reduce(training)


def too_sparse(training: np.ndarray, rules: Rules) -> np.ndarray:
    return np.isnan(training).mean(axis=0) > rules.max_missing
