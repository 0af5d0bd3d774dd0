"""Which model to use: the best of the simple ones, unless another has earned its place."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from omicsbench.core.arms import ArmKey, Variant
from omicsbench.core.contrasts import GRAPH, SIGNAL
from omicsbench.core.estimate import ALPHA, Estimate, Interval, holm
from omicsbench.core.features import CLINICAL
from omicsbench.core.metrics import Metric
from omicsbench.core.priors import PRIORS
from omicsbench.core.reasons import CONFOUNDED, NO, YES, Reason
from omicsbench.results.answers import Answer, Recommendation
from omicsbench.stats.arms import Arms

Families = Mapping[str, str]  # by model
Leads = Mapping[ArmKey, float]  # by how much each arm must be ahead of the best simple one

_CLASSICAL = "classical"
_SIMPLEST_FIRST = (CLINICAL, _CLASSICAL, "neural", *PRIORS)
_RESAMPLES = 1000  # which leaves the optimism about a thirtieth of a resample's noise
_TIE = 1e-12  # a lead under this is rounding


class Contest(NamedTuple):
    simple: list[ArmKey]  # which need only the highest score
    leader: ArmKey  # the one of those that has it
    rivals: dict[ArmKey, Estimate]  # every other arm's difference from it
    better: list[ArmKey]  # the rivals that have earned their place

    @property
    def leads(self) -> Leads:
        """How far each rival must be ahead for Holm's first test to prefer it."""
        widening = norm.isf(ALPHA / 2 / max(len(self.rivals), 1)) / norm.isf(ALPHA / 2)
        intervals = {key: lead.interval for key, lead in self.rivals.items()}
        return {key: widening * (ends.high - ends.low) / 2 for key, ends in intervals.items()}


def recommend(
    arms: Arms, families: Families, answers: Sequence[Answer], unused: Container[ArmKey] = ()
) -> Recommendation:
    """Validation scores cannot rank families, because a neural one is a maximum over epochs.

    The arms in `unused` took nothing from their graphs.
    """
    by_question = {answer.asked.question: answer for answer in answers}
    signal = by_question[SIGNAL].reason
    candidates = arms.real()
    if not candidates:
        return Recommendation(Reason.UNFINISHED)
    if arms.design.untestable:
        return Recommendation(Reason.TOO_FEW_PATIENTS)
    if signal == Reason.BATCH:
        return Recommendation(Reason.BATCH)

    above_chance = [key for key in candidates if arms.above_chance(key)]
    baseline = ArmKey(CLINICAL)
    omics_add = by_question[CLINICAL].reason.answer if CLINICAL in by_question else None
    are_idle = omics_add in (NO, CONFOUNDED) or (signal.answer == NO and omics_add != YES)
    if are_idle and baseline in above_chance:
        recommendation = Recommendation(Reason.NOTHING_TO_ADD, baseline, baseline, CLINICAL, 0)
        return _with_scores(recommendation, baseline, arms, _contest(arms, families, candidates))
    if omics_add == YES:
        candidates.remove(baseline)

    contest = _contest(arms, families, candidates, _best_graph_model(by_question.get(GRAPH)))
    leader = contest.leader
    family = families[leader.model]
    omics_predict = signal in (Reason.AHEAD, Reason.MAY_BE_BATCH)
    # Omics and clinical variables may predict together what neither does alone.
    if not (omics_predict or omics_add == YES or baseline in above_chance):
        reason = Reason.RANKS_WELL if signal == Reason.RANKS_WELL else Reason.AT_CHANCE
        family = CLINICAL if baseline in candidates else family
        return Recommendation(reason, simplest=leader, simplest_family=family)

    qualified = [key for key in above_chance if key in candidates]
    if chosen := arms.best(key for key in contest.better if key in qualified):
        reason = Reason.AHEAD
    elif leader in qualified:
        chosen = leader
        reason = Reason.SIMPLEST if len(arms.real()) > 1 else Reason.ONLY_MODEL
    else:
        chosen = arms.best(key for key in qualified if key not in unused) or qualified[0]
        reason = Reason.SIMPLEST_AT_CHANCE
        contest = contest._replace(simple=candidates, rivals={})  # any lead was enough
    lead = arms.difference(chosen, leader).value
    return _with_scores(Recommendation(reason, chosen, leader, family, lead), chosen, arms, contest)


