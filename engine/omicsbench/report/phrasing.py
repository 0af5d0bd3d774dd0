"""Puts a typed answer, verdict or recommendation into the words of `report/words.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

from omicsbase.errors import some
from omicsbench.core.contrasts import SIGNAL
from omicsbench.core.estimate import Estimate
from omicsbench.core.features import CLINICAL
from omicsbench.core.plantings import EFFECTS, WHOLE
from omicsbench.core.reasons import NO, NO_GAIN, OF_A_BATCH, UNTESTED, YES, Reason
from omicsbench.core.task import Task
from omicsbench.report import words
from omicsbench.results.answers import Advice, Answer, Found, Minimum, Recommendation, WithinBatches

SMALLEST_P = 0.001  # that three decimals can show
NEARLY_CERTAIN = 0.99  # the most that an interval starts at, since rounding must not make it 1


class Phrased(NamedTuple):
    conclusion: str
    evidence: str


@dataclass(frozen=True, eq=False)
class Phrasing:
    """For one cohort."""

    task: Task
    margin: float
    minimum: Minimum
    leak: str | None = None

    def answer(self, answer: Answer, title: str = "") -> Phrased:
        """`title` is that of a question from outside."""
        question = words.words_of(answer.asked.question)
        fields = self._fields() | {"title": title, "subject": answer.asked.subject}
        fields["adjusted_for"] = question.adjusted_for
        if answer.reason in UNTESTED:
            conclusion = question.not_tested.format(**fields)
            evidence = [f"{words.WHY_NOT_TESTED[answer.reason].format(**fields)}."]
        else:
            fields |= self._fields_of(answer)
            conclusion = _conclusion(answer, question).format(**fields)
            figures = words.OTHER_EVIDENCE.get(answer.reason, question.evidence)
            evidence = [figures.format(**fields), *self._remarks(answer, fields)]
        if self.leak and answer.asked.question == SIGNAL:
            evidence.append(
                f"The scores may be too good: in these files, {self.leak}. The cohort is left out "
                "of pooled results."
            )
        return Phrased(f"{conclusion}:", " ".join(evidence))

    def verdict(self, answer: Answer) -> str:
        return verdict_reason(answer, **self._fields())

    def recommendation(self, recommendation: Recommendation, answers: Sequence[Answer]) -> str:
        family = recommendation.simplest_family
        has_clinical = family == CLINICAL
        reason = words.RECOMMENDATION_REASONS[recommendation.reason].format(
            nothing_is="neither omics nor clinical variables are"
            if has_clinical
            else "no model is",
            simplest=recommendation.simplest.model if recommendation.simplest else "",
            role=words.ROLES.get(family, f"the best {family} model"),
            lead=recommendation.lead,
            **self._fields(),
        )
        takes_omics = recommendation.arm and recommendation.arm.model != CLINICAL
        if takes_omics and any(answer.reason in OF_A_BATCH for answer in answers):
            return f"{reason}; but {words.BATCH_CAVEAT}"
        return reason

    def _fields(self) -> dict[str, object]:
        return {
            "metric": self.task.metric,
            "concordance": self.task.concordance,
            "counted_as": self.task.metric.counted_as,
            "margin": self.margin,
            "minimum": self.minimum,
        }

    def _fields_of(self, answer: Answer) -> dict[str, object]:
        assert answer.arm is not None
        metric = self.task.metric
        score, low, high = answer.score.interval.within(*metric.bounds)
        score_ends = f"{min(low, NEARLY_CERTAIN):.2f} to {high:.2f}"
        gain, low, high = answer.gain.interval.within(*metric.difference_bounds)
        gain_ends = f"{low:+z.2f} to {high:+z.2f}"
        allowance = f", allowing for the {answer.arms_tried} models that were tried"
        fields: dict[str, object] = {
            "arm": answer.arm.name,
            "score": f"{score:.2f} {metric.label} (95% interval {score_ends})",
            "rival": answer.rival.name if answer.rival else "chance",
            "rival_score": answer.rival_score,
            "gain": f"{gain:+z.2f} {metric.label} (95% interval {gain_ends})",
            "allowance": allowance if answer.arms_tried > 1 else "",
            "unvouched": " or ".join(answer.unvouched),
        }
        if answer.batch:
            fields["column"] = answer.batch.column
        if ranking := answer.ranking:
            value, low, high = ranking.concordance.within(0, 1)
            label = self.task.concordance.label
            fields["ranker"] = ranking.arm.name
            fields["ranking"] = f"{label} {value:.2f}, {low:.2f} to {high:.2f}"
            fields["most_concordance"] = ranking.upper_bound
        return fields

    def _remarks(self, answer: Answer, fields: dict[str, object]) -> list[str]:
        remarks = []
        gainer = words.words_of(answer.asked.question).gainer
        if answer.reason in words.DOUBTS:
            remarks.append(words.DOUBTS[answer.reason].format(**fields))
        elif answer.advice and gainer:
            remarks.append(advice_sentence(answer.advice, gainer))
        if answer.reason == Reason.AHEAD and answer.remainder:
            p = f"< {SMALLEST_P}" if answer.p_holm < SMALLEST_P else f"= {answer.p_holm:.3f}"
            remarks.append(words.REMAINDER.format(p=p, **fields))
            if answer.gain.value < self.margin:
                remarks.append(words.SMALL.format(**fields))
        if answer.remainder and 0 < answer.remainder.patients < answer.remainder.of_patients:
            remarks.append(words.COMPLETE_CASES.format(patients=answer.remainder.patients))
        if answer.found:
            remarks.append(f"The study {_would_have_found(answer.found)}.")
        label = self.task.concordance.label
        if answer.batch and answer.batch.is_gain:
            remarks.append(_gain_within_batches(answer.batch, label))
        elif answer.batch:
            remarks.append(_score_within_batches(answer.batch, label))
        if answer.other_columns:
            remarks.append(_within_other_columns(answer.other_columns, label))
        return remarks


def verdict_reason(answer: Answer, **fields: object) -> str:
    """`fields` has the `margin` and, for a single cohort, what a test needs."""
    unbeaten = [control for control, gain in answer.over_controls.items() if not gain.is_positive]
    reason = words.VERDICT_REASONS[answer.reason].format(
        controls=", ".join(answer.over_controls),
        unbeaten=", ".join(unbeaten),
        column=answer.batch.column if answer.batch else "",
        **fields,
    )
    if answer.reason == Reason.AHEAD:
        return reason
    if WHOLE not in answer.found:
        return f"{reason}; {words.MODEL_UNCHECKED}" if answer.reason in NO_GAIN else reason
    if answer.reason in UNTESTED - NO_GAIN:
        return reason
    if answer.found[WHOLE]:
        return f"{reason}; it {_would_have_found(answer.found)}"
    return f"{reason}; {words.MODEL_MISSED}"


def _would_have_found(found: Found) -> str:
    return words.WOULD_HAVE_FOUND[tuple(found.get(effect, False) for effect in EFFECTS)]


def advice_sentence(advice: Advice, gainer: str) -> str:
    repeats = "would" if advice.more_repeats_help else "would hardly"
    return (
        f"{gainer} adds at most {advice.upper_bound:z.2f}. More repeats {repeats} narrow that, "
        f"and about {advice.patients_needed:,.0f} patients would settle it."
    )


def _conclusion(answer: Answer, question: words.QuestionWords) -> str:
    reason = answer.reason
    if reason in words.PREFACES:
        return f"{words.PREFACES[reason]} {question.yes}"
    if answer.asked.question == SIGNAL and reason in words.SIGNAL_OVERRULED:
        return words.SIGNAL_OVERRULED[reason]
    return {YES: question.yes, NO: question.no}.get(reason.answer, question.not_shown)


def _concordance(estimate: Estimate) -> str:
    value, low, high = estimate.interval.within(0, 1)
    return f"{value:.2f} ({low:.2f} to {high:.2f})"


def _score_within_batches(check: WithinBatches, label: str) -> str:
    if not check.exceptions:
        return f"Each {check.column!r} has a single outcome, so it decides the label outright."
    if isnan(check.within.value):
        return f"No test part has a pair to compare within one {check.column!r}."
    scores = (
        f"The label goes with {check.column!r}. Within its levels the {label} is "
        f"{_concordance(check.within)}, against {check.overall:.2f} overall"
    )
    if check.vanishes and check.does_as_well:
        return f"{scores}, and it alone ranks the patients as well."
    if check.doubt == Reason.MAY_BE_BATCH:
        return f"{scores}; too few pairs share a level, so signal and batch cannot be told apart."
    return f"{scores}."


def _gain_within_batches(check: WithinBatches, label: str) -> str:
    gains = "too few pairs share a level to tell"
    if check.exceptions and not isnan(check.within.value):
        value, low, high = check.within.interval.within(-1, 1)
        gains = (
            f"within its levels the {label} changes by {value:+z.2f} "
            f"({low:+z.2f} to {high:+z.2f}), against {check.overall:+z.2f} overall"
        )
    if not check.has_remainder:
        gains += "; adjusted for it, the score no longer clearly goes with the outcome"
    if check.doubt:
        return f"But the gain may be that of {check.column!r}, which goes with the label: {gains}."
    return f"The label goes with {check.column!r}: {gains}."


def _within_other_columns(checks: Sequence[WithinBatches], label: str) -> str:
    first, *others = checks
    sentence = (
        f"But it vanishes within the levels of {first.column!r}, which may be a batch or biology. "
        f"There the {label} is {_concordance(first.within)}, against {first.overall:.2f} overall."
    )
    if others:
        names = some([check.column for check in others], len(others))
        sentence += f" It also vanishes within those of {names}."
    return sentence
