"""The one comparison: differences, Holm's correction, the margin, and the check within batches."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.core.arms import NO_GRAPH, ArmKey
from omicsbench.core.contrasts import Asked, Contrast
from omicsbench.core.estimate import ALPHA, Estimate, holm
from omicsbench.core.features import CLINICAL
from omicsbench.core.reasons import INCONCLUSIVE, Reason
from omicsbench.results.answers import Answer, Found, RemainderScope
from omicsbench.stats.advice import what_would_settle
from omicsbench.stats.arms import Arms
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.confounding import worst_batch
from omicsbench.stats.remainders import Remainder, corrected, measure_remainder


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a cohort's contrasts are judged by."""

    arms: Arms
    margin: float  # a gain under it is too small to matter
    batches: pd.DataFrame | None = None  # the columns that go with the outcome
    unused: Container[ArmKey] = ()  # the arms that took nothing from their prior
    sparse: Container[ArmKey] = ()  # those whose prior says next to nothing of their genes
    is_confounded: bool = False  # whether the signal is
    found: Mapping[ArmKey, Found] = field(default_factory=dict)
    clinical: ClinicalValues | None = None


class _Measured(NamedTuple):
    """A contrast whose arms have finished."""

    contrast: Contrast
    rival: ArmKey | None  # None for chance, and if the control that counts was not run
    gain: Estimate
    over_controls: Mapping[str, Estimate]
    remainder: Remainder | None = None  # if the contrast is tested by that

    @property
    def p(self) -> float:
        if self.contrast.removal:
            return claim_p(self.gain, self.over_controls)
        return _p_of_beating([self.gain, *self.over_controls.values()])


def judge(family: Sequence[Contrast], evidence: Evidence) -> list[Answer]:
    """The answers to one question: one for each subject of its contrasts."""
    measured = {}
    by_subject: dict[Asked, list[Contrast]] = defaultdict(list)
    for contrast in family:
        by_subject[contrast.asked].append(contrast)
        if _has_finished(contrast, evidence.arms):
            measured[contrast] = _with_remainder(_measure(contrast, evidence.arms), evidence)

    p_values = {}
    for contrast in family:
        if _is_unused(contrast, evidence):
            continue
        if contrast in measured:
            p_values[contrast] = measured[contrast].p
        elif contrast.removal:  # each verdict is a claim, and so counts while it is unfinished
            p_values[contrast] = 1.0
    p_holm = dict(zip(p_values, holm([*p_values.values()]).tolist(), strict=True))
    remainders = {key: result.remainder for key, result in measured.items() if result.remainder}
    p_holm |= zip(remainders, corrected([*remainders.values()]), strict=True)

    answers = []
    for asked, contrasts in by_subject.items():
        finished = [measured[contrast] for contrast in contrasts if contrast in measured]
        answer = _answer(asked, finished, p_holm, evidence)
        if answer.reason == Reason.UNDER_MARGIN and len(finished) < len(contrasts):
            answer = Answer(asked, Reason.UNFINISHED)  # the others may yet say yes
        answers.append(answer)
    return answers


def claim_p(gain: Estimate, over_controls: Mapping[str, Estimate]) -> float:
    """The p-value of the one claim that the data lean to: that a prior hurts, or that it helps.

    `gain` is over no prior. To help, it must beat every control, so the largest p-value counts.
    """
    if np.isnan(gain.value):
        return 1.0
    p = gain.p if gain.value < 0 else _p_of_beating(over_controls.values())
    return float(np.nan_to_num(p, nan=1.0))


def _p_of_beating(leads: Iterable[Estimate]) -> float:
    return float(np.max([lead.p if lead.value > 0 else 1.0 for lead in leads]))


def decide(
    gain: Estimate, over_controls: Mapping[str, Estimate], p_holm: float, margin: float
) -> Reason:
    """What the test finds. Only against controls is a loss, or no difference, a finding."""
    if p_holm < ALPHA:
        return Reason.AHEAD if gain.value > 0 else Reason.BEHIND
    if over_controls and gain.is_equivalent(margin):
        return Reason.EQUIVALENT
    if gain.upper_bound < margin:
        return Reason.UNDER_MARGIN
    if gain.p >= ALPHA:
        return Reason.WITHIN_NOISE
    if gain.value > 0 and not all(lead.is_positive for lead in over_controls.values()):
        return Reason.SHUFFLE_NOT_BEATEN
    return Reason.LOST_TO_CORRECTION


def _has_finished(contrast: Contrast, arms: Arms) -> bool:
    arm = arms.by_key[contrast.arm]
    rivals = [arms.by_key[key] for key in contrast.rivals]
    if contrast.removal:
        # Or the arm and its controls would have chosen among different settings.
        return arm.complete and all(control.grid == arm.grid for control in rivals)
    if any(arms.by_key[key].grid != arm.grid for key in contrast.shuffles):
        return False
    return arm.complete and (not rivals or any(rival.complete for rival in rivals))


def _is_unused(contrast: Contrast, evidence: Evidence) -> bool:
    return contrast.is_about_prior and contrast.arm in evidence.unused


def _measure(contrast: Contrast, arms: Arms) -> _Measured:
    arm = contrast.arm
    if contrast.removal:
        over_controls = {key.control: arms.difference(arm, key) for key in contrast.rivals}
        if contrast.removal not in over_controls:
            return _Measured(contrast, None, Estimate(), over_controls)
        without_prior = arm._replace(control=contrast.removal)
        return _Measured(contrast, without_prior, over_controls[contrast.removal], over_controls)
    if rival := arms.best(contrast.rivals):
        over_shuffles = {key.control: arms.difference(arm, key) for key in contrast.shuffles}
        return _Measured(contrast, rival, arms.difference(arm, rival), over_shuffles)
    score = arms.score(arm)
    return _Measured(contrast, None, replace(score, value=score.value - arms.task.chance), {})


