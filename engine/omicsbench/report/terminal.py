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
from omicsbench.core.arms import REAL, arm_name
from omicsbench.core.printable import printable
from omicsbench.report import sentences
from omicsbench.report.blocks import CohortView
from omicsbench.report.progress import Progress, remarks
from omicsbench.report.subsets import subset_statements
from omicsbench.results.explanations import Explanation
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults

_STYLES = {
    "helps": "bold green",
    "yes": "bold green",
    "hurts": "bold red",
    "confounded": "bold red",
    "inconclusive": "bold yellow",
}
_SECONDS_BETWEEN_LOG_LINES = 20  # of progress, where there is no live bar
_TOP_EXPLAINED = 10  # genes or edges that are printed; their files have all
_TOP_SETS = 5  # gene sets or communities that are printed
_WIDEST_GENE = 22  # characters, beyond which a name goes on in the next line


class Terminal(Progress):
    """A live bar on a terminal, and a plain line now and then in a log."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._bar: Bar | None = None
        self._task = ""
        self._total = 0
        self._logged_at = 0.0

    def say(self, line: str) -> None:
        self._console.print(_text(line), soft_wrap=True)

    def warn(self, line: str) -> None:
        self._console.print(_text(line, "yellow"), soft_wrap=True)

    def begin(self, task: str, total: int) -> None:
        self._task = task
        self._total = total
        self._logged_at = time.monotonic()
        if self._console.is_interactive:
            self._bar = Bar(
                TextColumn(task),
                BarColumn(),
                MofNCompleteColumn(),
                TextColumn("{task.fields[status]}"),
                console=self._console,
                transient=True,
            )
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
            self._state(subset_statements(CohortView(results, cohort)))
        pooled = sentences.pooled(results)
        if pooled:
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
        for statement in statements:
            self._console.print(_text(statement.headline, _STYLES.get(statement.kind, "bold")))
            self._console.print(Padding(_text(statement.detail), (0, 0, 0, 2), expand=False))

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
        predictions = table.iloc[:, 1]
        if predictions.dtype.kind == "f":
            calls = counted(int(predictions.notna().sum()), "sample")
        else:
            counts = table["predicted"].value_counts()
            calls = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        self.say(f"Predicted {calls}: {out}")

    def show_formula(self, table: pd.DataFrame, out: Path) -> None:
        intercept = table.iloc[0]
        is_term = (table["gives"] == intercept["gives"]) & table["scale"].notna()
        terms = counted(int((table["weight"][is_term] != 0).sum()), "term")
        self.say(intercept["how"])
        self.say(
            f"Wrote {terms} for the {sentences.listed(table['gives'].dropna().unique())}: {out}"
        )

    def show_explanation(self, explanation: Explanation) -> None:
        name = arm_name(explanation.model, explanation.graph)
        for what, rows in (("gene", explanation.genes), ("edge", explanation.edges)):
            if len(rows):
                self._console.print(_ranking(what, rows[:_TOP_EXPLAINED]))
                self.say(f"{name}: {rows['passes_null'].sum():,} of {len(rows):,} passed the null.")
        if len(explanation.clinical):
            self._console.print(_clinical(explanation.clinical))
        if len(explanation.gene_sets):
            self._console.print(_gene_sets(explanation.gene_sets[:_TOP_SETS]))
        if len(explanation.communities):
            self._console.print(_communities(explanation.communities[:_TOP_SETS]))


def _clinical(rows: pd.DataFrame) -> Table:
    shown = _table("clinical variable", "importance", "passes", "level", rows["measure"].iloc[0])
    for _, of_variable in rows.groupby("variable", sort=False):
        first = of_variable.iloc[0]
        passes = "yes" if first["passes_null"] else "no"
        cells = [
            _text(first["variable"]),
            _text(sentences.number(first["importance"])),
            _text(passes),
        ]
        levels = sentences.levels(of_variable)
        for level, effect in zip(levels, of_variable["effect"], strict=True):
            shown.add_row(*cells, _text(level), sentences.number(effect, ".2f"))
            cells = [_text("")] * len(cells)
    return shown


def _communities(communities: pd.DataFrame) -> Table:
    shown = _table("community", "term", "genes", "splits", "importance")
    for row in communities.itertuples():
        name = row.community if pd.isna(row.gene_set) else f"{row.community} ({row.gene_set})"
        importance = sentences.number(row.importance)
        shown.add_row(_text(name), row.term, f"{row.genes:,}", f"{row.selected:.0%}", importance)
    return shown


def _gene_sets(sets: pd.DataFrame) -> Table:
    shown = _table("gene set", "in the list", "expected", "FDR", "passes")
    for row in sets.itertuples():
        shown.add_row(
            _text(row.gene_set),
            str(row.listed),
            f"{row.expected:.1f}",
            f"{row.fdr:.2g}",
            "yes" if row.passes_null else "no",
        )
    return shown


def _ranking(what: str, rows: pd.DataFrame) -> Table:
    names = [" - ".join(row) for row in rows.filter(["symbol", "other_symbol"]).to_numpy()]
    shown = _table(what, "importance", "passes", "stability")
    has_effects = "effect" in rows
    if has_effects:
        # Of 80 columns, the words of a direction would else take as many as the names.
        longest = max(len(text) for text in [what, *names])
        shown.columns[0].width = min(longest, _WIDEST_GENE)
        shown.pad_edge = False
        shown.collapse_padding = True
        shown.add_column("direction")
        shown.add_column(rows["effect_measure"].iloc[0], justify="right")
    for name, row in zip(names, rows.to_dict("records"), strict=True):
        cells: list[Text | str] = [
            _text(name),
            sentences.number(row["importance"]),
            "yes" if row["passes_null"] else "no",
            f"{row['stability']:.0%}",
        ]
        if has_effects:
            cells.append(_text(str(row["direction"])))
            cells.append(_text(f"{row['effect']:.2f}"))
        shown.add_row(*cells)
    return shown


def _leaderboard(results: StoredResults, cohort: str) -> Table:
    facts = results.typed_manifest.cohorts[cohort]
    metric = facts.task.metric
    second = facts.task.second_metric
    table = _table("model", metric.label, "95% interval", second.label)
    planned_splits = results.plan["split"][results.plan["cohort"] == cohort].nunique()
    splits = planned_splits - len(facts.unscored_splits)
    for row in sentences.rows_of(results.leaderboard, cohort):
        if row["control"] != REAL or row["model"] in facts.subsets:
            continue
        name = arm_name(row["model"], row["graph"], row["control"])
        if row["splits"] < splits:
            name += f", {row['splits']} of {splits} splits"
        table.add_row(
            _text(name),
            sentences.number(row[metric.name]),
            sentences.interval(row[f"{metric.name}_low"], row[f"{metric.name}_high"]),
            sentences.number(row[second.name]),
        )
    return table


def _table(first: str, *numbers: str) -> Table:
    """A name that does not fit goes on below. Cut short, it could be any of a layer's genes."""
    columns = [Column(heading, justify="right") for heading in numbers]
    return Table(Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD)


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
