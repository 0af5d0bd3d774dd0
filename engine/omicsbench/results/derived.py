"""Derives the tables of trials, predictions and learning curves from the plan and the records.

Predictions pass through a batch of trials at a time, so memory does not grow with their number.
"""

from collections.abc import Iterator
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from omicsbase.batches import spans
from omicsbench.core.task import Task
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.predictions import read_table_columns, table_columns
from omicsbench.results.records import Records
from omicsbench.results.tables import CURVES, HELD_OUT, PREDICTIONS, TRIALS, Row

Cohorts = dict[str, CohortFacts]

_ROWS_PER_BATCH = 200_000  # of predictions, if each trial predicts half of its cohort
_MOST_TRIALS_PER_BATCH = 2000  # however small the cohort is


def derive_tables(
    plan: pd.DataFrame, records: Records, cohorts: Cohorts, predictions: Path, curves: Path
) -> pd.DataFrame:
    """Writes the two large tables, and returns that of trials.

    They hold the plan's trials only, in its order. A shared trial stands once, under its first arm.
    """
    trials = plan.drop_duplicates("trial_id").join(records.facts, "trial_id", how="inner")
    trials = trials.reset_index(drop=True)
    epochs = np.zeros(len(trials), np.int32)
    with (
        pq.ParquetWriter(predictions, PREDICTIONS, compression="zstd") as of_patients,
        pq.ParquetWriter(curves, CURVES, compression="zstd") as of_epochs,
    ):
        for cohort, batch in batches(trials, cohorts):
            read = records.read(batch["trial_id"], ["trial_id", "predictions", "curve"])
            table = _predictions(read, batch, cohorts[cohort].task)
            if len(table):
                of_patients.write_table(table, row_group_size=len(table))
            of_epochs.write_table(curve_rows(read))
            epochs[batch.index] = pc.list_value_length(read["curve"])
    scored = trials.assign(epochs=epochs).join(_scores(predictions, cohorts), "trial_id")
    calls_one_class = scored.pop("one_class") == 1
    scored["flags"] = [
        " ".join([*flags, "one_class"] if is_one_class else flags)
        for flags, is_one_class in zip(scored["flags"], calls_one_class, strict=True)
    ]
    scored["best_epoch"] = scored["best_epoch"].astype("Int64")
    return TRIALS.frame(scored, [facts.task for facts in cohorts.values()])


def batches(trials: pd.DataFrame, cohorts: Cohorts) -> Iterator[tuple[str, pd.DataFrame]]:
    for cohort, rows in trials.groupby("cohort", sort=False):
        trials_that_fit = 2 * _ROWS_PER_BATCH // cohorts[cohort].patients
        size = min(max(trials_that_fit, 1), _MOST_TRIALS_PER_BATCH)
        for span in spans(len(rows), size):
            yield cohort, rows.iloc[span]


def unnested(records: pa.Table, column: str) -> tuple[np.ndarray, pa.Table]:
    """The rows of a nested column, and the position of each one's record."""
    nested = records[column].combine_chunks()
    return pc.list_parent_indices(nested).to_numpy(), pa.Table.from_struct_array(nested.flatten())


def curve_rows(records: pa.Table) -> pa.Table:
    owners, rows = unnested(records, "curve")
    epoch = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    return pa.table([records["trial_id"].take(owners), epoch, *rows.columns], schema=CURVES)


def _predictions(records: pa.Table, trials: pd.DataFrame, task: Task) -> pa.Table:
    owners, rows = unnested(records, "predictions")
    columns = {
        key: pa.array(trials[key].tolist()).take(owners) for key in ("trial_id", "cohort", "split")
    }
    columns |= {"sample": rows["sample"], "part": rows["part"], **table_columns(task, rows)}
    whole = [columns.get(field.name, pa.nulls(len(rows), field.type)) for field in PREDICTIONS]
    return pa.table(whole, schema=PREDICTIONS)


def _scores(predictions: Path, cohorts: Cohorts) -> pd.DataFrame:
    """Each trial's metrics, and whether it gave all its held-out patients one class."""
    metrics = (metric for cohort in cohorts.values() for metric in cohort.task.metrics)
    columns = dict.fromkeys(metric.column(part) for metric in metrics for part in HELD_OUT)
    blank = pd.DataFrame(
        index=pd.Index([], dtype=str), columns=[*columns, "one_class"], dtype=float
    )
    groups = pq.read_metadata(predictions).num_row_groups
    if not groups:
        return blank

    def partition(group: int) -> pd.DataFrame:
        with pq.ParquetFile(predictions) as file:
            rows = file.read_row_group(group, use_threads=False)
        cohort = rows["cohort"][0].as_py()
        scores = _score_rows(cohorts[cohort].task, rows)
        return scores.reindex(columns=blank.columns).astype(float)

    scores = dd.from_map(partition, range(groups), meta=blank, enforce_metadata=False)
    return scores.compute(scheduler="threads", num_workers=2)


def _score_rows(task: Task, rows: pa.Table) -> pd.DataFrame:
    """The trials of a split that predict as many patients have the same, and are scored as one."""
    labels, predictions = read_table_columns(task, rows)
    trials = rows["trial_id"].combine_chunks().dictionary_encode()
    is_test = pc.equal(rows["part"], "test").to_numpy()
    _, starts, sizes = np.unique(trials.indices, return_index=True, return_counts=True)
    trial_spans = pd.DataFrame(
        {"split": rows["split"].to_numpy()[starts], "size": sizes, "start": starts},
        trials.dictionary.to_pylist(),
    )
    scored = []
    for (_, size), alike in trial_spans.groupby(["split", "size"]):
        places = alike["start"].to_numpy()[:, None] + np.arange(size)  # [trials, patients]
        is_test_patient = is_test[places[0]]
        columns: Row = {}
        for part in HELD_OUT:
            members = is_test_patient if part == "test" else ~is_test_patient
            truth = labels[places[0, members]]
            if task.lacking(truth):
                continue
            stacked = predictions[places[:, members]]
            for metric in task.metrics:
                # Validation patients without a score must still break ties.
                if part != "test" or metric.can_score(truth):
                    columns[metric.column(part)] = metric.score_each(truth, stacked)
        calls = predictions[places].argmax(axis=2)
        columns["one_class"] = (np.ptp(calls, axis=1) == 0) & (task.logits > 1)
        scored.append(pd.DataFrame(columns, alike.index))
    return pd.concat(scored)
