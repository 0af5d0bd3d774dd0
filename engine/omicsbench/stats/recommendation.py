"""Which model to use: the best of the simplest family, unless another beats it."""

from typing import Any

from statsmodels.stats.multitest import multipletests

from omicsbench.results.vocabulary import REAL
from omicsbench.stats.arms import Arms
from omicsbench.stats.estimate import ALPHA

COLUMNS = ["model", "graph", "reason"]

_SIMPLEST_FIRST = {"classical": "classical", "neural": "graph-free", "graph": "graph"}


def recommend(arms: Arms, families: dict[str, str]) -> dict[str, Any]:
    """Validation scores cannot rank families, because a neural one is a maximum over epochs."""
    candidates = [key for key, arm in arms.by_key.items() if key.control == REAL and arm.complete]
    if not candidates:
        return {"reason": "no model finished on every split"}
    if arms.untestable:
        return {"reason": arms.untestable}
    family = next(f for f in _SIMPLEST_FIRST if any(families[k.model] == f for k in candidates))
    default = arms.best([key for key in candidates if families[key.model] == family])
    assert default is not None

    rivals = {key: arms.difference(key, default) for key in candidates if key != default}
    adjusted = multipletests([one.p for one in rivals.values()], method="holm")[1] if rivals else []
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
    return {"model": chosen.model, "graph": chosen.graph, "reason": reason}
