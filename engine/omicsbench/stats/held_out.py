"""A cohort's test patients, and the predictions that each trial gave them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from omicsbench.results.derived import Cohorts, batches, unnested
from omicsbench.results.predictions import read_stored
from omicsbench.results.records import Records


@dataclass(frozen=True, eq=False)
class HeldOutPart:
    labels: np.ndarray
    groups: np.ndarray  # numbered over the whole cohort
    samples: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class HeldOut:
    parts: dict[int, HeldOutPart]  # by split
    predictions: dict[str, np.ndarray]  # by trial: [test patients, outputs]
    patients: int = 0  # of the whole cohort, a group counting once

    @classmethod
    def read(
        cls, records: Records, trials: pd.DataFrame, splits: pd.DataFrame, cohorts: Cohorts
    ) -> "HeldOut":
        """`trials` and `splits` are those of one cohort."""
        group_of = dict(zip(splits["sample"], splits["group"], strict=True))
        parts, predictions = {}, {}
        for cohort, batch in batches(trials[trials["status"] == "ok"], cohorts):
            owners, rows = unnested(records.read(batch["trial_id"], ["predictions"]), "predictions")
            is_test = pc.equal(rows["part"], "test")
            owners, rows = owners[is_test.to_numpy()], rows.filter(is_test)
            labels, values = read_stored(cohorts[cohort].task, rows)
            starts = np.searchsorted(owners, range(len(batch) + 1))
            for n, (trial, split) in enumerate(zip(batch["trial_id"], batch["split"], strict=True)):
                predictions[trial] = values[own := slice(starts[n], starts[n + 1])]
                if split not in parts:
                    samples = rows["sample"][own].to_pylist()
                    groups = np.array([group_of[sample] for sample in samples])
                    parts[split] = HeldOutPart(labels[own], groups, samples)
        return cls(parts, predictions, len(set(group_of.values())))

    def pooled(self, trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The labels and predictions of all these trials' test patients, one after another."""
        labels = np.concatenate([self.parts[split].labels for split in trials["split"]])
        predictions = np.concatenate([self.predictions[one] for one in trials["trial_id"]])
        return labels, predictions.astype(np.float64)