def _with_remainder(
    result: _Measured, evidence: Evidence, batches: pd.DataFrame | None = None
) -> _Measured:
    contrast = result.contrast
    if not (contrast.by_remainders and result.rival):
        return result
    clinical = evidence.clinical if result.rival == ArmKey(CLINICAL) else None
    remainder = measure_remainder(evidence.arms, contrast, clinical, batches)
    return result._replace(remainder=remainder)


def _by_remainder(
    gain: Estimate, remainder: Remainder, p_corrected: float, margin: float
) -> Reason:
    """The remainders say whether there is a gain, and the difference how large it may be."""
    if p_corrected < ALPHA:
        return Reason.AHEAD
    if gain.upper_bound < margin:
        return Reason.UNDER_MARGIN
    if not len(remainder.terms):
        return Reason.TOO_FEW_COMPLETE
    if remainder.p < ALPHA:
        return Reason.LOST_TO_CORRECTION
    return Reason.NO_REMAINDER if gain.is_positive else Reason.WITHIN_NOISE


def _answer(
    asked: Asked, finished: list[_Measured], p_holm: Mapping[Contrast, float], evidence: Evidence
) -> Answer:
    if not finished:
        return Answer(asked, Reason.UNFINISHED)
    tested = [result for result in finished if not _is_unused(result.contrast, evidence)]
    if not tested:
        # One model's idleness is a fact. That of all is no answer where no test could be made.
        is_too_few = evidence.arms.design.untestable and not finished[0].contrast.removal
        reason = Reason.TOO_FEW_PATIENTS if is_too_few else Reason.NOT_USED
        return _described(finished[0], reason, evidence.arms)
    if obstacle := _obstacle(tested[0], evidence):
        return _described(tested[0], obstacle, evidence.arms)

    def finding(result: _Measured) -> Reason:
        p = p_holm[result.contrast]
        if result.remainder:
            return _by_remainder(result.gain, result.remainder, p, evidence.margin)
        reason = decide(result.gain, result.over_controls, p, evidence.margin)
        if reason == Reason.EQUIVALENT and not result.contrast.removal:
            return Reason.UNDER_MARGIN
        return reason

    ahead = [result for result in tested if finding(result) == Reason.AHEAD]
    leading = max(
        sorted(ahead or tested, key=_place_in_a_tie), key=lambda result: result.gain.value
    )
    widest = max(tested, key=lambda result: result.gain.upper_bound)
    reason = finding(leading)
    if reason == Reason.UNDER_MARGIN and finding(widest) != reason:
        # A no must hold for every arm.
        reason = Reason.LOST_TO_CORRECTION if leading.gain.is_positive else Reason.WITHIN_NOISE
    answer = _described(leading, reason, evidence.arms)
    answer = replace(answer, p_holm=p_holm[leading.contrast], arms_tried=len(tested))
    if leading.remainder:
        scope = RemainderScope(len(leading.remainder.terms), evidence.arms.design.patients)
        answer = replace(answer, remainder=scope)

    if _is_at_chance(leading, reason, evidence.arms):
        answer = replace(answer, reason=Reason.AT_CHANCE)
    if answer.reason == Reason.AHEAD:
        return _checked_for_batches(answer, leading, evidence)
    if widest.rival and answer.reason.verdict == INCONCLUSIVE:
        advice = what_would_settle(
            evidence.arms, widest.contrast.arm, widest.rival, margin=evidence.margin
        )
        return replace(answer, advice=advice)
    return answer


def _place_in_a_tie(result: _Measured) -> tuple[bool, ArmKey]:
    """A graph-free model comes before one that equals it by taking nothing from its graph."""
    arm = result.contrast.arm
    return arm.graph != NO_GRAPH, arm


def _described(result: _Measured, reason: Reason, arms: Arms) -> Answer:
    return Answer(
        result.contrast.asked,
        reason,
        arm=result.contrast.arm,
        score=arms.score(result.contrast.arm),
        rival=result.rival,
        rival_score=arms.score(result.rival).value if result.rival else arms.task.chance,
        gain=result.gain,
        over_controls=result.over_controls,
    )


def _obstacle(result: _Measured, evidence: Evidence) -> Reason | None:
    """Why no test could settle the question, if so."""
    contrast = result.contrast
    if contrast.removal and result.rival is None:
        return Reason.NO_CONTROL
    if evidence.arms.design.untestable:
        return Reason.TOO_FEW_PATIENTS
    if contrast.removal and contrast.arm in evidence.sparse:
        return Reason.TOO_FEW_EDGES
    return None


def _is_at_chance(result: _Measured, reason: Reason, arms: Arms) -> bool:
    """Noise beats a rival that is below chance, as by its calls or at a site with another mean."""
    if result.rival is None or arms.above_chance(result.contrast.arm):
        return False
    if result.contrast.removal:
        # A model that learns nothing either way says nothing of its prior, good or bad.
        return not arms.above_chance(result.rival)
    return reason == Reason.AHEAD


def _checked_for_batches(answer: Answer, result: _Measured, evidence: Evidence) -> Answer:
    """A signal may hold within batches while all that is added to it is the batch."""
    if evidence.is_confounded:
        return replace(answer, reason=Reason.SIGNAL_CONFOUNDED)
    batch = worst_batch(evidence.arms, result.contrast.arm, evidence.batches, result.rival)
    if batch is None:
        return answer
    if adjusted := _with_remainder(result, evidence, evidence.batches).remainder:
        batch = batch._replace(has_remainder=adjusted.p < ALPHA)
    return replace(answer, reason=batch.doubt or answer.reason, batch=batch)
