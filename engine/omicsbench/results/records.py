"""Trial records: immutable, uniquely named parquet parts, from which all results are derived."""

import os
import socket
import uuid
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from omicsbase.batches import spans
from omicsbase.paths import children, remote

_PATIENT = {"sample": pa.string(), "part": pa.string(), "label": pa.int32()}
# Whatever the task, `probabilities` has all of a prediction. `Task.to_columns` gives the rest.
PREDICTION = pa.struct(
    _PATIENT | {"probabilities": pa.list_(pa.float32()), "outcome": pa.float64()}
)
_PER_EPOCH = (
    "f1_macro",
    "log_loss",
    "auroc",
    "r2",
    "spearman",
    "mse",
    "c_index",
    "uno_c",
    "cox_loss",
)
EPOCH = pa.struct(
    dict.fromkeys(["training_loss", *(f"validation_{one}" for one in _PER_EPOCH)], pa.float32())
)
RECORD = pa.schema(
    {
        "trial_id": pa.string(),
        "status": pa.string(),
        "error": pa.string(),
        "flags": pa.list_(pa.string()),
        "best_epoch": pa.int32(),
        "seconds": pa.float64(),
        "host": pa.string(),
        "device": pa.string(),
        "finished_at": pa.timestamp("us", tz="UTC"),
        "predictions": pa.list_(PREDICTION),
        "curve": pa.list_(EPOCH),
    }
)
FACTS = [name for name in RECORD.names if name not in ("predictions", "curve")]

_TRIALS_PER_ROW_GROUP = 200
# A part of at least the first size is never rewritten, so a million trials make under 100 files.
_FULL_PART, _LARGEST_PART = 12_000, 24_000
_READERS = 16  # of an object store, where a request mostly waits


def new_record(trial_id: str, *, error: str | None = None, **fields: Any) -> dict[str, Any]:
    return {
        "trial_id": trial_id,
        "status": "ok" if error is None else "failed",
        "error": error,
        "host": socket.gethostname(),
        "finished_at": datetime.now(UTC),
        "flags": [],
        "predictions": pa.array([], PREDICTION),
        "curve": [],
        **fields,
    }


def save_records(folder: Path, records: Sequence[dict[str, Any]]) -> None:
    predictions = [record["predictions"] for record in records]
    starts = pa.array(np.cumsum([0, *map(len, predictions)]), pa.int32())
    nested = pa.ListArray.from_arrays(starts, pa.concat_arrays(predictions))
    table = pa.Table.from_pylist([record | {"predictions": None} for record in records], RECORD)
    with _new_part(folder, "trial") as file:
        pq.write_table(
            table.set_column(RECORD.names.index("predictions"), "predictions", nested), file
        )


class Records:
    """An index of a folder's records. Predictions and curves are read only when asked for."""

    def __init__(self, folder: Path, *, only_small: bool = False) -> None:
        self._folder = folder
        paths = [path for path in children(folder) if path.suffix == ".parquet"]
        paths = [path for path in paths if not (only_small and path.name.startswith("full"))]
        found = [(p, t) for p, t in zip(paths, self._map(_read_facts, paths), strict=True) if t]
        self._parts = {path: len(table) for path, table in found}
        tables = [table for _, table in found] or [_with_places(RECORD.empty_table(), [0])]
        facts = pa.concat_tables(tables).to_pandas()
        facts["part"] = np.repeat(range(len(found)), [*self._parts.values()])
        facts = facts.sort_values("finished_at", kind="stable")
        ok = facts["status"] == "ok"
        preferred = pd.concat([facts[ok], facts[~ok][::-1]]).drop_duplicates("trial_id")
        self._index = preferred.set_index("trial_id")

    @property
    def facts(self) -> pd.DataFrame:
        """By trial id: its first success or, failing that, its last failure."""
        return self._index[FACTS[1:]]

    def finished_ids(self) -> set[str]:
        return set(self._index.index[self._index["status"] == "ok"])

    def read(self, trial_ids: Sequence[str], columns: list[str]) -> pa.Table:
        """In the order of `trial_ids`."""
        places, paths = self._index.loc[list(trial_ids), ["part", "group", "row"]], [*self._parts]
        pieces = places.groupby(["part", "group"]).indices

        def read(key: tuple[int, int]) -> pa.Table:
            with _opened(paths[key[0]]) as file:
                table = file.read_row_group(key[1], columns, use_threads=False)
            # The fields that an earlier version of the folder lacks come out blank.
            table = table.cast(pa.schema([*map(RECORD.field, table.column_names)]))
            return table.take(places["row"].to_numpy()[pieces[key]])

        if not pieces:
            return RECORD.empty_table().select(columns)
        tables = pa.concat_tables(self._map(read, [*pieces]))
        return tables.take(np.argsort(np.concatenate([*pieces.values()])))

    def merge(self, without: Collection[str] = ()) -> None:
        """Replace the parts by few. None is deleted before its records are safe in another."""
        if len(self._parts) < 2 and not without:
            return
        # By time, so that a pack's trials, which are read together, stay together.
        ids = self._index.sort_values("finished_at").index.difference([*without], sort=False)
        for part in spans(len(ids), _LARGEST_PART):
            prefix = "full" if len(ids[part]) >= _FULL_PART else "merged"
            with _new_part(self._folder, prefix) as file:
                with pq.ParquetWriter(file, RECORD, compression="zstd") as writer:
                    for group in spans(len(ids[part]), _TRIALS_PER_ROW_GROUP):
                        writer.write_table(self.read(ids[part][group], RECORD.names))
                if not remote(self._folder):
                    file.flush()
                    os.fsync(file.fileno())
        self._map(lambda path: path.unlink(missing_ok=True), [*self._parts])

    def _map(self, work: Any, items: list[Any]) -> list[Any]:
        if not remote(self._folder):
            return [work(item) for item in items]
        with ThreadPoolExecutor(_READERS) as readers:
            return list(readers.map(work, items))


def compact(folder: Path) -> None:
    Records(folder, only_small=True).merge()


@contextmanager
def _new_part(folder: Path, prefix: str) -> Iterator[Any]:
    path = folder / f"{prefix}-{uuid.uuid4().hex}.parquet"
    try:
        with path.open("wb") as file:
            yield file
    except BaseException:
        with suppress(OSError):
            path.unlink()
        raise


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    options = {"cache_type": "none"} if remote(path) else {}  # which would read far ahead
    with path.open("rb", **options) as opened, pq.ParquetFile(opened) as file:  # type: ignore[call-overload]
        yield file


def _read_facts(path: Path) -> pa.Table | None:
    """None for a part that is being written, torn or damaged. Its trials count as not run."""
    try:
        with _opened(path) as file:
            groups = range(file.num_row_groups)
            # Read whole, so that damage shows now and its trials are trained again.
            tables = [file.read_row_group(n, use_threads=False).select(FACTS) for n in groups]
    except (pa.ArrowException, KeyError, FileNotFoundError):
        return None
    except OSError as error:
        # Arrow's word on a corrupt page. A disk's error has a number, and a client's has a cause.
        if type(error) is OSError and error.errno is None and error.__cause__ is None:
            return None
        raise
    return _with_places(pa.concat_tables(tables), [*map(len, tables)]) if tables else None


def _with_places(table: pa.Table, sizes: list[int]) -> pa.Table:
    rows = pa.array(chain.from_iterable(map(range, sizes)), pa.int32())
    groups = pa.array(np.repeat(range(len(sizes)), sizes), pa.int32())
    return table.select(FACTS).append_column("group", groups).append_column("row", rows)
