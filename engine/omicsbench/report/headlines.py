"""Each of a cohort's questions, answered in one line that needs no glossary."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from omicsbench.core.arms import arm_name
from omicsbench.core.features import CLINICAL
from omicsbench.core.task import Task
from omicsbench.report.sentences import listed, rows_of
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.results import Results
from omicsbench.results.tables import Row
from omicsbench.stats.questions import CONFOUNDED, INCONCLUSIVE, NO, YES

_OPENINGS = {YES: "Yes.", NO: "No.", INCONCLUSIVE: "Not shown.", CONFOUNDED: "Misleading."}
_MOST_NAMED = 3
_NO_GAIN = ("no_gain", "no_difference", "hurts", "not_used")


class Headline(NamedTuple):
    question: str
    kind: str  # an answer, or "recommendation"
    answer: str  # in a word or two
    detail: str
    part: str  # the section that has the evidence


def headlines(results: Results, cohort: str) -> list[Headline]:
    facts, margin = results.typed_manifest.cohorts[cohort], results.typed_manifest.study.margin
    answers = {row["question"]: row for row in rows_of(results.answers, cohort)}
    found = [_signal(answers["signal"], facts)] if "signal" in answers else []
    found += _additions(answers, margin)
    if verdicts := rows_of(results.verdicts, cohort):
        found.append(_graph(verdicts, answers.get("graph"), margin))
    (recommended,) = rows_of(results.recommendations, cohort)
    return [*found, _model(recommended, facts.task)]


def _signal(row: Row, facts: CohortFacts) -> Headline:
    is_above_chance = row["p"] < 0.05
    detail = {
        YES: "The omics predict the outcome better than guessing does.",
        NO: "The omics predict the outcome hardly better than guessing does.",
        INCONCLUSIVE: "The outcome goes with a batch or site, and the two cannot be told apart."
        if is_above_chance
        else "No model did clearly better than guessing, but a weak signal may have been missed.",
        CONFOUNDED: "The models recognise a batch or site, and not the outcome within it.",
    }[row["answer"]]
    if facts.leak:
        detail += f" The scores may be too good, since {facts.leak}."
    return _headline("Is there a signal?", row["answer"], detail, "model")


def _additions(answers: dict[str, Row], margin: float) -> Iterator[Headline]:
    for name, row in answers.items():
        if name == CLINICAL:
            question, subject = "Does it add to the clinical variables?", "the omics"
        elif name.startswith("layer:"):
            layer = name.removeprefix("layer:")
            question, subject = f"Does {layer} add to the other layers?", "it"
        else:
            continue
        detail = {
            YES: f"With {subject}, the score rises by {row['difference']:.2f}.",
            NO: f"With {subject}, the score rises by less than {margin:g}, if at all.",
            INCONCLUSIVE: f"With {subject}, the score changes by {row['difference_low']:+z.2f} "
            f"to {row['difference_high']:+z.2f}; these patients cannot narrow that down."
            if pd.notna(row["difference"])
            else "It could not be tested.",
        }[row["answer"]]
        yield _headline(question, row["answer"], detail, "additions")


def _graph(verdicts: list[Row], against_others: Row | None, margin: float) -> Headline:
    question, table = "Does the gene graph help?", pd.DataFrame(verdicts)
    if helped := [
        arm_name(row["model"], row["graph"]) for row in verdicts if row["verdict"] == "helps"
    ]:
        others = len(helped) - _MOST_NAMED
        names = listed([*helped[:_MOST_NAMED], *([f"{others} more"] if others > 0 else [])])
        detail = f"The real graph does better than none, and than a shuffled one, for {names}."
        if not table.filter(regex="^edges_left_").notna().any(axis=None):
            detail = f"The real graph does better than none for {names}."
        if against_others and against_others["answer"] != YES:
            detail += " Still, no graph model was shown to beat the best one without a graph."
        return _headline(question, YES, detail, "graph")
    if (table["verdict"] == "not_used").all():
        return _headline(question, NO, "No model found anything in it to use.", "graph")
    if table["verdict"].isin(_NO_GAIN).all():
        detail = f"A graph raises no model's score by as much as {margin:g}."
        return _headline(question, NO, detail, "graph")
    open_ones = table[~table["verdict"].isin(_NO_GAIN)]
    if open_ones["patients_needed"].isna().any():
        reason = open_ones["reason"][open_ones["patients_needed"].isna()].iloc[0]
        return _headline(question, INCONCLUSIVE, f"No gain was found, but {reason}.", "graph")
    most = open_ones["upper_bound"].max()
    detail = f"No clear gain was found, but one of up to {most:z.2f} in score may have been missed."
    return _headline(question, INCONCLUSIVE, detail, "graph")


def _model(row: Row, task: Task) -> Headline:
    question, metric = "Which model?", task.metric
    if pd.isna(row["model"]):
        return Headline(question, INCONCLUSIVE, "None,", f"since {row['reason']}.", "model")
    detail = (
        f"On new patients like these it should score about {row[metric.name]:.2f} "
        f"({metric.label}), where guessing scores {task.chance:.2f} and the best possible is 1."
    )
    answer = f"Use {arm_name(row['model'], row['graph'])}."
    return Headline(question, "recommendation", answer, detail, "model")


def _headline(question: str, answer: str, detail: str, part: str) -> Headline:
    return Headline(question, answer, _OPENINGS[answer], detail, part)
