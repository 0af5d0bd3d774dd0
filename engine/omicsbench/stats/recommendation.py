"""Which model to use: the best of the simplest family, unless another beats it."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from omicsbench.core.arms import ArmKey
from omicsbench.core.estimate import ALPHA, Estimate, Interval, holm
from omicsbench.core.features import CLINICAL
from omicsbench.core.metrics import Metric
from omicsbench.core.priors import PRIORS
from omicsbench.core.reasons import Reason
from omicsbench.results.answers import Recommendation
from omicsbench.stats.arms import Arms

Families = Mapping[str, str]  # by model
Leads = dict[ArmKey, float]  # by how much each arm must be ahead of the best of a simpler family

_SIMPLEST_FIRST = (CLINICAL, "classical", "neural", *PRIORS)
_RESAMPLES = 1000  # which leaves the optimism about a thirtieth of a resample's noise
_TIE = 1e-12  # a lead under this is rounding


class Contest(NamedTuple):
    simplest: ArmKey  # the best arm of the simplest family
    rivals: dict[ArmKey, Estimate]  # every other arm's difference from it
    better: list[ArmKey]  # the rivals that clearly beat it

    @property
    def leads(self) -> Leads:
        """How far each rival must be ahead for Holm's first test to prefer it."""
        widening = norm.isf(ALPHA / 2 / max(len(self.rivals), 1)) / norm.isf(ALPHA / 2)
        intervals = {key: lead.interval for key, lead in self.rivals.items()}
        return {key: widening * (ends.high - ends.low) / 2 for key, ends in intervals.items()}


def recommend(
    arms: Arms, families: Families, signal: Reason, unused: Container[ArmKey] = ()
) -> Recommendation:
    """Validation scores cannot rank families, because a neural one is a maximum over epochs.

    `signal` is the reason of that answer. The arms in `unused` took nothing from their graphs.
    """
    candidates = arms.real()
    if not candidates:
        return Recommendation(Reason.UNFINISHED)
    if arms.design.untestable:
        return Recommendation(Reason.TOO_FEW_PATIENTS)
    if signal == Reason.BATCH:
        return Recommendation(Reason.BATCH)

    contest = _contest(arms, families, candidates)
    simplest = contest.simplest
    family = families[simplest.model]
    above_chance = [key for key in candidates if arms.above_chance(key)]
    omics_predict = signal in (Reason.AHEAD, Reason.MAY_BE_BATCH)
    # Omics and clinical variables may predict together what neither does alone.
    clinical_predict = family == CLINICAL and {simplest, *contest.better} & {*above_chance}
    if not (omics_predict or clinical_predict):
        reason = Reason.RANKS_WELL if signal == Reason.RANKS_WELL else Reason.AT_CHANCE
        return Recommendation(reason, simplest=simplest, simplest_family=family)

    rounds = [contest.leads]
    with_omics = [key for key in contest.rivals if families[key.model] != CLINICAL]
    if family == CLINICAL and with_omics:
        rounds.append(_contest(arms, families, with_omics).leads)

    def choose(keys: list[ArmKey]) -> ArmKey | None:
        # That omics beat the clinical variables is no reason to prefer a network to a ridge.
        if family == CLINICAL and keys:
            second = _contest(arms, families, keys)
            return arms.best(second.better) or second.simplest
        return arms.best(keys)

    if chosen := choose([key for key in contest.better if key in above_chance]):
        reason = Reason.AHEAD
    elif simplest in above_chance:
        chosen = simplest
        reason = Reason.SIMPLEST if contest.rivals else Reason.ONLY_MODEL
    else:
        chosen = choose([key for key in above_chance if key not in unused]) or above_chance[0]
        reason = Reason.SIMPLEST_AT_CHANCE
        rounds[0] = {}  # any lead over it was enough
    lead = contest.rivals[chosen].value if chosen != simplest else 0
    recommendation = Recommendation(reason, chosen, simplest, family, lead)
    return _with_scores(recommendation, chosen, arms, families, rounds)


def _contest(arms: Arms, families: Families, keys: list[ArmKey]) -> Contest:
    family = min((families[key.model] for key in keys), key=_SIMPLEST_FIRST.index)
    simplest = arms.best(key for key in keys if families[key.model] == family)
    assert simplest is not None
    rivals = {key: arms.difference(key, simplest) for key in keys if key != simplest}
    p_holm = dict(zip(rivals, holm([lead.p for lead in rivals.values()]), strict=True))
    better = [key for key, lead in rivals.items() if p_holm[key] < ALPHA and lead.value > 0]
    return Contest(simplest, rivals, better)


def _with_scores(
    recommendation: Recommendation,
    chosen: ArmKey,
    arms: Arms,
    families: Families,
    rounds: list[Leads],
) -> Recommendation:
    metrics = {metric.name: metric for metric in (*arms.task.usual_metrics, arms.task.metric)}
    scores = {}
    optimism = {}
    for name, metric in metrics.items():
        optimism[name] = _optimism(arms, families, rounds, chosen, metric)
        score = arms.design.estimate(arms.design.scores(arms.by_key[chosen].chosen, metric))
        scores[name] = Interval(*(number - optimism[name] for number in score.interval))
    return replace(recommendation, scores=scores, optimism=optimism[arms.task.metric.name])


def _optimism(
    arms: Arms, families: Families, rounds: list[Leads], chosen: ArmKey, metric: Metric
) -> float:
    """How much of the chosen arm's `metric` is the luck that got it chosen.

    Patients are resampled, the choice is made again in-bag, and both choices are scored on the
    patients out of the bag (after Tsamardinos, Greasidou and Borboudakis 2018). A resample's score
    follows from its patients' influence.
    """
    keys = arms.real()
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

    complexity = np.array([_SIMPLEST_FIRST.index(families[key.model]) for key in keys])
    needed = [np.array([leads.get(key, 0) + _TIE for key in keys]) for leads in rounds]
    winners = _winners(in_bag, complexity, needed)
    lost = out_of_bag[:, keys.index(chosen)] - out_of_bag[np.arange(_RESAMPLES), winners]
    return max(float(lost.mean()), 0.0)


def _winners(scores: np.ndarray, complexity: np.ndarray, rounds: list[np.ndarray]) -> np.ndarray:
    """The arm that is chosen in each row of `scores`. A round gives the lead that each arm needs.

    It leaves the rivals that beat the simplest family or, without any, that family.
    """
    is_running = np.ones(scores.shape, bool)
    for leads in rounds:
        least = np.where(is_running, complexity, np.inf).min(axis=1, keepdims=True)
        is_simplest = is_running & (complexity == least)
        to_beat = np.where(is_simplest, scores, -np.inf).max(axis=1, keepdims=True)
        beats = is_running & (scores - to_beat > leads)
        is_running = np.where(beats.any(axis=1, keepdims=True), beats, is_simplest)
    return np.where(is_running, scores, -np.inf).argmax(axis=1)
