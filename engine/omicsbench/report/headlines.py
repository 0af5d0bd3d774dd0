"""Each of a cohort's questions, answered in one line that needs no glossary."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from omicsbench.core.arms import arm_name
from omicsbench.core.estimate import ALPHA
from omicsbench.core.features import CLINICAL
from omicsbench.core.task import Task
from omicsbench.report.sentences import listed, rows_of
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.results import Results
from omicsbench.results.tables import Row
from omicsbench.stats.questions import (
    BATCH_CAVEAT,
    CONFOUNDED,
    INCONCLUSIVE,
    MAY_BE_A_BATCH,
    NO,
    RANKS_WELL,
    STILL_AT_CHANCE,
    YES,
)

_OPENINGS = {YES: "Yes.", NO: "No.", INCONCLUSIVE: "Not shown.", CONFOUNDED: "Misleading."}
_UNTESTED = "It could not be tested."
_OF_A_BATCH = "But the gain may come from recognising a batch or site."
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
    # Stored verdicts are shown as they are, and may say `helps` beside a confounded signal.
    if answers.get("signal", {}).get("answer") == CONFOUNDED:
        found = [_of_a_batch(one) if one.kind == YES else one for one in found]
    (recommended,) = rows_of(results.recommendations, cohort)
    return [*found, _model(recommended, facts.task)]


def _signal(row: Row, facts: CohortFacts) -> Headline:
    is_named = pd.notna(row["confounder"])
    confounder = repr(row["confounder"]) if is_named else "a batch or site"
    why_open = "No model did clearly better than guessing, but a weak signal may have been missed."
    if pd.isna(row["p"]):
        why_open = _UNTESTED
    elif row["p"] < ALPHA:
        why_open = f"The outcome goes with {confounder}, and the two cannot be told apart."
    elif RANKS_WELL in row["sentence"]:
        why_open = (
            "A model puts the patients in a better order than guessing does, but its "
            f"{facts.task.metric.label} does not show it; another metric may suit this outcome."
        )
    detail = {
        YES: "The omics predict the outcome better than guessing does.",
        NO: "The omics predict the outcome hardly better than guessing does.",
        INCONCLUSIVE: why_open,
        CONFOUNDED: f"The models recognise {confounder}, and not the outcome within it.",
    }[row["answer"]]
    if row["answer"] == YES and is_named:
        detail += f" But not among patients with the same {confounder}: a batch, or biology."
    if facts.leak:
        detail += f" The scores may be too good, since {facts.leak}."
    return _headline("Is there a signal?", row["answer"], detail, "model")


def _additions(answers: dict[str, Row], margin: float) -> Iterator[Headline]:
    for name, row in answers.items():
        if name == CLINICAL:
            question, subject = (
                "Does it add to the clinical variables?",
                "the omics, the best score",
            )
        elif name.startswith("layer:"):
            layer = name.removeprefix("layer:")
            question, subject = f"Does {layer} add to the other layers?", "it, the score"
        else:
            continue
        doubt = "these patients cannot narrow that down"
        if STILL_AT_CHANCE in row["sentence"]:
            doubt = "even so, it is not clearly better than guessing"
        elif MAY_BE_A_BATCH in row["sentence"]:
            doubt = "that may come from recognising a batch or site"
        elif row["difference_low"] > 0:
            doubt = "among several comparisons, that could be luck"
        gain = f"With {subject} rises by {row['difference']:.2f}."
        detail = {
            YES: gain,
            CONFOUNDED: f"{gain} {_OF_A_BATCH}",
            NO: f"With {subject} rises by less than {margin:g}, if at all.",
            INCONCLUSIVE: f"With {subject} changes by {row['difference_low']:+z.2f} "
            f"to {row['difference_high']:+z.2f}; {doubt}."
            if pd.notna(row["difference"])
            else _UNTESTED,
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
        detail = "No model used it, which does not show that none could."
        return _headline(question, INCONCLUSIVE, detail, "graph")
    if table["verdict"].isin(_NO_GAIN).all():
        detail = f"A graph raises no model's score by as much as {margin:g}."
        return _headline(question, NO, detail, "graph")
    open_ones = table[~table["verdict"].isin(_NO_GAIN)]
    most, untested = open_ones["upper_bound"].max(), open_ones[open_ones["patients_needed"].isna()]
    # A bound under the margin is inconclusive only where the model is at chance.
    if len(untested) or most < margin:
        reason = (untested if len(untested) else open_ones)["reason"].iloc[0]
        return _headline(question, INCONCLUSIVE, f"No gain was shown, since {reason}.", "graph")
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
    if BATCH_CAVEAT in row["reason"]:
        detail += f" But {BATCH_CAVEAT}."
    answer = f"Use {arm_name(row['model'], row['graph'])}."
    return Headline(question, "recommendation", answer, detail, "model")


def _of_a_batch(line: Headline) -> Headline:
    return _headline(line.question, CONFOUNDED, f"{line.detail} {_OF_A_BATCH}", line.part)


def _headline(question: str, answer: str, detail: str, part: str) -> Headline:
    return Headline(question, answer, _OPENINGS[answer], detail, part)
