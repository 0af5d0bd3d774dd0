"""Which model to use: the best of the simplest family, unless another beats it."""

import numpy as np
from scipy.stats import norm

from omicsbench.results.tables import Row
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.estimate import ALPHA, Interval, holm
from omicsbench.stats.held_out import HeldOut

Leads = dict[ArmKey, float]  # by how much each rival must be ahead of the simplest model

_SIMPLEST_FIRST = {"classical": "classical", "neural": "graph-free", "graph": "graph"}
_RESAMPLES = 1000


def recommend(arms: Arms, families: dict[str, str], held_out: HeldOut | None) -> Row:
    """Validation scores cannot rank families, because a neural one is a maximum over epochs."""
    if not (candidates := arms.real()):
        return {"reason": "no model finished on every split"}
    if arms.design.untestable:
        return {"reason": arms.design.untestable}
    metric = arms.task.metric
    family = next(f for f in _SIMPLEST_FIRST if any(families[k.model] == f for k in candidates))
    simplest = [key for key in candidates if families[key.model] == family]
    default = arms.best(simplest)
    assert default is not None

    rivals = {key: arms.difference(key, default) for key in candidates if key != default}
    adjusted = holm([one.p for one in rivals.values()])
    better = [k for k, p in zip(rivals, adjusted, strict=True) if p < ALPHA and rivals[k].value > 0]
    chosen, role = arms.best(better) or default, f"the best {_SIMPLEST_FIRST[family]} model"
    if not any(arms.above_chance(key) for key in candidates):
        return {"reason": "no model is clearly above chance"}
    if better:
        reason = f"it beats {default.model}, {role}, by {rivals[chosen].value:.2f} {metric.label}"
    elif not arms.above_chance(default):
        return {
            "reason": f"{role}, {default.model}, is not clearly above chance, "
            "and no other model clearly beats it"
        }
    elif rivals:
        reason = f"it is {role}, and no other model clearly beats it"
    else:
        reason = "it is the only model that finished on every split"

    # How far each candidate must be ahead of the default for Holm's first test to prefer it.
    widening = norm.isf(ALPHA / 2 / max(len(rivals), 1)) / norm.isf(ALPHA / 2)
    ends = {key: one.interval for key, one in rivals.items() if key not in simplest}
    leads = {key: widening * (one.high - one.low) / 2 for key, one in ends.items()}
    optimism = _optimism(arms, held_out, simplest, leads, chosen) if held_out else 0.0
    corrected = Interval(*(number - optimism for number in arms.score(chosen)))
    score = corrected.columns(metric.name, *metric.bounds)
    return {**chosen.named(), "reason": reason, **score, "optimism": optimism}


def _optimism(
    arms: Arms, held_out: HeldOut, simplest: list[ArmKey], leads: Leads, chosen: ArmKey
) -> float:
    """How much of the chosen arm's score is the luck that got it chosen.

    Patients are resampled, the choice is made again in-bag, and both choices are scored on the
    patients out of the bag (after Tsamardinos, Greasidou and Borboudakis 2018).
    """
    keys = [*simplest, *leads]
    trials = [arms.by_key[key].chosen for key in keys]
    groups = [np.concatenate([held_out.parts[s].groups for s in one["split"]]) for one in trials]
    tested = np.unique(groups[0])  # every candidate has finished on every split
    equally = np.full(len(tested), 1 / len(tested))
    drawn = np.random.default_rng(0).multinomial(len(tested), equally, _RESAMPLES)
    times = np.r_[drawn, drawn == 0].astype(float)
    scores = [
        arms.task.metric.score_resamples(*held_out.pooled(one), np.searchsorted(tested, own), times)
        for one, own in zip(trials, groups, strict=True)
    ]
    inside, outside = np.split(np.transpose(scores), 2)
    default = inside[:, : len(simplest)].max(axis=1, keepdims=True)
    eligible = inside - default >= [0] * len(simplest) + [lead + 1e-12 for lead in leads.values()]
    winners = np.where(eligible, inside, -np.inf).argmax(axis=1)
    lost = outside[:, keys.index(chosen)] - outside[np.arange(_RESAMPLES), winners]
    return max(float(lost.mean()), 0.0)
