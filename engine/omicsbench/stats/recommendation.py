"""Which model to use: the best of the simplest family, unless another beats it."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import norm

from omicsbench.metrics import f1_of_counts
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.estimate import ALPHA, holm
from omicsbench.stats.held_out import HeldOut

COLUMNS = ["model", "graph", "reason", "f1_macro", "f1_macro_low", "f1_macro_high", "optimism"]

_SIMPLEST_FIRST = {"classical": "classical", "neural": "graph-free", "graph": "graph"}
_RESAMPLES = 1000


def recommend(arms: Arms, families: dict[str, str], held_out: HeldOut | None) -> dict[str, Any]:
    """Validation scores cannot rank families, because a neural one is a maximum over epochs."""
    if not (candidates := arms.real()):
        return {"reason": "no model finished on every split"}
    if arms.design.untestable:
        return {"reason": arms.design.untestable}
    family = next(f for f in _SIMPLEST_FIRST if any(families[k.model] == f for k in candidates))
    simplest = [key for key in candidates if families[key.model] == family]
    default = arms.best(simplest)
    assert default is not None

    rivals = {key: arms.difference(key, default) for key in candidates if key != default}
    adjusted = holm([one.p for one in rivals.values()])
    better = [k for k, p in zip(rivals, adjusted, strict=True) if p < ALPHA and rivals[k].mean > 0]
    chosen, role = arms.best(better) or default, f"the best {_SIMPLEST_FIRST[family]} model"
    if not any(arms.above_chance(key) for key in candidates):
        return {"reason": "no model is clearly above chance"}
    if better:
        reason = f"it beats {default.model}, {role}, by {rivals[chosen].mean:.2f} macro-F1"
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
    leads = {
        k: widening * (one.high - one.low) / 2 for k, one in rivals.items() if k not in simplest
    }
    optimism = _optimism(arms, held_out, simplest, leads, chosen) if held_out else 0.0
    score = arms.score(chosen)
    shifted = {end: getattr(score, end) - optimism for end in ("mean", "low", "high")}
    corrected = replace(score, **shifted).columns("f1_macro", 0, 1)
    return {
        "model": chosen.model,
        "graph": chosen.graph,
        "reason": reason,
        **corrected,
        "optimism": optimism,
    }


def _optimism(
    arms: Arms,
    held_out: HeldOut,
    simplest: list[ArmKey],
    leads: dict[ArmKey, float],
    chosen: ArmKey,
) -> float:
    """How much of the chosen arm's score is the luck that got it chosen.

    Patients are resampled, the choice is made again in-bag, and both choices are scored on the
    patients out of the bag (after Tsamardinos, Greasidou and Borboudakis 2018).
    """
    keys = [*simplest, *leads]
    counts = np.stack([_counts_by_group(arms, key, held_out) for key in keys], axis=1)
    counts = counts[counts.any(axis=(1, 2, 3))]
    drawn = np.random.default_rng(0).multinomial(
        len(counts), [1 / len(counts)] * len(counts), _RESAMPLES
    )
    inside, outside = (
        f1_of_counts(np.tensordot(times.astype(float), counts, 1)).mean(axis=-1)
        for times in (drawn, drawn == 0)
    )
    default = inside[:, : len(simplest)].max(axis=1, keepdims=True)
    eligible = inside - default >= [0] * len(simplest) + [lead + 1e-12 for lead in leads.values()]
    winners = np.where(eligible, inside, -1).argmax(axis=1)
    lost = outside[:, keys.index(chosen)] - outside[np.arange(_RESAMPLES), winners]
    return max(float(lost.mean()), 0.0)


def _counts_by_group(arms: Arms, key: ArmKey, held_out: HeldOut) -> np.ndarray:
    """[groups, true class, predicted class], over all splits and seeds."""
    trials = arms.by_key[key].chosen
    groups = 1 + max(part.groups.max() for part in held_out.parts.values())
    classes = held_out.probabilities[trials["trial_id"].iloc[0]].shape[1]
    counts = np.zeros((groups, classes, classes))
    for trial, split in zip(trials["trial_id"], trials["split"], strict=True):
        part, calls = held_out.parts[split], held_out.probabilities[trial].argmax(axis=1)
        np.add.at(counts, (part.groups, part.labels, calls), 1)
    return counts
