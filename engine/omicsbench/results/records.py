"""Trial records: immutable parquet parts, from which all results are derived.

A part's name ends in the CRC-32 of its bytes. A damaged part is left out whole, so none holds more
than a small share of a study.
"""

import os
import re
import socket
import uuid
import zlib
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from omicsbase.batches import spans
from omicsbase.errors import InputError, counted, some
from omicsbase.paths import children, remote
from omicsbase.staging import replace_file

_PATIENT = {"sample": pa.string(), "part": pa.string(), "label": pa.int32()}
# Whatever the task, `probabilities` has all of a prediction. `Task.to_columns` gives the rest.
PREDICTION = pa.struct(
    _PATIENT | {"probabilities": pa.list_(pa.float64()), "outcome": pa.float64()}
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
_PARTS_OF_A_STUDY = 32  # so that one damaged part costs 3% of its trials
_LARGEST_PART = 2000  # trials, since a part is put together in memory
_SAVED = "trial"  # starts the name of a part as a worker saved it
_MERGED = "part"
# A part from before version 5 of the result folder has no checksum.
_CHECKSUM = re.compile(r"\.crc-([0-9a-f]{8})\.parquet$")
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
    table = table.set_column(RECORD.names.index("predictions"), "predictions", nested)
    _write_part(folder, _SAVED, table)


class Records:
    """An index of a folder's records. Predictions and curves are read only when asked for."""

    def __init__(self, folder: Path, *, only_unmerged: bool = False) -> None:
        self._folder = folder
        paths = [path for path in children(folder) if path.suffix == ".parquet"]
        if only_unmerged:
            paths = [path for path in paths if not path.name.startswith(_MERGED)]
        read = dict(zip(paths, self._map(_read_facts, paths), strict=True))
        self.damaged = [path for path, table in read.items() if table is None]
        found = [(path, table) for path, table in read.items() if table]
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

    def require(self, trial_ids: Collection[str]) -> None:
        """Raises unless all of these trials, on which a folder's results rest, have finished."""
        if lost := set(trial_ids) - self.finished_ids():
            cause = f", since {self.damage()}" if self.damaged else ""
            raise InputError(
                f"{self._folder} lacks {counted(len(lost), 'trial')} that the results rest "
                f"on{cause}; restore it, or run the study again to train only those"
            )

    def damage(self) -> str:
        names = some(sorted(path.name for path in self.damaged))
        return f"{names} {'are' if len(self.damaged) > 1 else 'is'} damaged"

    def set_damaged_aside(self) -> None:
        for path in self.damaged:
            path.rename(path.with_suffix(".damaged"))

    def merge(self, study_trials: int, without: Collection[str] = ()) -> None:
        """Replace the parts by few. None is deleted before its records are safe in another."""
        part_size = int(np.clip(ceil(study_trials / _PARTS_OF_A_STUDY), 1, _LARGEST_PART))
        # By time, so that a pack's trials, which are read together, stay together.
        ids = self._index.sort_values("finished_at").index.difference([*without], sort=False)
        for batch in spans(len(ids), _LARGEST_PART // part_size * part_size):
            table = self.read(ids[batch], RECORD.names)
            for part in spans(len(table), part_size):
                path = _write_part(self._folder, _MERGED, table[part])
                if not remote(path):
                    with path.open("rb") as file:
                        os.fsync(file.fileno())
        self._map(lambda path: path.unlink(missing_ok=True), [*self._parts])

    def _map(self, work: Any, items: list[Any]) -> list[Any]:
        if not remote(self._folder):
            return [work(item) for item in items]
        with ThreadPoolExecutor(_READERS) as readers:
            return list(readers.map(work, items))


def compact(folder: Path, study_trials: int) -> None:
    Records(folder, only_unmerged=True).merge(study_trials)


def _write_part(folder: Path, prefix: str, table: pa.Table) -> Path:
    stream = pa.BufferOutputStream()
    pq.write_table(table, stream, row_group_size=_TRIALS_PER_ROW_GROUP, compression="zstd")
    content = stream.getvalue().to_pybytes()
    path = folder / f"{prefix}-{uuid.uuid4().hex}.crc-{zlib.crc32(content):08x}.parquet"
    replace_file(path, content)
    return path


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    options = {"cache_type": "none"} if remote(path) else {}  # which would read far ahead
    with path.open("rb", **options) as opened, pq.ParquetFile(opened) as file:  # type: ignore[call-overload]
        yield file


def _read_facts(path: Path) -> pa.Table | None:
    """None if the part is damaged."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:  # a run has merged it meanwhile
        return RECORD.empty_table()
    checksum = _CHECKSUM.search(path.name)
    if checksum and int(checksum[1], 16) != zlib.crc32(content):
        return None
    # Without a checksum, damage shows only in what fails to be read.
    columns = FACTS if checksum else None
    try:
        with pq.ParquetFile(pa.BufferReader(content)) as file:
            groups = range(file.num_row_groups)
            sizes = [file.metadata.row_group(group).num_rows for group in groups]
            return _with_places(file.read(columns, use_threads=False), sizes)
    except (pa.ArrowException, KeyError, OSError, UnicodeError):
        return None


def _with_places(table: pa.Table, sizes: list[int]) -> pa.Table:
    rows = pa.array(chain.from_iterable(map(range, sizes)), pa.int32())
    groups = pa.array(np.repeat(range(len(sizes)), sizes), pa.int32())
    return table.select(FACTS).append_column("group", groups).append_column("row", rows)
