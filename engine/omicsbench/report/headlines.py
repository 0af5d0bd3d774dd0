"""Each of a cohort's questions, answered in one line that needs no glossary."""

from typing import NamedTuple

import pandas as pd

from omicsbench.core.arms import arm_name
from omicsbench.core.contrasts import GRAPH, SIGNAL, Asked
from omicsbench.core.features import CLINICAL
from omicsbench.core.priors import shuffles
from omicsbench.core.reasons import (
    CONFOUNDED,
    INCONCLUSIVE,
    NO,
    NO_GAIN,
    OF_A_BATCH,
    UNTESTED,
    YES,
    Reason,
)
from omicsbench.core.task import Task
from omicsbench.report import words
from omicsbench.report.positive_controls import finders, what_would_be_found, why_not_vouched
from omicsbench.report.sentences import listed, rows_of
from omicsbench.results.manifest import CohortFacts, Manifest, StoredStudy
from omicsbench.results.results import StoredResults
from omicsbench.results.tables import Row

_MOST_NAMED = 3  # so that a headline stays one line


class Headline(NamedTuple):
    question: str
    kind: str  # an answer, or "recommendation"
    answer: str  # in a word or two
    detail: str
    part: str  # the section that has the evidence


def headlines(results: StoredResults, cohort: str) -> list[Headline]:
    manifest = results.typed_manifest
    facts = manifest.cohorts[cohort]
    answers = {facts.asked(row["question"]): row for row in rows_of(results.answers, cohort)}
    signal = answers[Asked(SIGNAL)]
    lines = [_signal(signal, facts)]
    for asked, row in answers.items():
        if words.words_of(asked.question).section:
            lines.append(_gain(asked, row, manifest))
    if verdicts := rows_of(results.verdicts, cohort):
        lines.append(_graph(verdicts, answers.get(Asked(GRAPH)), manifest.study))
    if signal["reason_code"] == Reason.BATCH:
        # Stored verdicts are shown as they are, and may say `helps` beside a confounded signal.
        lines = [_of_a_batch(line) if line.kind == YES else line for line in lines]
    (recommended,) = rows_of(results.recommendations, cohort)
    may_rest_on_a_batch = any(row["reason_code"] in OF_A_BATCH for row in answers.values())
    return [*lines, _model(recommended, facts.task, may_rest_on_a_batch)]


def _signal(row: Row, facts: CohortFacts) -> Headline:
    reason = Reason(row["reason_code"])
    is_named = pd.notna(row["confounder"])
    confounder = repr(row["confounder"]) if is_named else "a batch or site"
    template = words.NOT_TESTED if reason in UNTESTED else words.SIGNAL_HEADLINES[reason]
    detail = template.format(confounder=confounder, metric=facts.task.metric)
    if reason == Reason.AHEAD and is_named:
        detail += f" But not among patients with the same {confounder}: a batch, or biology."
    if facts.leak:
        detail += f" The scores may be too good, since {facts.leak}."
    return _headline(words.words_of(SIGNAL).title, reason.answer, detail, "model")


def _gain(asked: Asked, row: Row, manifest: Manifest) -> Headline:
    reason = Reason(row["reason_code"])
    question = words.words_of(asked.question)
    title = question.title.format(title=manifest.title(asked), subject=asked.subject)
    template = words.NOT_TESTED if reason in UNTESTED else words.GAIN_HEADLINES[reason]
    if reason == Reason.AHEAD and row["difference"] < manifest.study.margin:
        template = words.SMALL_GAIN_HEADLINE
    detail = template.format(change=question.change, margin=manifest.study.margin, **row)
    return _headline(title, reason.answer, detail, question.section)


def _graph(verdicts: list[Row], against_others: Row | None, study: StoredStudy) -> Headline:
    helped = [row for row in verdicts if row["reason_code"] == Reason.AHEAD]
    # A model that missed the planted effect counts only where it shows a sign of a gain.
    counted = finders(verdicts) + [row for row in verdicts if row["difference_low"] > 0]
    undecided = [row for row in counted if row["reason_code"] not in NO_GAIN]
    if helped:
        answer = YES
        detail = _where_it_helps(helped, against_others, study)
    elif all(row["reason_code"] in UNTESTED - NO_GAIN for row in verdicts):
        answer = INCONCLUSIVE
        detail = _what_is_open(verdicts, study.margin)
    elif obstacle := why_not_vouched(verdicts):
        answer = INCONCLUSIVE
        detail = f"No gain was shown, but {obstacle}."
    elif undecided:
        answer = INCONCLUSIVE
        detail = _what_is_open(undecided, study.margin)
    else:
        answer = NO
        models = listed(dict.fromkeys(row["model"] for row in finders(verdicts)), "or")
        detail = f"A graph does not raise the score of {models} by as much as {study.margin:g}. "
        detail += what_would_be_found(verdicts)
    return _headline("Does the gene graph help?", answer, detail, "graph")


def _where_it_helps(helped: list[Row], against_others: Row | None, study: StoredStudy) -> str:
    names = [arm_name(row["model"], row["graph"]) for row in helped]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    rivals = "none, and than a shuffled one," if shuffles(study.controls) else "none"
    detail = f"The real graph does better than {rivals} for {listed(names)}."
    if against_others and against_others["reason_code"] != Reason.AHEAD:
        detail += " Still, no graph model was shown to beat the best one without a graph."
    return detail


def _what_is_open(undecided: list[Row], margin: float) -> str:
    without_bound = [row for row in undecided if pd.isna(row["patients_needed"])]
    if without_bound:
        return f"No gain was shown, since {without_bound[0]['reason']}."
    most = max(row["upper_bound"] for row in undecided)
    if most < margin:  # which is inconclusive only where the model is at chance
        return f"No gain was shown, since {undecided[0]['reason']}."
    return f"No clear gain was found, but one of up to {most:z.2f} in score may have been missed."


def _model(row: Row, task: Task, may_rest_on_a_batch: bool) -> Headline:
    question = "Which model?"
    if pd.isna(row["model"]):
        return Headline(question, INCONCLUSIVE, "None,", f"since {row['reason']}.", "model")
    metric = task.metric
    detail = (
        f"On new patients like these it should score about {row[metric.name]:.2f} "
        f"({metric.label}), where guessing scores {task.chance:.2f} and the best possible is 1."
    )
    if may_rest_on_a_batch and row["model"] != CLINICAL:
        detail += f" But {words.BATCH_CAVEAT}."
    answer = f"Use {arm_name(row['model'], row['graph'])}."
    return Headline(question, "recommendation", answer, detail, "model")


def _of_a_batch(line: Headline) -> Headline:
    return _headline(line.question, CONFOUNDED, f"{line.detail} {words.OF_A_BATCH}", line.part)


def _headline(question: str, answer: str, detail: str, part: str) -> Headline:
    return Headline(question, answer, words.OPENINGS[answer], detail, part)
