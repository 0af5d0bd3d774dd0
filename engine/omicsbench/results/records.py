"""Trial records: immutable, uniquely named parquet parts, from which all results are derived."""

import os
import socket
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

PREDICTION = pa.struct(
    {
        "sample": pa.string(),
        "part": pa.string(),
        "label": pa.int32(),
        "probabilities": pa.list_(pa.float32()),
    }
)
EPOCH = pa.struct(
    dict.fromkeys(("training_loss", "validation_f1_macro", "validation_log_loss"), pa.float32())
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
_SUMMARY = ["trial_id", "status", "seconds", "finished_at"]


def save_record(
    folder: Path, attempt: str, trial_id: str, *, error: str | None = None, **fields: Any
) -> None:
    record = {
        "trial_id": trial_id,
        "status": "ok" if error is None else "failed",
        "error": error,
        "host": socket.gethostname(),
        "finished_at": datetime.now(UTC),
        "flags": [],
        "predictions": [],
        "curve": [],
        **fields,
    }
    pq.write_table(pa.Table.from_pylist([record], RECORD), _new_part(folder, attempt))


def read_records(folder: Path) -> pa.Table:
    """One record per trial id: its first success or, failing that, its last failure."""
    return _merge(_read_parts(folder, RECORD.names))


def finished_ids(folder: Path) -> set[str]:
    records = _merge(_read_parts(folder, _SUMMARY)).select(_SUMMARY[:2]).to_pylist()
    return {record["trial_id"] for record in records if record["status"] == "ok"}


def compact(folder: Path) -> None:
    """Replace the readable parts by one. It is on disk before any of them is deleted."""
    parts = _read_parts(folder, RECORD.names)
    if len(parts) > 1:
        with _new_part(folder, "merged").open("wb") as file:
            pq.write_table(_merge(parts), file, compression="zstd")
            file.flush()
            os.fsync(file.fileno())
        for path in parts:
            path.unlink()


class RecordWatcher:
    """Follows the records of one attempt as workers write them."""

    def __init__(self, folder: Path, attempt: str) -> None:
        self._folder, self._attempt = folder, attempt
        self._read: set[str] = set()
        self.seen: set[str] = set()

    def poll(self) -> list[dict[str, Any]]:
        """The id, status and seconds of each trial that ended since the last call."""
        fresh = []
        for name in set(os.listdir(self._folder)) - self._read:  # noqa: PTH208
            table = name.startswith(self._attempt) and _read_part(self._folder / name, _SUMMARY)
            if table:
                self._read.add(name)
                (record,) = table.to_pylist()
                if record["trial_id"] not in self.seen:
                    self.seen.add(record["trial_id"])
                    fresh.append(record)
        return fresh


def _new_part(folder: Path, prefix: str) -> Path:
    return folder / f"{prefix}-{uuid.uuid4().hex}.parquet"


def _read_part(path: Path, columns: list[str]) -> pa.Table | None:
    """None for a part that is being written, torn or damaged. Its trials count as not run."""
    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns, use_threads=False)
    except (pa.ArrowInvalid, OSError):
        return None


def _read_parts(folder: Path, columns: list[str]) -> dict[Path, pa.Table]:
    parts = {path: _read_part(path, columns) for path in sorted(folder.glob("*.parquet"))}
    return {path: table for path, table in parts.items() if table is not None}


def _merge(parts: dict[Path, pa.Table]) -> pa.Table:
    if not parts:
        return RECORD.empty_table()
    table = pa.concat_tables(parts.values())
    summary = table.select(_SUMMARY).to_pandas().sort_values("finished_at")
    ok = summary["status"] == "ok"
    preferred = summary.loc[[*summary.index[ok], *summary.index[~ok][::-1]]]
    return table.take(preferred.drop_duplicates("trial_id").index.to_numpy())
