"""A cohort's test patients, and the predictions that each trial gave them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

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
        parts = {}
        predictions = {}
        for cohort, batch in batches(trials[trials["status"] == "ok"], cohorts):
            stored = records.read(batch["trial_id"], ["predictions"])
            trial_of_row, rows = unnested(stored, "predictions")
            is_test = pc.equal(rows["part"], "test")
            trial_of_row = trial_of_row[is_test.to_numpy()]
            rows = rows.filter(is_test)
            labels, values = read_stored(cohorts[cohort].task, rows)
            starts = np.searchsorted(trial_of_row, range(len(batch) + 1))
            spans = [slice(start, stop) for start, stop in pairwise(starts)]
            for trial, split, span in zip(batch["trial_id"], batch["split"], spans, strict=True):
                predictions[trial] = values[span]
                if split not in parts:
                    samples = rows["sample"][span].to_pylist()
                    groups = np.array([group_of[sample] for sample in samples])
                    parts[split] = HeldOutPart(labels[span], groups, samples)
        return cls(parts, predictions, patients=len(set(group_of.values())))

    def pooled(self, trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The labels and predictions of all these trials' test patients, one after another."""
        labels = np.concatenate([self.parts[split].labels for split in trials["split"]])
        predictions = np.concatenate([self.predictions[trial] for trial in trials["trial_id"]])
        return labels, predictions.astype(np.float64)
