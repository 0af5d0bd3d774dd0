"""Is there a signal? It is judged as any contrast is, and has two checks of its own."""

from collections.abc import Sequence
from dataclasses import replace

from omicsbench.core.contrasts import SIGNAL, Asked, Contrast
from omicsbench.core.metrics import ConfusionMetric
from omicsbench.core.reasons import Reason
from omicsbench.results.answers import Answer, Ranking
from omicsbench.stats.arms import Arms
from omicsbench.stats.confounding import explaining_columns
from omicsbench.stats.judge import Evidence, judge


def judge_signal(contrasts: Sequence[Contrast], evidence: Evidence) -> Answer:
    if not contrasts:  # no model takes the omics
        return Answer(Asked(SIGNAL), Reason.UNFINISHED)
    (answer,) = judge(contrasts, evidence)
    if answer.reason == Reason.UNDER_MARGIN:
        return _unless_ranked_well(answer, contrasts, evidence)
    if answer.reason == Reason.AHEAD and answer.arm and evidence.batches is not None:
        columns = explaining_columns(evidence.arms, answer.arm, evidence.batches)
        return replace(answer, other_columns=columns)
    return answer


def _unless_ranked_well(no: Answer, contrasts: Sequence[Contrast], evidence: Evidence) -> Answer:
    """The order in which some model puts the patients may rule out "no signal".

    One extreme outcome sinks every R², and a class that is never called every F1.
    """
    arms = evidence.arms.only({contrast.arm.model for contrast in contrasts}).by_concordance()
    (by_order,) = judge(contrasts, Evidence(arms, evidence.margin))
    if by_order.reason == Reason.AHEAD:
        reason = Reason.RANKS_WELL
    elif by_order.reason != Reason.UNDER_MARGIN and _may_hide_a_signal(evidence.arms):
        reason = Reason.METRIC_MAY_HIDE
    else:
        return no
    assert by_order.arm is not None
    upper_bound = max(arms.score(key).upper_bound for key in arms.real())
    ranking = Ranking(by_order.arm, by_order.score.interval, min(upper_bound, 1))
    return replace(no, reason=reason, ranking=ranking)


def _may_hide_a_signal(arms: Arms) -> bool:
    """Whether the best use of a weak signal can score below chance.

    It does in F1 with a rare class, and in R² at a site with a mean of its own.
    """
    metric = arms.task.metric
    return isinstance(metric, ConfusionMetric) or (metric.name == "r2" and arms.design.by_size)
