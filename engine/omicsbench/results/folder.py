"""Reads and writes a result folder's files."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsgraph.errors import InputError, some
from omicsgraph.files import typed_path

FORMAT_VERSION = 1

_FORMAT = {"format": "omicsbench", "format_version": FORMAT_VERSION}
_PLANNED = ("plan.parquet", "splits.parquet", "genes.parquet", "graphs.parquet")
_DERIVED = (
    *("trials.parquet", "predictions.parquet", "curves.parquet"),
    *("leaderboard.csv", "verdicts.csv", "recommendations.csv"),
)


@dataclass(frozen=True, eq=False)
class PlanTables:
    plan: pd.DataFrame
    splits: pd.DataFrame
    genes: pd.DataFrame
    graphs: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Results(PlanTables):
    """A result folder's tables, each named after its file."""

    path: Path
    manifest: dict[str, Any]
    trials: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    leaderboard: pd.DataFrame
    verdicts: pd.DataFrame
    recommendations: pd.DataFrame

    @property
    def failed(self) -> pd.DataFrame:
        return self.trials[self.trials["status"] == "failed"]

    @property
    def complete(self) -> bool:
        """Whether every planned trial succeeded."""
        return len(self.trials) - len(self.failed) == self.plan["trial_id"].nunique()

    def __repr__(self) -> str:
        return f"<Results at {self.path}: {len(self.trials)} trials, {len(self.failed)} failed>"


class ResultFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = typed_path(path).absolute()
        self.records = self.path / "records"
        self.cache = self.path / ".omicsbench-cache"
        self.store = self.path / "store.zarr"
        self.report = self.path / "report.html"
        self.ray_log = self.path / "ray.log"
        self._manifest = self.path / "manifest.json"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make the folder ours, unless that would replace someone's files, and hold it."""
        if files := [path for path in (self.path, *self.path.parents) if path.is_file()]:
            raise InputError(f"{files[0]} is a file, and results need a folder")
        if self._read_manifest() is None:
            ours = [self.records, self.report, self.ray_log, self._manifest]
            ours += [self.path / name for name in _PLANNED + _DERIVED]
            if taken := [path.name for path in ours if path.exists()]:
                raise InputError(
                    f"{self.path} is not a result folder, and a run would replace its "
                    f"{some(taken)}; choose another folder"
                )
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"another run is writing to {self.path}") from None
        with held:
            if self._read_manifest() is None:
                self._write_manifest({})
            self.records.mkdir(exist_ok=True)
            yield

    def write_plan(self, manifest: dict[str, Any], tables: PlanTables) -> None:
        """Make this the folder's study. The answers to the one before go; its records stay."""
        self._write_manifest({})
        for name in (self.report.name, *_DERIVED):
            (self.path / name).unlink(missing_ok=True)
        self._write_tables(_PLANNED, tables)
        self._write_manifest(manifest)

    def read_plan(self) -> tuple[dict[str, Any], PlanTables]:
        manifest = self._read_manifest()
        if manifest is None:
            raise InputError(f"{self.path} is not a result folder: it has no manifest.json of ours")
        if "study" not in manifest:
            raise InputError(f"the run in {self.path} has not finished planning; run it again")
        return manifest, PlanTables(**self._read_tables(_PLANNED))

    def write_results(self, results: Results, report: str) -> None:
        self._write_tables(_DERIVED, results)
        _replace(self.report, report.encode())

    def read_results(self) -> Results:
        manifest, planned = self.read_plan()
        if not all((self.path / name).exists() for name in _DERIVED):
            raise InputError(
                f"the study in {self.path} is unfinished; run it again, "
                "or use omicsbench report for the trials it has"
            )
        derived = self._read_tables(_DERIVED)
        return Results(path=self.path, manifest=manifest, **vars(planned), **derived)

    def reported_ids(self) -> set[str]:
        """The trials that the folder's present results rest on."""
        if not (self.path / "trials.parquet").exists():
            return set()
        trials = self._read_tables(("trials.parquet",))["trials"]
        return set(trials["trial_id"][trials["status"] == "ok"])

    def _read_manifest(self) -> dict[str, Any] | None:
        try:
            manifest = json.loads(self._manifest.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT["format"]:
            return None
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer omicsbench; upgrade to open it")
        return manifest

    def _write_manifest(self, content: dict[str, Any]) -> None:
        _replace(self._manifest, json.dumps({**_FORMAT, **content}, indent=2).encode() + b"\n")

    def _write_tables(self, names: tuple[str, ...], tables: PlanTables) -> None:
        for path in (self.path / name for name in names):
            table = getattr(tables, path.stem)
            _replace(
                path, to_csv(table) if path.suffix == ".csv" else table.to_parquet(index=False)
            )

    def _read_tables(self, names: tuple[str, ...]) -> dict[str, pd.DataFrame]:
        tables = {}
        for path in (self.path / name for name in names):
            try:
                tables[path.stem] = (read_csv if path.suffix == ".csv" else pd.read_parquet)(path)
            except (FileNotFoundError, ValueError):
                raise InputError(f"{path} is missing or damaged; run the study again") from None
        return tables


def load_results(out: str | os.PathLike[str]) -> Results:
    """Open a finished study's result folder. This needs neither Ray nor torch."""
    return ResultFolder(out).read_results()


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
