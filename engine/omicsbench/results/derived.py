"""Derives the tables of trials, predictions and learning curves from the plan and the records.

Predictions pass through a batch of trials at a time, so memory does not grow with their number.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from omicsbase.batches import spans
from omicsbench.core.metrics import Metric
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.records import Records
from omicsbench.results.tables import CURVES, HELD_OUT, PREDICTIONS, TRIALS, Row

Cohorts = dict[str, CohortFacts]

_ROWS_PER_BATCH, _MOST_TRIALS_PER_BATCH = 200_000, 2000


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
            table = _predictions(read, batch, cohorts[cohort].classes)
            if len(table):
                of_patients.write_table(table, row_group_size=len(table))
            of_epochs.write_table(curve_rows(read))
            epochs[batch.index] = pc.list_value_length(read["curve"])
    scored = trials.assign(epochs=epochs).join(_scores(predictions, cohorts), "trial_id")
    scored["flags"] = [
        " ".join([*flags, "one_class"] if classes == 1 else flags)
        for flags, classes in zip(scored["flags"], scored.pop("classes_called"), strict=True)
    ]
    scored["best_epoch"] = scored["best_epoch"].astype("Int64")
    return TRIALS.frame(scored, [one.task for one in cohorts.values()])


def batches(trials: pd.DataFrame, cohorts: Cohorts) -> Iterator[tuple[str, pd.DataFrame]]:
    for cohort, rows in trials.groupby("cohort", sort=False):
        size = min(max(2 * _ROWS_PER_BATCH // cohorts[cohort].patients, 1), _MOST_TRIALS_PER_BATCH)
        yield from ((cohort, rows.iloc[span]) for span in spans(len(rows), size))


def unnested(records: pa.Table, column: str) -> tuple[np.ndarray, pa.Table]:
    """The rows of a nested column, and the position of each one's record."""
    nested = records[column].combine_chunks()
    return pc.list_parent_indices(nested).to_numpy(), pa.Table.from_struct_array(nested.flatten())


def probability_matrix(table: pa.Table, classes: int) -> np.ndarray:
    return table["probabilities"].combine_chunks().flatten().to_numpy().reshape(-1, classes)


def curve_rows(records: pa.Table) -> pa.Table:
    owners, rows = unnested(records, "curve")
    epoch = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    return pa.table([records["trial_id"].take(owners), epoch, *rows.columns], schema=CURVES)


def _predictions(records: pa.Table, trials: pd.DataFrame, classes: list[str]) -> pa.Table:
    owners, rows = unnested(records, "predictions")
    names, called = pa.array(classes), probability_matrix(rows, len(classes)).argmax(axis=1)
    keys = [pa.array(trials[key].tolist()).take(owners) for key in ("trial_id", "cohort", "split")]
    named = [names.take(rows["label"]), names.take(called), rows["probabilities"]]
    return pa.table([*keys, rows["sample"], rows["part"], *named], schema=PREDICTIONS)


def _scores(predictions: Path, cohorts: Cohorts) -> pd.DataFrame:
    """Each trial's metrics, and how many classes it gave its held-out patients."""
    task = next(iter(cohorts.values())).task  # all cohorts have its metrics
    columns = [metric.column(part) for part in HELD_OUT for metric in task.metrics]
    blank = pd.DataFrame(columns=[*columns, "classes_called"], dtype=float)
    if not (groups := pq.read_metadata(predictions).num_row_groups):
        return blank
    widest = max(len(cohort.classes) for cohort in cohorts.values())

    def partition(group: int) -> pd.DataFrame:
        with pq.ParquetFile(predictions) as file:
            columns = ["trial_id", "cohort", "split", "part", "label", "probabilities"]
            rows = file.read_row_group(group, columns, use_threads=False)
        classes = cohorts[rows["cohort"][0].as_py()].classes
        probabilities = np.full((len(rows), widest), np.nan, np.float32)
        probabilities[:, : len(classes)] = probability_matrix(rows, len(classes))
        return pd.DataFrame(probabilities).assign(
            trial_id=rows["trial_id"].dictionary_encode().to_pandas(),
            split=rows["split"].to_numpy(),
            is_test=pc.equal(rows["part"], "test").to_numpy(),
            label=pc.index_in(rows["label"], pa.array(classes)).to_numpy(),
        )

    rows = dd.from_map(partition, range(groups), meta=partition(0)[:0], enforce_metadata=False)
    scores = rows.map_partitions(partial(_score_partition, task.metrics), meta=blank)
    return scores.compute(scheduler="threads", num_workers=2)


def _score_partition(metrics: list[Metric], rows: pd.DataFrame) -> pd.DataFrame:
    """A split's trials have the same patients in the same order, and so are scored as one array."""
    scored = []
    for _, of_split in rows.groupby("split"):
        ids = of_split["trial_id"].unique().tolist()
        values = of_split.drop(columns=["trial_id", "split", "is_test", "label"]).dropna(axis=1)
        probabilities = values.to_numpy().reshape(len(ids), -1, values.shape[1])
        first = of_split[: probabilities.shape[1]]
        columns: Row = {}
        for part, members in zip(HELD_OUT, (~first["is_test"], first["is_test"]), strict=True):
            labels, own = first["label"][members].to_numpy(), probabilities[:, members]
            is_scored = len(set(labels)) == own.shape[2]  # no score is defined without a class
            for metric in metrics:
                scores = metric.score_each(labels, own) if is_scored else np.nan
                columns[metric.column(part)] = scores
        calls = probabilities.argmax(axis=2)[..., None] == np.arange(values.shape[1])
        columns["classes_called"] = calls.any(axis=1).sum(axis=1)
        scored.append(pd.DataFrame(columns, ids))
    return pd.concat(scored).astype(float)
