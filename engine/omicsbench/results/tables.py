"""Derives the tables of trials, predictions and learning curves from the plan and the records.

Predictions pass through a batch of trials at a time, so memory does not grow with their number.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from omicsbench.metrics import METRICS, all_metrics
from omicsbench.results.records import EPOCH, Records
from omicsgraph.tiles import spans

_HELD_OUT = ("validation", "test")
_SCORES = [f"{part}_{metric}" for part in _HELD_OUT for metric in (*METRICS, "log_loss")]
_ROWS_PER_BATCH, _MOST_TRIALS_PER_BATCH = 200_000, 2000

_TEXT = pa.string()
_PREDICTIONS = pa.schema(
    {"trial_id": _TEXT, "cohort": _TEXT, "split": pa.int64()}
    | dict.fromkeys(("sample", "part", "label", "predicted"), _TEXT)
    | {"probabilities": pa.list_(pa.float32())}
)
_CURVES = pa.schema([("trial_id", _TEXT), ("epoch", pa.int64()), *EPOCH])


def derive_tables(
    plan: pd.DataFrame, records: Records, cohorts: dict[str, Any], predictions: Path, curves: Path
) -> pd.DataFrame:
    """Writes the two large tables, and returns that of trials.

    They hold the plan's trials only, in its order. A shared trial stands once, under its first arm.
    """
    trials = plan.drop_duplicates("trial_id").join(records.facts, "trial_id", how="inner")
    trials = trials.reset_index(drop=True)
    epochs = np.zeros(len(trials), np.int32)
    with (
        pq.ParquetWriter(predictions, _PREDICTIONS, compression="zstd") as of_patients,
        pq.ParquetWriter(curves, _CURVES, compression="zstd") as of_epochs,
    ):
        for cohort, batch in batches(trials, cohorts):
            read = records.read(batch["trial_id"], ["trial_id", "predictions", "curve"])
            table = _predictions(read, batch, cohorts[cohort]["classes"])
            if len(table):
                of_patients.write_table(table, row_group_size=len(table))
            of_epochs.write_table(curve_rows(read))
            epochs[batch.index] = pc.list_value_length(read["curve"])
    scored = trials.assign(epochs=epochs).join(_scores(predictions, cohorts), "trial_id")
    scored["flags"] = [
        " ".join([*flags, *(["one_class"] * (classes == 1))])
        for flags, classes in zip(scored["flags"], scored.pop("classes_called"), strict=True)
    ]
    return scored.astype({"best_epoch": "Int64"})


def batches(trials: pd.DataFrame, cohorts: dict[str, Any]) -> Iterator[tuple[str, pd.DataFrame]]:
    for cohort, rows in trials.groupby("cohort", sort=False):
        size = min(
            max(2 * _ROWS_PER_BATCH // cohorts[cohort]["patients"], 1), _MOST_TRIALS_PER_BATCH
        )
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
    return pa.table([records["trial_id"].take(owners), epoch, *rows.columns], schema=_CURVES)


def _predictions(records: pa.Table, trials: pd.DataFrame, classes: list[str]) -> pa.Table:
    owners, rows = unnested(records, "predictions")
    names, called = pa.array(classes), probability_matrix(rows, len(classes)).argmax(axis=1)
    keys = [pa.array(trials[key].tolist()).take(owners) for key in ("trial_id", "cohort", "split")]
    named = [names.take(rows["label"]), names.take(called), rows["probabilities"]]
    return pa.table([*keys, rows["sample"], rows["part"], *named], schema=_PREDICTIONS)


def _scores(predictions: Path, cohorts: dict[str, Any]) -> pd.DataFrame:
    """Each trial's metrics, and how many classes it gave its held-out patients."""
    blank = pd.DataFrame(columns=[*_SCORES, "classes_called"], dtype=float)
    if not (groups := pq.read_metadata(predictions).num_row_groups):
        return blank
    widest = max(len(cohort["classes"]) for cohort in cohorts.values())

    def partition(group: int) -> pd.DataFrame:
        with pq.ParquetFile(predictions) as file:
            columns = ["trial_id", "cohort", "split", "part", "label", "probabilities"]
            rows = file.read_row_group(group, columns, use_threads=False)
        classes = cohorts[rows["cohort"][0].as_py()]["classes"]
        probabilities = np.full((len(rows), widest), np.nan, np.float32)
        probabilities[:, : len(classes)] = probability_matrix(rows, len(classes))
        return pd.DataFrame(probabilities).assign(
            trial_id=rows["trial_id"].dictionary_encode().to_pandas(),
            split=rows["split"].to_numpy(),
            is_test=pc.equal(rows["part"], "test").to_numpy(),
            label=pc.index_in(rows["label"], pa.array(classes)).to_numpy(),
        )

    rows = dd.from_map(partition, range(groups), meta=partition(0)[:0], enforce_metadata=False)
    scores = rows.map_partitions(_score_partition, meta=blank)
    return scores.compute(scheduler="threads", num_workers=2)


def _score_partition(rows: pd.DataFrame) -> pd.DataFrame:
    """A split's trials have the same patients in the same order, and so are scored as one array."""
    scored = []
    for _, of_split in rows.groupby("split"):
        ids = of_split["trial_id"].unique().tolist()
        values = of_split.drop(columns=["trial_id", "split", "is_test", "label"]).dropna(axis=1)
        probabilities = values.to_numpy().reshape(len(ids), -1, values.shape[1])
        first = of_split[: probabilities.shape[1]]
        columns: dict[str, np.ndarray] = {}
        for part, members in zip(_HELD_OUT, (~first["is_test"], first["is_test"]), strict=True):
            metrics = all_metrics(first["label"][members].to_numpy(), probabilities[:, members])
            columns |= {f"{part}_{name}": value for name, value in metrics.items()}
        calls = probabilities.argmax(axis=2)[..., None] == np.arange(values.shape[1])
        scored.append(
            pd.DataFrame(columns, ids).assign(classes_called=calls.any(axis=1).sum(axis=1))
        )
    return pd.concat(scored).astype(float)
