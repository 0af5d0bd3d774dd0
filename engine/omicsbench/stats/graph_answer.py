"""Is a graph model the best? Only those that found the planted effect can say no."""

from collections.abc import Sequence
from dataclasses import replace

from omicsbench.core.contrasts import Contrast
from omicsbench.core.estimate import Estimate
from omicsbench.core.plantings import EFFECTS, WHOLE
from omicsbench.core.reasons import Reason
from omicsbench.results.answers import Answer
from omicsbench.stats.judge import Evidence, judge

_NO_SIGN_OF_A_GAIN = (Reason.UNDER_MARGIN, Reason.WITHIN_NOISE, Reason.NOT_USED)


def judge_graph(contrasts: Sequence[Contrast], evidence: Evidence) -> Answer:
    (by_all,) = judge(contrasts, evidence)
    if by_all.reason == Reason.AHEAD and not by_all.over_controls:
        return replace(by_all, reason=Reason.NO_SHUFFLE)
    if by_all.reason not in _NO_SIGN_OF_A_GAIN:
        return by_all

    def finders(effect: str) -> list[Contrast]:
        found = evidence.found
        return [contrast for contrast in contrasts if found.get(contrast.arm, {}).get(effect)]

    def graphs_without_finder(effect: str) -> list[str]:
        graphs = dict.fromkeys(contrast.arm.graph for contrast in contrasts)
        with_finder = {contrast.arm.graph for contrast in finders(effect)}
        return [graph for graph in graphs if graph not in with_finder]

    if unvouched := graphs_without_finder(WHOLE):
        of_those = [contrast.arm for contrast in contrasts if contrast.arm.graph in unvouched]
        if all(WHOLE in evidence.found.get(arm, {}) for arm in of_those):
            return replace(by_all, reason=Reason.MISSED_PLANTED, advice=None, unvouched=unvouched)
        is_no = by_all.reason == Reason.UNDER_MARGIN
        return replace(by_all, reason=Reason.NO_POSITIVE_CONTROL) if is_no else by_all
    if not all(evidence.arms.by_key[contrast.arm].complete for contrast in contrasts):
        return by_all  # the others may yet say yes

    (by_finders,) = judge(finders(WHOLE), evidence)
    found = {effect: not graphs_without_finder(effect) for effect in EFFECTS}
    if by_finders.reason == Reason.NOT_USED:
        # Its difference from the rival is one between two graph-free models.
        return replace(by_finders, reason=Reason.NOTHING_TO_TAKE, gain=Estimate(), found=found)
    if by_finders.reason == Reason.UNDER_MARGIN:
        return replace(by_finders, found=found)
    return by_all