def _best_graph_model(answer: Answer | None) -> list[ArmKey]:
    """The one that has earned its place in the answer on graphs, also with clinical variables."""
    if answer is None or answer.reason != Reason.AHEAD or answer.arm is None:
        return []
    joint = Variant(answer.arm.model, with_clinical=True)
    return [answer.arm, answer.arm._replace(model=joint.name)]


def _contest(
    arms: Arms, families: Families, keys: list[ArmKey], earned: Container[ArmKey] = ()
) -> Contest:
    """The baseline and the classical models are simple or, without any, the next family."""
    simplest = min((families[key.model] for key in keys), key=_SIMPLEST_FIRST.index)
    simple = [key for key in keys if families[key.model] in (simplest, _CLASSICAL)]
    leader = arms.best(simple)
    assert leader is not None
    rivals = {key: arms.difference(key, leader) for key in keys if key not in simple}
    p_holm = dict(zip(rivals, holm([lead.p for lead in rivals.values()]), strict=True))
    ahead = [key for key, lead in rivals.items() if lead.value > 0]
    better = [key for key in ahead if p_holm[key] < ALPHA or key in earned]
    return Contest(simple, leader, rivals, better)


def _with_scores(
    recommendation: Recommendation, chosen: ArmKey, arms: Arms, contest: Contest
) -> Recommendation:
    metrics = {metric.name: metric for metric in (*arms.task.usual_metrics, arms.task.metric)}
    scores = {}
    optimism = {}
    for name, metric in metrics.items():
        optimism[name] = _optimism(arms, contest, chosen, metric)
        score = arms.design.estimate(arms.design.scores(arms.by_key[chosen].chosen, metric))
        scores[name] = Interval(*(number - optimism[name] for number in score.interval))
    return replace(recommendation, scores=scores, optimism=optimism[arms.task.metric.name])


def _optimism(arms: Arms, contest: Contest, chosen: ArmKey, metric: Metric) -> float:
    """How much of the chosen arm's `metric` is the luck that got it chosen.

    Patients are resampled, the choice is made again in-bag, and both choices are scored on the
    patients out of the bag (after Tsamardinos, Greasidou and Borboudakis 2018). A resample's score
    follows from its patients' influence.
    """
    keys = [*contest.simple, *contest.rivals]
    design = arms.design
    patients = design.patients

    def resampled(weights: np.ndarray, scores: list[np.ndarray]) -> np.ndarray:
        """[resamples, arms]"""
        influences = np.transpose([design.influence(score) for score in scores])
        return np.array(scores)[:, 0] + weights @ influences

    rng = np.random.default_rng(0)
    times_drawn = rng.multinomial(patients, [1 / patients] * patients, _RESAMPLES)
    is_left = times_drawn == 0
    weights_left = is_left / np.maximum(is_left.mean(axis=1, keepdims=True), 1 / patients)
    in_bag = resampled(times_drawn, [arms.by_key[key].scores for key in keys])
    scores = [design.scores(arms.by_key[key].chosen, metric) for key in keys]
    out_of_bag = resampled(weights_left, scores)

    leads = contest.leads
    needed = np.array([leads[key] + _TIE if key in leads else -np.inf for key in keys])
    best_simple = in_bag[:, : len(contest.simple)].max(axis=1, keepdims=True)
    winners = np.where(in_bag - best_simple > needed, in_bag, -np.inf).argmax(axis=1)
    lost = out_of_bag[:, keys.index(chosen)] - out_of_bag[np.arange(_RESAMPLES), winners]
    return max(float(lost.mean()), 0.0)
