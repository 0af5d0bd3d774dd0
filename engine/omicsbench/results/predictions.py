"""Held-out predictions: as a record stores them, and as the table that users read has them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicsbench.core.task import Task
from omicsbench.results.records import PREDICTION

_CLASS_COLUMNS = ("label", "predicted")  # the table has names where a task has positions


def stored_predictions(
    task: Task, samples: Sequence[str], part: str, labels: np.ndarray, predictions: np.ndarray
) -> pa.StructArray:
    whole, measured = task.to_columns(labels)
    columns = [samples, [part] * len(samples), whole, _lists(predictions), _with_nulls(measured)]
    typed = [
        pa.array(column, field.type) for column, field in zip(columns, PREDICTION, strict=True)
    ]
    return pa.StructArray.from_arrays(typed, fields=list(PREDICTION))


def read_stored(task: Task, rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the predictions of a record's rows."""
    labels = task.from_columns(rows["label"].to_numpy(), rows["outcome"].to_numpy())
    predictions = _flat(rows["probabilities"]).reshape(-1, len(task.outputs))
    return labels, predictions.astype(task.prediction_type)


def table_columns(task: Task, rows: pa.Table) -> dict[str, pa.Array]:
    """Those of predictions.parquet that the task fills."""
    labels, predictions = read_stored(task, rows)
    columns = {}
    for name, values in task.to_table(labels, predictions).items():
        if name in _CLASS_COLUMNS:
            columns[name] = pa.array(task.classes).take(values)
        elif values.ndim == 2:
            columns[name] = _lists(values)
        else:
            columns[name] = pa.array(values)
    return columns


def read_table_columns(task: Task, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the predictions of rows of predictions.parquet."""

    def column(name: str) -> np.ndarray:
        if name in _CLASS_COLUMNS:
            return pc.index_in(table[name], pa.array(task.classes)).to_numpy()
        if pa.types.is_list(table[name].type):
            return _flat(table[name])
        return table[name].to_numpy()

    return task.from_table(column)


def _lists(matrix: np.ndarray) -> pa.ListArray:
    starts = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(starts, matrix.ravel())


def _flat(lists: pa.ChunkedArray) -> np.ndarray:
    return lists.combine_chunks().flatten().to_numpy()


def _with_nulls(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers, from_pandas=True)
