"""A cohort's clinical variables, as the statistics adjust for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from omicsbench.core.layer import Covariates, Layer


@dataclass(frozen=True, eq=False)
class ClinicalValues:
    table: pd.DataFrame  # a row per sample, with numbers or text. A gap is NaN in both

    @classmethod
    def of(cls, covariates: Covariates, samples: Sequence[str]) -> Self:
        table = pd.DataFrame(covariates.columns, pd.Index(samples))
        return cls(table.mask(table.eq("")))

    @classmethod
    def read(cls, rows: pd.DataFrame) -> Self:
        """From one cohort's rows of clinical.parquet."""
        columns = {}
        for variable, cells in rows.set_index("sample").groupby("variable", sort=False):
            columns[variable] = cells["level" if cells["level"].notna().any() else "number"]
        return cls(pd.DataFrame(columns))

    def rows(self) -> pd.DataFrame:
        """For clinical.parquet."""
        by_variable = []
        for variable, cells in self.table.items():
            column = "number" if cells.dtype.kind == "f" else "level"
            by_variable.append(cells.rename(column).to_frame().assign(variable=variable))
        return pd.concat(by_variable).rename_axis("sample").reset_index()

    def are_complete(self, samples: Sequence[str]) -> np.ndarray:
        return self.table.reindex(samples).notna().all(axis=1).to_numpy()

    def layer(self, samples: Sequence[str]) -> Layer:
        """Of samples that have every value."""
        columns = {}
        for variable, cells in self.table.reindex(samples).items():
            columns[variable] = cells.to_numpy(float if cells.dtype.kind == "f" else str)
        return Layer((), np.empty((len(samples), 0)), Covariates(None, columns))
