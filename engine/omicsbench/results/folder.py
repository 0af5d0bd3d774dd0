"""Reads and writes a result folder's files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from omicsbase.errors import InputError, some
from omicsbase.paths import PathName, children, located, make_folder, read_changing, remote
from omicsbase.staging import Stage, remove_abandoned, replace_file, staging
from omicsbench.results import migrations
from omicsbench.results.lock import locked
from omicsbench.results.manifest import Manifest
from omicsbench.results.results import PlanTables, StoredResults
from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsbench.results.tables import ANALYSES, ANSWERS, LARGE, PLAN_TABLES, TRIALS

FORMAT_VERSION = 8

_FORMAT = {"format": "omicsbench", "format_version": FORMAT_VERSION}
_MANIFEST = "manifest.json"
_REPORT = "report.html"
_ANALYSES = "analyses"
_PLANNED = tuple(table.file for table in PLAN_TABLES)
_ANSWERS = tuple(table.file for table in (TRIALS, *ANSWERS))
_LARGEST_READ_AT_ONCE = 5 * 2**20  # bytes; a larger table is read only when it is asked for


class ResultFolder:
    def __init__(self, path: PathName) -> None:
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
        self._require_nothing_in_the_way()
        make_folder(self.path)
        with locked(self.path) as self.require_ours:
            remove_abandoned(self.path)
            if self._read_manifest() is None:
                replace_file(self.path / _MANIFEST, _manifest_text({}))
            make_folder(self.records)
            remove_abandoned(self.records)
            yield

    def _require_nothing_in_the_way(self) -> None:
        above = [] if remote(self.path) else self.path.parents
        files = [path for path in (self.path, *above) if path.is_file()]
        if files:
            raise InputError(f"{files[0]} is a file, and results need a folder")
        if self._read_manifest() is not None:
            return
        ours = [self.records.name, self.status.name, self.ray_log.name, _REPORT, _MANIFEST]
        ours += [*_PLANNED, *LARGE, *_ANSWERS, _ANALYSES]
        present = {path.name for path in children(self.path)}
        taken = [name for name in ours if name in present]
        # Read again, since another run may have made the folder its own meanwhile.
        if taken and self._read_manifest() is None:
            raise InputError(
                f"{self.path} is not a result folder, and a run would replace its "
                f"{some(taken)}; choose another folder"
            )

    def write_plan(self, manifest: Manifest, tables: PlanTables) -> None:
        """Make this the folder's study. Another's report and answers stay until it has its own."""
        with staging(self.path) as stage:
            _stage_tables(stage, {name: getattr(tables, Path(name).stem) for name in _PLANNED})
            stage.path(_MANIFEST).write_bytes(_manifest_text(manifest.model_dump()))
            if all(_is_same(stage.path(name), self.path / name) for name in (_MANIFEST, *_PLANNED)):
                return
            self.require_ours()
            replace_file(self.path / _MANIFEST, _manifest_text({}))
            for name in (TRIALS.file, *LARGE):
                (self.path / name).unlink(missing_ok=True)
            stage.publish(*_PLANNED, _MANIFEST)

    def has_plan(self) -> bool:
        return "study" in (self._read_manifest() or {})

    def is_planned(self) -> bool:
        return "study" in self._required_manifest()

    def read_plan(self) -> tuple[Manifest, PlanTables]:
        stored = self._required_manifest()
        if "study" not in stored:
            raise InputError(f"the run in {self.path} has not finished planning; run it again")
        absent = migrations.lacking_in(stored["format_version"])
        tables = {
            table.name: self.read_table(table.file)
            for table in PLAN_TABLES
            if table.name not in absent
        }
        migrations.migrate(stored, tables)
        return Manifest.model_validate(stored), PlanTables(**tables)

    def _required_manifest(self) -> migrations.Json:
        manifest = self._read_manifest()
        if manifest is None:
            raise InputError(f"{self.path} is not a result folder: it has no manifest.json of ours")
        return manifest

    def write_results(self, stage: Stage, results: StoredResults, report: str) -> None:
        """`stage` holds the large tables already."""
        analyses = results.analyses
        tables = {table.file: analyses[table.name] for table in ANALYSES if table.name in analyses}
        tables |= {name: getattr(results, Path(name).stem) for name in _ANSWERS[::-1]}
        _stage_tables(stage, tables)
        stage.path(_REPORT).write_text(report, encoding="utf-8")
        self.require_ours()
        # Readers need trials.parquet, so with it gone they see no mix of old and new.
        for name in (TRIALS.file, *self._analysis_files()):
            (self.path / name).unlink(missing_ok=True)
        stage.publish(*LARGE, _REPORT, *tables)

    def read_results(self) -> StoredResults:
        manifest, planned = self.read_plan()
        # An earlier version's folder gets these from `report`.
        later = migrations.lacking_in(self._required_manifest()["format_version"])
        blank = [
            table
            for table in ANSWERS
            if table.name in later and not (self.path / table.file).exists()
        ]
        blank_files = {table.file for table in blank}
        stored = [name for name in _ANSWERS if name not in blank_files]
        if not all((self.path / name).exists() for name in (*stored, *LARGE)):
            raise InputError(
                f"the study in {self.path} is unfinished; run it again, "
                "or use omicsbench report for the trials it has"
            )
        answers = {Path(name).stem: self.read_table(name) for name in stored}
        answers |= {table.name: table.frame([]) for table in blank}
        analyses = {Path(name).stem: self.read_table(name) for name in self._analysis_files()}
        migrations.migrate_derived(answers | analyses)
        tables = vars(planned) | answers | {"analyses": analyses}
        return StoredResults(
            path=self.path, typed_manifest=manifest, _read=self.large_tables(), **tables
        )

    def large_tables(self) -> Callable[[str], pd.DataFrame]:
        """Reads one of the large tables as it is now, or says that it was replaced."""
        stats = {name: (self.path / name).stat() for name in LARGE}
        small = [name for name, stat in stats.items() if stat.st_size <= _LARGEST_READ_AT_ONCE]
        at_hand = {name: self.read_table(name) for name in small}

        def read(name: str) -> pd.DataFrame:
            if name in at_hand:
                return at_hand[name]
            if (self.path / name).stat().st_mtime != stats[name].st_mtime:
                raise InputError(f"{self.path} has changed since it was opened; load it again")
            return self.read_table(name)

        return read

    def reported_ids(self) -> set[str]:
        """The trials that the folder's present results rest on."""
        if not (self.path / TRIALS.file).exists():
            return set()
        trials = self.read_table(TRIALS.file, columns=["trial_id", "status"])
        return set(trials["trial_id"][trials["status"] == "ok"])

    def graph_store(self, manifest: Manifest) -> str | Path:
        return self.store if manifest.store == self.store.name else manifest.store

    def _analysis_files(self) -> list[str]:
        present = {path.name for path in children(self.path / _ANALYSES)}
        return [table.file for table in ANALYSES if Path(table.file).name in present]

    def _read_manifest(self) -> migrations.Json | None:
        try:
            manifest = json.loads(read_changing(self.path / _MANIFEST))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT["format"]:
            return None
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer omicsbench; upgrade to open it")
        return manifest

    def read_table(self, name: str, **options: Any) -> pd.DataFrame:
        try:
            with (self.path / name).open("rb") as file:
                return read_csv(file) if name.endswith(".csv") else pd.read_parquet(file, **options)
        except (FileNotFoundError, ValueError):
            raise InputError(
                f"{self.path / name} is missing or damaged; run the study again"
            ) from None


def _manifest_text(content: migrations.Json) -> bytes:
    return json.dumps({**_FORMAT, **content}, indent=2).encode() + b"\n"


def _stage_tables(stage: Stage, tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        content = to_csv(table) if name.endswith(".csv") else table.to_parquet(index=False)
        stage.path(name).write_bytes(content)


def _is_same(staged: Path, stored: Path) -> bool:
    return stored.exists() and staged.read_bytes() == stored.read_bytes()
