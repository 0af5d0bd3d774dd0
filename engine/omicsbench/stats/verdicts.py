"""Does the graph help? One verdict per model and graph of a cohort."""

import numpy as np
import pandas as pd

from omicsbench.core.arms import EMPTY, NO_GRAPH, REAL
from omicsbench.core.metrics import Metric
from omicsbench.results.tables import Row
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.estimate import ALPHA, Estimate, holm

# Below this, more than nine genes in ten have no neighbour.
LEAST_EDGES_PER_GENE = 0.05

_UNFINISHED = {
    "verdict": "inconclusive",
    "reason": "trials failed or are missing, so the graph and its controls cannot be compared",
}


def verdict_rows(arms: Arms, graphs: pd.DataFrame, *, margin: float) -> list[Row]:
    """`graphs` has the `genes`, `edges` and `edges_left` of stored graphs, by their names."""
    keys = [key for key in arms.by_key if key.graph != NO_GRAPH and key.control == REAL]
    if not keys:
        return []
    baseline = arms.best([key for key in arms.by_key if key.graph == NO_GRAPH])
    differences = [_against_controls(arms, key) if _comparable(arms, key) else {} for key in keys]
    adjusted = holm([_claim_p(versus) for versus in differences])

    metric, rows = arms.task.metric, []
    for key, versus, p_holm in zip(keys, differences, adjusted, strict=True):
        used = graphs.loc[arms.by_key[key].chosen["stored_as"]]
        if not _comparable(arms, key):
            # Its scores would rest on other splits or settings than those beside them.
            rows.append(key.named() | _UNFINISHED)
            continue
        obstacle = _obstacle(arms, key, used)
        verdict, why = ("inconclusive", obstacle) if obstacle else _decide(versus, p_holm, margin)
        row: Row = {
            **key.named(),
            "verdict": verdict,
            "reason": why,
            metric.name: arms.score(key).value,
            "p_holm": p_holm if EMPTY in versus else np.nan,
            "smallest_detectable": versus.get(EMPTY, Estimate()).smallest_detectable,
            "edges": used["edges"].mean(),
        }
        for control in _controls(arms, key):
            null = graphs.loc[arms.by_key[control].chosen["stored_as"]]
            row |= _evidence(control.control, versus[control.control], metric)
            row[f"edges_left_{control.control}"] = null["edges_left"].mean()
        if baseline:
            row["baseline"] = baseline.model
            row[f"baseline_{metric.name}"] = arms.score(baseline).value
            row |= _evidence("baseline", arms.difference(key, baseline), metric)
        rows.append(row)
    return rows


def _controls(arms: Arms, real: ArmKey) -> list[ArmKey]:
    return [key for key in arms.by_key if key[:2] == real[:2] and key != real]


def _against_controls(arms: Arms, key: ArmKey) -> dict[str, Estimate]:
    return {control.control: arms.difference(key, control) for control in _controls(arms, key)}


def _comparable(arms: Arms, key: ArmKey) -> bool:
    real = arms.by_key[key]
    return real.complete and all(arms.by_key[c].grid == real.grid for c in _controls(arms, key))


def _claim_p(versus: dict[str, Estimate]) -> float:
    """The p-value of the one claim that the data lean to: `hurts`, or `helps`.

    To help, the graph must beat every control, so the largest of those p-values counts.
    """
    if EMPTY not in versus:
        return 1.0
    if versus[EMPTY].value < 0:
        p = versus[EMPTY].p
    else:
        p = np.max([one.p if one.value > 0 else 1.0 for one in versus.values()])
    return float(np.nan_to_num(p, nan=1.0))


def _obstacle(arms: Arms, key: ArmKey, used: pd.DataFrame) -> str | None:
    """Why no test could settle the question, if so."""
    empty = key._replace(control=EMPTY)
    if empty not in arms.by_key:
        return "no empty control was run"
    if arms.design.untestable:
        return arms.design.untestable
    if (used["edges"] / used["genes"]).mean() < LEAST_EDGES_PER_GENE:
        return "the graph has almost no edges among the selected genes"
    if not (arms.above_chance(key) or arms.above_chance(empty)):
        return "the model is not clearly above chance, with the graph or without"
    return None


def _decide(versus: dict[str, Estimate], p_holm: float, margin: float) -> tuple[str, str]:
    empty = versus[EMPTY]
    if p_holm < ALPHA and empty.value > 0:
        return "helps", f"it beats every control that was run ({', '.join(versus)})"
    if p_holm < ALPHA:
        return "hurts", "the same model does better with no edges"
    if empty.is_equivalent(margin):
        return "no_difference", f"with and without it, scores are equivalent within ±{margin:g}"
    unbeaten = [name for name, one in versus.items() if not (one.value > 0 and one.p < ALPHA)]
    if empty.p >= ALPHA:
        return "inconclusive", "the difference from no edges is within the noise"
    if empty.value > 0 and unbeaten:
        return "inconclusive", f"it does not clearly beat a shuffled graph ({', '.join(unbeaten)})"
    return "inconclusive", "the difference does not survive the correction for multiple tests"


def _evidence(rival: str, difference: Estimate, metric: Metric) -> dict[str, float]:
    ends = difference.interval.columns(f"vs_{rival}", *metric.difference_bounds)
    return ends | {f"vs_{rival}_p": difference.p}
