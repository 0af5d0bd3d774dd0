"""A cohort's test patients, and the probabilities that each trial gave them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from omicsbench.results.records import Records
from omicsbench.results.tables import batches, probability_matrix, unnested


@dataclass(frozen=True, eq=False)
class Tested:
    labels: np.ndarray
    groups: np.ndarray  # numbered over the whole cohort


@dataclass(frozen=True, eq=False)
class HeldOut:
    parts: dict[int, Tested]  # by split
    probabilities: dict[str, np.ndarray]  # by trial: [test patients, classes]

    @classmethod
    def read(
        cls, records: Records, trials: pd.DataFrame, splits: pd.DataFrame, cohorts: dict[str, Any]
    ) -> "HeldOut":
        """`trials` and `splits` are those of one cohort."""
        group_of = dict(zip(splits["sample"], splits["group"], strict=True))
        parts, probabilities = {}, {}
        for cohort, batch in batches(trials[trials["status"] == "ok"], cohorts):
            owners, rows = unnested(records.read(batch["trial_id"], ["predictions"]), "predictions")
            is_test = pc.equal(rows["part"], "test")
            owners, rows = owners[is_test.to_numpy()], rows.filter(is_test)
            values = probability_matrix(rows, len(cohorts[cohort]["classes"]))
            starts = np.searchsorted(owners, range(len(batch) + 1))
            for n, (trial, split) in enumerate(zip(batch["trial_id"], batch["split"], strict=True)):
                probabilities[trial] = values[starts[n] : starts[n + 1]]
                if split not in parts:
                    own = rows[starts[n] : starts[n + 1]].to_pydict()
                    groups = [group_of[sample] for sample in own["sample"]]
                    parts[split] = Tested(np.array(own["label"]), np.array(groups))
        return cls(parts, probabilities)
