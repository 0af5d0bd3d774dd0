"""The rows of the tables of answers: each with its codes, its numbers and its words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from omicsbench.core.contrasts import SIGNAL
from omicsbench.core.estimate import Estimate
from omicsbench.core.metrics import Metric
from omicsbench.core.reasons import NO, OF_A_BATCH, UNTESTED, YES, Reason
from omicsbench.report.phrasing import Phrased, Phrasing, verdict_reason
from omicsbench.results.answers import (
    Answer,
    CohortAnswers,
    Found,
    PooledVerdict,
    PositiveControl,
    Verdict,
)
from omicsbench.results.manifest import Manifest
from omicsbench.results.tables import Row

_YES_OR_NO: dict[bool | None, str] = {True: YES, False: NO}


def answer_rows(
    manifest: Manifest, cohorts: Mapping[str, CohortAnswers], pooled: Iterable[PooledVerdict]
) -> dict[str, list[Row]]:
    """By their table's name."""
    margin = manifest.study.margin
    rows: dict[str, list[Row]] = defaultdict(list)
    for name, cohort in cohorts.items():
        facts = manifest.cohorts[name]
        phrasing = Phrasing(facts.task, margin, cohort.minimum, facts.leak)
        where = {"cohort": name}
        for answer in cohort.answers:
            phrased = phrasing.answer(answer, manifest.title(answer.asked))
            rows["answers"].append(where | _answer_row(answer, phrased, facts.task.metric))
        for verdict in cohort.verdicts:
            rows["verdicts"].append(where | _verdict_row(verdict, phrasing))
        for control in cohort.positive_controls:
            rows["positive_controls"].append(where | _control_row(control, facts.task.metric))
        rows["recommendations"].append(where | _recommendation_row(cohort, phrasing))
    rows["pooled"] = [_pooled_row(verdict, margin) for verdict in pooled]
    return rows


def _answer_row(answer: Answer, phrased: Phrased, metric: Metric) -> Row:
    row: Row = {
        "question": answer.asked.id,
        "answer": answer.reason.answer,
        "reason_code": answer.reason.value,
        "conclusion": phrased.conclusion,
        "sentence": f"{phrased.conclusion} {phrased.evidence}",
    }
    if answer.arm is None or answer.reason in UNTESTED:
        return row
    row |= answer.arm.named() | _difference(answer.gain, metric)
    row["p"] = answer.p_holm
    if answer.rival is None:  # then it is the score that has a possible range
        _, low, high = answer.score.interval.within(*metric.bounds)
        row["difference_low"] = low - answer.rival_score
        row["difference_high"] = high - answer.rival_score
    if answer.asked.question == SIGNAL:
        row["confounder"] = _confounder(answer)
    return row


def _confounder(signal: Answer) -> str | None:
    if signal.batch and signal.reason in OF_A_BATCH:
        return signal.batch.column
    return signal.other_columns[0].column if signal.other_columns else None


def _verdict_row(verdict: Verdict, phrasing: Phrasing) -> Row:
    answer = verdict.answer
    metric = phrasing.task.metric
    row: Row = verdict.arm.named() | {"metric": metric.name}
    row |= _reason(answer.reason, phrasing.verdict(answer))
    row |= {metric.name: answer.score.value} | verdict.scope._asdict() | _found(answer.found)
    row |= _difference(answer.gain, metric)
    for control, gain in answer.over_controls.items():
        row |= _versus(control, gain, metric)
        row[f"edges_left_{control}"] = verdict.edges_left[control]
    if answer.reason not in UNTESTED:
        row["upper_bound"] = _upper_bound(answer.gain, metric)
        row["smallest_detectable"] = answer.gain.smallest_detectable
    if verdict.speaks_of_its_graph:
        row["p_holm"] = answer.p_holm
    if answer.advice:
        row |= answer.advice._asdict()
    if baseline := verdict.baseline:
        row["baseline"] = baseline.model
        row[f"baseline_{metric.name}"] = baseline.score
        row |= _versus("baseline", baseline.gain, metric)
    return row


def _control_row(control: PositiveControl, metric: Metric) -> Row:
    answer = control.answer
    row: Row = control.arm.named() | _difference(answer.gain, metric)
    return row | {
        "effect": control.effect,
        "strength": control.strength,
        "found": _YES_OR_NO.get(control.is_found),
        "carrier_auroc": control.carrier_auroc,
        "reason_code": answer.reason.value,
        "score": answer.score.value,
        "p": answer.gain.p,
        "error": control.error,
    }


def _found(found: Found) -> dict[str, str]:
    return {f"found_{effect}": _YES_OR_NO[is_found] for effect, is_found in found.items()}


def _recommendation_row(cohort: CohortAnswers, phrasing: Phrasing) -> Row:
    recommendation = cohort.recommendation
    row: Row = {
        "reason": phrasing.recommendation(recommendation, cohort.answers),
        "reason_code": recommendation.reason.value,
        "optimism": recommendation.optimism,
    }
    if recommendation.arm:
        row |= recommendation.arm.named()
    for name, score in recommendation.scores.items():
        row |= score.columns(name, *phrasing.task.metric_named(name).bounds)
    return row


def _pooled_row(verdict: PooledVerdict, margin: float) -> Row:
    metric = verdict.metric
    row: Row = verdict.arm.named() | {"metric": metric.name}
    row |= {"mean_rank": verdict.mean_rank, "cohorts": verdict.cohorts}
    answer = verdict.answer
    if answer is None:
        return row
    row |= _reason(answer.reason, verdict_reason(answer, margin=margin))
    row |= _difference(answer.gain, metric) | verdict.heterogeneity._asdict() | _found(answer.found)
    row["p"] = answer.gain.p
    row["p_holm"] = answer.p_holm
    row["upper_bound"] = _upper_bound(answer.gain, metric)
    for control, gain in answer.over_controls.items():
        row |= _versus(control, gain, metric)
    return row


def _reason(reason: Reason, in_words: str) -> dict[str, str]:
    return {"verdict": reason.verdict, "reason": in_words, "reason_code": reason.value}


def _difference(gain: Estimate, metric: Metric) -> dict[str, float]:
    return gain.interval.columns("difference", *metric.difference_bounds)


def _versus(rival: str, gain: Estimate, metric: Metric) -> dict[str, float]:
    ends = gain.interval.columns(f"vs_{rival}", *metric.difference_bounds)
    return ends | {f"vs_{rival}_p": gain.p}


def _upper_bound(gain: Estimate, metric: Metric) -> float:
    _, largest_difference = metric.difference_bounds
    return min(gain.upper_bound, largest_difference)
