"""One row for each patient, where several samples say the same of one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.held_out import HeldOutPart


@dataclass(frozen=True, eq=False)
class PatientRows:
    """A patient keeps several rows only for samples that differ in outcome or clinical values."""

    labels: np.ndarray
    groups: np.ndarray
    clinical: pd.DataFrame  # as in `ClinicalValues`; it may have no column
    first_samples: np.ndarray  # each row's position among the samples
    row_of_sample: np.ndarray

    @classmethod
    def of(cls, part: HeldOutPart, clinical: ClinicalValues) -> Self:
        values = clinical.table.reindex(part.samples)
        facts = pd.DataFrame(np.c_[part.groups, part.labels, values.to_numpy(object)])
        rows = facts.groupby([*facts], sort=False, dropna=False).ngroup().to_numpy()
        _, first = np.unique(rows, return_index=True)
        return cls(part.labels[first], part.groups[first], values.iloc[first], first, rows)

    def mean(self, of_samples: np.ndarray) -> np.ndarray:
        """For each row, of [samples, any]."""
        return pd.DataFrame(of_samples).groupby(self.row_of_sample).mean().to_numpy()
