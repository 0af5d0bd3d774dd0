"""Progress and answers in the terminal. Users' names are printed as text, never as markup."""

import time
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar
from rich.table import Column, Table
from rich.text import Text

from omicsbase.errors import counted
from omicsbench.core.arms import ARM, REAL, arm_name
from omicsbench.core.printable import printable
from omicsbench.report import sentences
from omicsbench.report.progress import Progress, remarks
from omicsbench.results.explanations import Explanation
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults

_STYLES = {"helps": "bold green", "hurts": "bold red", "inconclusive": "bold yellow"}
_STYLES |= {"yes": _STYLES["helps"], "confounded": _STYLES["hurts"]}
_SECONDS_BETWEEN_LOG_LINES = 20
_TOP_EXPLAINED, _TOP_SETS, _WIDEST_GENE = 10, 5, 22


class Terminal(Progress):
    """A live bar on a terminal, and a plain line now and then in a log."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._bar: Bar | None = None
        self._task, self._total, self._logged_at = "", 0, 0.0

    def say(self, line: str) -> None:
        self._console.print(_text(line), soft_wrap=True)

    def warn(self, line: str) -> None:
        self._console.print(_text(line, "yellow"), soft_wrap=True)

    def begin(self, task: str, total: int) -> None:
        self._task, self._total, self._logged_at = task, total, time.monotonic()
        if self._console.is_interactive:
            columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.fields[status]}"))
            self._bar = Bar(TextColumn(task), *columns, console=self._console, transient=True)
            self._bar.add_task(task, total=total, status="")
            self._bar.start()

    def update(self, done: int, *, failed: int = 0, seconds_left: float | None = None) -> None:
        facts = remarks(failed, seconds_left)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, status=", ".join(facts))
        elif time.monotonic() - self._logged_at > _SECONDS_BETWEEN_LOG_LINES:
            self._logged_at = time.monotonic()
            self.say(", ".join([f"{self._task}: {done:,} of {self._total:,}", *facts]))

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def show(self, results: StoredResults) -> None:
        for cohort in results.typed_manifest.cohorts:
            self.say("")
            self._console.print(_text(cohort, "bold underline"))
            self._console.print(_leaderboard(results, cohort))
            self._state(sentences.answers(results, cohort))
        if pooled := sentences.pooled(results):
            self.say("")
            self._console.print(_text("Over all cohorts", "bold underline"))
            self._state(pooled)
        self.say("")
        if any(facts.task.logits > 1 for facts in results.typed_manifest.cohorts.values()):
            self._console.print(_text(sentences.STUDY_CALLS, "dim"))
        for problem in sentences.problems(results):
            self._console.print(_text(problem, "red"), soft_wrap=True)
        self.say(f"Report: {ResultFolder(results.path).report}")

    def _state(self, statements: list[sentences.Statement]) -> None:
        for one in statements:
            self._console.print(_text(one.headline, _STYLES.get(one.kind, "bold")))
            self._console.print(Padding(_text(one.detail), (0, 0, 0, 2), expand=False))

    def show_prediction(
        self, table: pd.DataFrame, scores: pd.DataFrame | None, notes: list[str], out: Path
    ) -> None:
        for note in notes:
            self.say(note)
        if scores is not None:
            shown = Table("metric", "score", "95% interval", box=box.SIMPLE_HEAD)
            for row in scores.itertuples():
                ends = sentences.interval(row.low, row.high)
                shown.add_row(row.metric, sentences.number(row.score), ends)
            self._console.print(shown)
        calls = counted(int(table.iloc[:, 1].notna().sum()), "sample")
        if table.dtypes.iloc[1].kind != "f":
            calls = ", ".join(
                f"{n:,} {name}" for name, n in table["predicted"].value_counts().items()
            )
        self.say(f"Predicted {calls}: {out}")

    def show_explanation(self, explanation: Explanation) -> None:
        name = arm_name(explanation.model, explanation.graph)
        for what, rows in (("gene", explanation.genes), ("edge", explanation.edges)):
            if len(rows):
                self._console.print(_ranking(what, rows[:_TOP_EXPLAINED]))
                self.say(f"{name}: {rows['passes_null'].sum():,} of {len(rows):,} passed the null.")
        if len(sets := explanation.gene_sets):
            shown = _table("gene set", "in the list", "expected", "FDR", "passes")
            for row in sets[:_TOP_SETS].itertuples():
                numbers = str(row.listed), f"{row.expected:.1f}", f"{row.fdr:.2g}"
                shown.add_row(_text(row.gene_set), *numbers, "yes" if row.passes_null else "no")
            self._console.print(shown)


def _ranking(what: str, rows: pd.DataFrame) -> Table:
    names = [" - ".join(row) for row in rows.filter(["symbol", "other_symbol"]).to_numpy()]
    shown = _table(what, "importance", "passes", "stability")
    if "effect" in rows:
        # Of 80 columns, the words of a direction would else take as many as the names.
        shown.columns[0].width = min(max(map(len, [what, *names])), _WIDEST_GENE)
        shown.pad_edge, shown.collapse_padding = False, True
        shown.add_column("direction")
        shown.add_column(rows["effect_measure"].iloc[0], justify="right")
    for name, row in zip(names, rows.to_dict("records"), strict=True):
        shown.add_row(
            _text(name),
            sentences.number(row["importance"]),
            "yes" if row["passes_null"] else "no",
            f"{row['stability']:.0%}",
            *(
                [_text(str(row["direction"])), _text(f"{row['effect']:.2f}")]
                if "effect" in row
                else []
            ),
        )
    return shown


def _leaderboard(results: StoredResults, cohort: str) -> Table:
    facts = results.typed_manifest.cohorts[cohort]
    metric, second = facts.task.metric, facts.task.second_metric
    table = _table("model", metric.label, "95% interval", second.label)
    plan, unscored = results.plan, facts.unscored_splits
    splits = plan["split"][plan["cohort"] == cohort].nunique() - len(unscored)
    rows = sentences.rows_of(results.leaderboard, cohort)
    for row in (row for row in rows if row["control"] == REAL):
        partly = f", {row['splits']} of {splits} splits" if row["splits"] < splits else ""
        name = _text(arm_name(*(row[key] for key in ARM)) + partly)
        score, other = sentences.number(row[metric.name]), sentences.number(row[second.name])
        ends = sentences.interval(row[f"{metric.name}_low"], row[f"{metric.name}_high"])
        table.add_row(name, score, ends, other)
    return table


def _table(first: str, *numbers: str) -> Table:
    """A name that does not fit goes on below. Cut short, it could be any of a layer's genes."""
    columns = (Column(one, justify="right") for one in numbers)
    return Table(Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD)


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
