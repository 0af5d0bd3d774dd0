"""Imputes missing values, and scales each gene to z-scores."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbench.core.layer import Layer
from omicsbench.steps.step import PreparationRules, Step


@dataclass(frozen=True, eq=False)
class Standardisation(Step):
    fill: np.ndarray  # what a missing value becomes
    mean: np.ndarray
    sd: np.ndarray  # population SD, after imputation

    stored_as, stored_keys = "preparation", ("fill", "mean", "sd")

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self:
        values = training.values
        if rules.impute == "mean":
            fill = mean = np.nanmean(values, axis=0)
        else:
            fill = np.nanmedian(values, 0) if rules.impute == "median" else np.nanmin(values, 0)
            values = np.where(np.isnan(values), fill, values)
            mean = values.mean(axis=0)
        return cls(fill, mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / len(values)))

    def transform(self, layer: Layer) -> Layer:
        imputed = np.where(np.isnan(layer.values), self.fill, layer.values)
        return replace(layer, values=(imputed - self.mean) / self.sd)

    def for_genes(self, positions: np.ndarray) -> Self:
        return type(self)(self.fill[positions], self.mean[positions], self.sd[positions])
