"""Held-out predictions: as a record stores them, and as the table that users read has them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification, Survival
from omicsbench.results.records import PREDICTION


def stored_predictions(
    task: Task, samples: Sequence[str], part: str, labels: np.ndarray, predictions: np.ndarray
) -> pa.StructArray:
    whole, measured = task.to_columns(labels)
    columns = samples, [part] * len(samples), whole, _lists(predictions), _with_nulls(measured)
    typed = [pa.array(one, field.type) for one, field in zip(columns, PREDICTION, strict=True)]
    return pa.StructArray.from_arrays(typed, fields=[*PREDICTION])


def read_stored(task: Task, rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the predictions of a record's rows."""
    labels = task.from_columns(rows["label"].to_numpy(), rows["outcome"].to_numpy())
    predictions = _matrix(rows["probabilities"], len(task.outputs))
    return labels, predictions.astype(task.prediction_type)


def table_columns(task: Task, rows: pa.Table) -> dict[str, pa.Array]:
    """Those of predictions.parquet that the task fills."""
    _, predictions = read_stored(task, rows)
    if isinstance(task, Classification):
        names = pa.array(task.classes)
        calls = {
            "label": names.take(rows["label"]),
            "predicted": names.take(predictions.argmax(axis=1)),
        }
        return calls | {"probabilities": _lists(predictions)}
    columns = {"observed": rows["outcome"], "prediction": pa.array(predictions[:, 0])}
    if isinstance(task, Survival):
        columns |= {
            "event": pc.equal(rows["label"], 1),
            "probabilities": _lists(predictions[:, 1:]),
        }
    return columns


def read_table_columns(task: Task, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the predictions of rows of predictions.parquet."""
    if isinstance(task, Classification):
        labels = pc.index_in(table["label"], pa.array(task.classes)).to_numpy()
        return labels, _matrix(table["probabilities"], len(task.classes))
    observed, first = table["observed"].to_numpy(), table["prediction"].to_numpy()[:, None]
    if not isinstance(task, Survival):
        return observed, first
    survival = _matrix(table["probabilities"], len(task.times))
    return np.c_[observed, table["event"].to_numpy()], np.c_[first, survival]


def _lists(matrix: np.ndarray) -> pa.ListArray:
    starts = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(starts, matrix.ravel())


def _matrix(lists: pa.ChunkedArray, width: int) -> np.ndarray:
    return lists.combine_chunks().flatten().to_numpy().reshape(-1, width)


def _with_nulls(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers, from_pandas=True)
