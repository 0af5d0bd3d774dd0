"""How far a folder's study is: from the driver's own word while it runs, else from the records."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field

import pandas as pd

from omicsbase.errors import counted
from omicsbase.paths import PathName, read_changing
from omicsbase.staging import replace_file
from omicsbench.core.printable import duration
from omicsbench.results.folder import ResultFolder
from omicsbench.results.lock import heartbeat, is_alive, repeating
from omicsbench.results.records import Records

_MOST_CAUSES = 20


@dataclass
class Status:
    state: str = "planning"  # then training and reporting; or finished, or stopped
    total: int = 0
    done: int = 0
    running: int = 0
    failures: dict[str, int] = field(default_factory=dict)  # by model, cohort and cause
    seconds_left: float | None = None
    warnings: list[str] = field(default_factory=list)  # such as on each trial that may hang
    host: str | None = None  # the driver's

    @property
    def failed(self) -> int:
        return sum(self.failures.values())

    def add_failure(self, cohort: str, model: str, error: str) -> None:
        cause = f"{model} on {cohort}: {first_line(error)}"
        if cause not in self.failures and len(self.failures) >= _MOST_CAUSES:
            cause = "other causes"
        # Replaced whole, because another thread reads it.
        self.failures = dict(Counter(self.failures) + Counter([cause]))

    def lines(self) -> list[str]:
        waiting = max(self.total - self.done - self.failed - self.running, 0)
        lines = [self.state.capitalize() + (f", driven from {self.host}." if self.host else ".")]
        if self.total:
            lines.append(
                f"{counted(self.total, 'trial')}: {self.done:,} done, {self.running:,} running, "
                f"{self.failed:,} failed, {waiting:,} waiting."
            )
        if self.seconds_left is not None and self.state == "training":
            lines.append(f"About {duration(self.seconds_left)} left.")
        lines += [f"  {count:,} failed, of {cause}" for cause, count in self.failures.items()]
        lines += self.warnings
        if self.state == "stopped":
            lines.append("The command that started the study goes on from here.")
        return lines


def first_line(error: str) -> str:
    return error.partition("\n")[0][:300]


@contextmanager
def announced(folder: ResultFolder) -> Iterator[Status]:
    """The status that it yields is written to the folder every few seconds."""
    status = Status()

    def write() -> None:
        replace_file(folder.status, json.dumps([heartbeat(), asdict(status)]).encode())

    write()
    try:
        with repeating(write):
            yield status
    finally:
        with suppress(OSError):
            folder.status.unlink()


def read_status(out: PathName) -> Status:
    """This only reads, so it works during a run and from any machine that sees the folder."""
    folder = ResultFolder(out)
    is_planned = folder.is_planned()
    with suppress(FileNotFoundError, ValueError):
        beat, said = json.loads(read_changing(folder.status))
        if is_alive(beat):
            return Status(**said | {"host": beat["host"]})
    if not is_planned:
        return Status("stopped")
    _, planned = folder.read_plan()
    plan = pd.concat([planned.plan, planned.planted]).drop_duplicates("trial_id")
    records = Records(folder.records)
    ended = plan.join(records.facts[["status", "error"]], "trial_id", how="inner")
    done = set(ended["trial_id"][ended["status"] == "ok"])
    is_reported = folder.reported_ids() == done.difference(planned.planted["trial_id"])
    is_over = len(ended) == len(plan) and folder.report.exists() and is_reported
    status = Status("finished" if is_over else "stopped", len(plan), len(done))
    if records.damaged:
        status.warnings.append(f"In {folder.records}, {records.damage()}.")
    for row in ended[ended["status"] == "failed"].itertuples():
        status.add_failure(row.cohort, row.model, row.error)
    return status
