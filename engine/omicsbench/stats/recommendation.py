"""Which model to use: the best of the simplest family, unless another beats it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from omicsbench.core.estimate import ALPHA, Estimate, Interval, holm
from omicsbench.core.features import CLINICAL
from omicsbench.core.metrics import Metric
from omicsbench.results.tables import Row
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.questions import CONFOUNDED, RANKS_WELL

Leads = dict[ArmKey, float]  # by how much each arm must be ahead of a simpler default

_SIMPLEST_FIRST = {
    CLINICAL: CLINICAL,
    "classical": "classical",
    "neural": "graph-free",
    "graph": "graph",
}
_RESAMPLES = 1000


class Contest(NamedTuple):
    default: ArmKey  # the best arm of the simplest family
    rivals: dict[ArmKey, Estimate]  # every other arm's difference from it
    better: list[ArmKey]  # the rivals that clearly beat it

    @property
    def leads(self) -> Leads:
        """How far each rival must be ahead of the default for Holm's first test to prefer it."""
        widening = norm.isf(ALPHA / 2 / max(len(self.rivals), 1)) / norm.isf(ALPHA / 2)
        ends = {key: one.interval for key, one in self.rivals.items()}
        return {key: widening * (one.high - one.low) / 2 for key, one in ends.items()}


def recommend(
    arms: Arms, families: dict[str, str], signal: Row, unused: Sequence[ArmKey] = ()
) -> Row:
    """Validation scores cannot rank families, because a neural one is a maximum over epochs.

    `signal` is the answer to that question. The arms in `unused` took nothing from their graphs.
    """
    if not (candidates := arms.real()):
        return {"reason": "no model finished on every split"}
    if arms.design.untestable:
        return {"reason": arms.design.untestable}
    if signal["answer"] == CONFOUNDED:
        return {"reason": "the models tell the batches apart, and not the patients within them"}
    metric = arms.task.metric
    default, rivals, better = contest = _contest(arms, families, candidates)
    family = families[default.model]
    above_chance = [key for key in candidates if arms.above_chance(key)]
    if not signal.get("p", 1) < ALPHA:
        above = "clearly above chance"
        if RANKS_WELL in signal["sentence"]:
            above += f" in {metric.label}, though a model {RANKS_WELL}"
        if family != CLINICAL:
            return {"reason": f"no model is {above}"}
        # Omics and clinical variables may predict together what neither does alone.
        if not {default, *better}.intersection(above_chance):
            return {"reason": f"neither omics nor clinical variables are {above}"}
    role = "the baseline" if family == CLINICAL else f"the best {_SIMPLEST_FIRST[family]} model"
    rounds = [contest.leads]
    if family == CLINICAL and (others := [k for k in rivals if families[k.model] != CLINICAL]):
        rounds.append(_contest(arms, families, others).leads)

    def choose(keys: list[ArmKey]) -> ArmKey | None:
        # That omics beat the clinical variables is no reason to prefer a network to a ridge.
        if family == CLINICAL and keys:
            again = _contest(arms, families, keys)
            return arms.best(again.better) or again.default
        return arms.best(keys)

    if chosen := choose([key for key in better if key in above_chance]):
        reason = f"it beats {default.model}, {role}, by {rivals[chosen].value:.2f} {metric.label}"
    elif default in above_chance:
        chosen, reason = default, f"it is {role}, and no other model clearly beats it"
        reason = reason if rivals else "it is the only model that finished on every split"
    else:
        chosen = choose([k for k in above_chance if k not in unused]) or above_chance[0]
        reason = f"it is clearly above chance, and {role}, {default.model}, is not"
        rounds[0] = {}

    row: Row = {**chosen.named(), "reason": reason}
    for shown in (metric, *(one for one in arms.task.usual_metrics if one.name != metric.name)):
        optimism = _optimism(arms, families, rounds, chosen, shown)
        score = arms.design.estimate(arms.design.scores(arms.by_key[chosen].chosen, shown))
        corrected = Interval(*(number - optimism for number in score.interval))
        row = corrected.columns(shown.name, *shown.bounds) | {"optimism": optimism} | row
    return row


def _contest(arms: Arms, families: dict[str, str], keys: list[ArmKey]) -> Contest:
    family = next(f for f in _SIMPLEST_FIRST if any(families[key.model] == f for key in keys))
    simplest = [key for key in keys if families[key.model] == family]
    default = arms.best(simplest)
    assert default is not None
    rivals = {key: arms.difference(key, default) for key in keys if key != default}
    adjusted = holm([one.p for one in rivals.values()])
    better = [k for k, p in zip(rivals, adjusted, strict=True) if p < ALPHA and rivals[k].value > 0]
    return Contest(default, rivals, better)


def _optimism(
    arms: Arms, families: dict[str, str], rounds: list[Leads], chosen: ArmKey, metric: Metric
) -> float:
    """How much of the chosen arm's `metric` is the luck that got it chosen.

    Patients are resampled, the choice is made again in-bag, and both choices are scored on the
    patients out of the bag (after Tsamardinos, Greasidou and Borboudakis 2018). A resample's score
    follows from its patients' influence.
    """
    keys, design, patients = arms.real(), arms.design, arms.design.patients

    def resampled(times: np.ndarray, scores: list[np.ndarray]) -> np.ndarray:
        return np.array(scores)[:, 0] + times @ np.transpose([*map(design.influence, scores)])

    drawn = np.random.default_rng(0).multinomial(patients, [1 / patients] * patients, _RESAMPLES)
    left = (drawn == 0) / np.maximum((drawn == 0).mean(axis=1, keepdims=True), 1 / patients)
    inside = resampled(drawn, [arms.by_key[key].scores for key in keys])
    outside = resampled(left, [design.scores(arms.by_key[key].chosen, metric) for key in keys])
    complexity = np.array([[*_SIMPLEST_FIRST].index(families[key.model]) for key in keys])
    running = np.ones(inside.shape, bool)
    # A round leaves the rivals that beat the simplest family or, without any, that family.
    for leads in rounds:
        is_simplest = complexity == np.where(running, complexity, np.inf).min(axis=1, keepdims=True)
        default = np.where(running & is_simplest, inside, -np.inf).max(axis=1, keepdims=True)
        beats = running & (inside - default > [leads.get(key, 0) + 1e-12 for key in keys])
        running = np.where(beats.any(axis=1, keepdims=True), beats, running & is_simplest)
    winners = np.where(running, inside, -np.inf).argmax(axis=1)
    lost = outside[:, keys.index(chosen)] - outside[np.arange(_RESAMPLES), winners]
    return max(float(lost.mean()), 0.0)
