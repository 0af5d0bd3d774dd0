"""Reads and writes a result folder's files."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from omicsbench.results import migrations
from omicsbench.results.lock import locked
from omicsbench.results.results import PlanTables, Results
from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsbench.results.staging import Stage, remove_abandoned, replace_file, staging
from omicsbench.results.vocabulary import ANALYSES
from omicsgraph.errors import InputError, some
from omicsgraph.files import children, located, make_folder, read_changing, remote

FORMAT_VERSION = 2

_FORMAT = {"format": "omicsbench", "format_version": FORMAT_VERSION}
_MANIFEST, _REPORT, _ANALYSES = "manifest.json", "report.html", "analyses"
_PLANNED = tuple(f"{table.name}.parquet" for table in fields(PlanTables))
LARGE = ("predictions.parquet", "curves.parquet")
_ANSWERS = ("trials.parquet", "leaderboard.csv", "verdicts.csv", "recommendations.csv")
_LARGEST_READ_AT_ONCE = 5 * 2**20  # bytes


class ResultFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = located(path)
        self.records = self.path / "records"
        self.cache = self.path / ".omicsbench-cache"
        self.store = self.path / "store.zarr"
        self.report = self.path / _REPORT
        self.status = self.path / "status.json"
        self.ray_log = self.path / "ray.log"
        self.models = self.path / "models"
        self.explanations = self.path / "explanations"
        self.require_ours: Callable[[], None] = lambda: None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make the folder ours, unless that would replace someone's files, and hold it."""
        above = [] if remote(self.path) else self.path.parents
        if files := [path for path in (self.path, *above) if path.is_file()]:
            raise InputError(f"{files[0]} is a file, and results need a folder")
        if self._read_manifest() is None:
            ours = [self.records.name, self.status.name, self.ray_log.name, _REPORT, _MANIFEST]
            present = {path.name for path in children(self.path)}
            names = (*ours, *_PLANNED, *LARGE, *_ANSWERS, _ANALYSES)
            # Read again, since another run may have made the folder its own meanwhile.
            if (taken := [n for n in names if n in present]) and self._read_manifest() is None:
                raise InputError(
                    f"{self.path} is not a result folder, and a run would replace its "
                    f"{some(taken)}; choose another folder"
                )
        make_folder(self.path)
        with locked(self.path) as self.require_ours:
            remove_abandoned(self.path)
            if self._read_manifest() is None:
                replace_file(self.path / _MANIFEST, _manifest_text({}))
            make_folder(self.records)
            yield

    def write_plan(self, manifest: dict[str, Any], tables: PlanTables) -> None:
        """Make this the folder's study. The answers to another one go; its records stay."""
        with staging(self.path) as stage:
            _stage_tables(stage, {name: getattr(tables, Path(name).stem) for name in _PLANNED})
            stage.path(_MANIFEST).write_bytes(_manifest_text(manifest))
            if all(_is_same(stage.path(n), self.path / n) for n in (_MANIFEST, *_PLANNED)):
                return
            self.require_ours()
            replace_file(self.path / _MANIFEST, _manifest_text({}))
            for name in (*_ANSWERS, _REPORT, *LARGE, *self._analysis_files()):
                (self.path / name).unlink(missing_ok=True)
            stage.publish(*_PLANNED, _MANIFEST)

    def read_plan(self) -> tuple[dict[str, Any], PlanTables]:
        manifest = self.read_manifest()
        if "study" not in manifest:
            raise InputError(f"the run in {self.path} has not finished planning; run it again")
        is_first = manifest["format_version"] == 1
        stems = [Path(name).stem for name in _PLANNED]
        stored = [stem for stem in stems if not (is_first and stem in migrations.ADDED_IN_2)]
        tables = {stem: self._read_table(f"{stem}.parquet") for stem in stored}
        if is_first:
            migrations.from_version_1(manifest, tables)
        return manifest, PlanTables(**tables)

    def read_manifest(self) -> dict[str, Any]:
        if (manifest := self._read_manifest()) is None:
            raise InputError(f"{self.path} is not a result folder: it has no manifest.json of ours")
        return manifest

    def write_results(self, stage: Stage, results: Results, report: str) -> None:
        """`stage` holds the large tables already."""
        tables = {f"{_ANALYSES}/{name}.csv": table for name, table in results.analyses.items()}
        tables |= {name: getattr(results, Path(name).stem) for name in _ANSWERS[::-1]}
        _stage_tables(stage, tables)
        stage.path(_REPORT).write_text(report, encoding="utf-8")
        self.require_ours()
        # Readers need trials.parquet, so with it gone they see no mix of old and new.
        for name in (_ANSWERS[0], *self._analysis_files()):
            (self.path / name).unlink(missing_ok=True)
        stage.publish(*LARGE, _REPORT, *tables)

    def read_results(self) -> Results:
        manifest, planned = self.read_plan()
        if not all((self.path / name).exists() for name in (*_ANSWERS, *LARGE)):
            raise InputError(
                f"the study in {self.path} is unfinished; run it again, "
                "or use omicsbench report for the trials it has"
            )
        answers = {Path(name).stem: self._read_table(name) for name in _ANSWERS}
        analyses = {Path(name).stem: self._read_table(name) for name in self._analysis_files()}
        results = self.results(manifest, planned, answers, analyses)
        return replace(results, _read=self.large_tables())

    def results(
        self,
        manifest: dict[str, Any],
        planned: PlanTables,
        answers: dict[str, pd.DataFrame],
        analyses: dict[str, pd.DataFrame],
    ) -> Results:
        tables = vars(planned) | answers

        def read(table: str) -> pd.DataFrame:
            return self._read_table(f"{table}.parquet")

        return Results(path=self.path, manifest=manifest, analyses=analyses, _read=read, **tables)

    def large_tables(self) -> Callable[[str], pd.DataFrame]:
        """Reads `predictions` or `curves` as they are now, or says that they were replaced."""
        stats = {name: (self.path / name).stat() for name in LARGE}
        small = [name for name, stat in stats.items() if stat.st_size <= _LARGEST_READ_AT_ONCE]
        at_hand = {name: self._read_table(name) for name in small}

        def read(table: str) -> pd.DataFrame:
            if (name := f"{table}.parquet") in at_hand:
                return at_hand[name]
            if (self.path / name).stat().st_mtime != stats[name].st_mtime:
                raise InputError(f"{self.path} has changed since it was opened; load it again")
            return self._read_table(name)

        return read

    def reported_ids(self) -> set[str]:
        """The trials that the folder's present results rest on."""
        if not (self.path / "trials.parquet").exists():
            return set()
        trials = self._read_table("trials.parquet", columns=["trial_id", "status"])
        return set(trials["trial_id"][trials["status"] == "ok"])

    def graph_store(self, manifest: dict[str, Any]) -> str | Path:
        return self.store if manifest["store"] == self.store.name else manifest["store"]

    def _analysis_files(self) -> list[str]:
        present = {path.name for path in children(self.path / _ANALYSES)}
        return [f"{_ANALYSES}/{name}.csv" for name in ANALYSES if f"{name}.csv" in present]

    def _read_manifest(self) -> dict[str, Any] | None:
        try:
            manifest = json.loads(read_changing(self.path / _MANIFEST))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT["format"]:
            return None
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer omicsbench; upgrade to open it")
        return manifest

    def _read_table(self, name: str, **options: Any) -> pd.DataFrame:
        try:
            with (self.path / name).open("rb") as file:
                return read_csv(file) if name.endswith(".csv") else pd.read_parquet(file, **options)
        except (FileNotFoundError, ValueError):
            raise InputError(
                f"{self.path / name} is missing or damaged; run the study again"
            ) from None


def load_results(out: str | os.PathLike[str]) -> Results:
    """Open a finished study's result folder. This needs neither Ray nor torch."""
    return ResultFolder(out).read_results()


def _manifest_text(content: dict[str, Any]) -> bytes:
    return json.dumps({**_FORMAT, **content}, indent=2).encode() + b"\n"


def _stage_tables(stage: Stage, tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        content = to_csv(table) if name.endswith(".csv") else table.to_parquet(index=False)
        stage.path(name).write_bytes(content)


def _is_same(staged: Path, stored: Path) -> bool:
    return stored.exists() and staged.read_bytes() == stored.read_bytes()
