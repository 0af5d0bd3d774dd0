"""Filtering, imputation and scaling, fitted on training rows and applied to any."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Preparation:
    columns: np.ndarray  # the cohort's columns that are kept
    mean: np.ndarray
    sd: np.ndarray  # population SD, after imputation

    @staticmethod
    def varying(training: np.ndarray) -> np.ndarray:
        """The columns that take two or more values in `training` [patients, genes]."""
        return np.flatnonzero(np.fmax.reduce(training) > np.fmin.reduce(training))

    @classmethod
    def fit(cls, training: np.ndarray) -> "Preparation":
        columns = cls.varying(training)
        varying = training[:, columns]
        mean = np.nanmean(varying, axis=0)
        return cls(columns, mean, np.sqrt(np.nansum((varying - mean) ** 2, axis=0) / len(varying)))

    def keep(self, positions: np.ndarray) -> "Preparation":
        return Preparation(self.columns[positions], self.mean[positions], self.sd[positions])

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        """A missing value becomes the training mean, which is 0."""
        z = (values[:, self.columns] - self.mean) / self.sd
        return np.where(np.isnan(z), 0.0, z)
