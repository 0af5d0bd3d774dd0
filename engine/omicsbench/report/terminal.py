"""Progress and answers in the terminal. Users' names are printed as text, never as markup."""

import time

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar
from rich.table import Column, Table
from rich.text import Text

from omicsbench.printable import duration, printable
from omicsbench.progress import Progress
from omicsbench.report import sentences
from omicsbench.results.folder import ResultFolder, Results
from omicsbench.results.vocabulary import REAL

_STYLES = {"helps": "bold green", "hurts": "bold red", "inconclusive": "bold yellow"}
_SECONDS_BETWEEN_LOG_LINES = 20


class Terminal(Progress):
    """A live bar on a terminal, and a plain line now and then in a log."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._bar: Bar | None = None
        self._task, self._total, self._logged_at = "", 0, 0.0

    def say(self, line: str) -> None:
        self._console.print(_text(line), soft_wrap=True)

    def begin(self, task: str, total: int) -> None:
        self._task, self._total, self._logged_at = task, total, time.monotonic()
        if self._console.is_interactive:
            columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.fields[status]}"))
            self._bar = Bar(TextColumn(task), *columns, console=self._console, transient=True)
            self._bar.add_task(task, total=total, status="")
            self._bar.start()

    def update(self, done: int, *, failed: int = 0, seconds_left: float | None = None) -> None:
        facts = [] if seconds_left is None else [f"about {duration(seconds_left)} left"]
        facts += [f"{failed:,} failed"] if failed else []
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, status=", ".join(facts))
        elif time.monotonic() - self._logged_at > _SECONDS_BETWEEN_LOG_LINES:
            self._logged_at = time.monotonic()
            self.say(", ".join([f"{self._task}: {done:,} of {self._total:,}", *facts]))

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def show(self, results: Results) -> None:
        for cohort in results.manifest["cohorts"]:
            self.say("")
            self._console.print(_text(cohort, "bold underline"))
            self._console.print(_leaderboard(results, cohort))
            for answer in sentences.answers(results, cohort):
                self._console.print(_text(answer.headline, _STYLES.get(answer.kind, "bold")))
                self._console.print(Padding(_text(answer.detail), (0, 0, 0, 2), expand=False))
        self.say("")
        for problem in sentences.problems(results):
            self._console.print(_text(problem, "red"), soft_wrap=True)
        self.say(f"Report: {ResultFolder(results.path).report}")


def _leaderboard(results: Results, cohort: str) -> Table:
    scores = (Column(name, justify="right") for name in ("macro-F1", "95% interval", "AUROC"))
    table = Table("model", *scores, box=box.SIMPLE_HEAD)
    splits = results.plan["split"].nunique()
    for row in sentences.rows_of(results.leaderboard, cohort):
        partly = f", {row['splits']} of {splits} splits" if row["splits"] < splits else ""
        table.add_row(
            _text(sentences.arm_name(row) + partly),
            sentences.number(row["f1_macro"]),
            sentences.interval(row["f1_macro_low"], row["f1_macro_high"]),
            sentences.number(row["auroc"]),
            style=None if row["control"] == REAL else "dim",
        )
    return table


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
