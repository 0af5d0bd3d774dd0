"""Does the graph help? One verdict per model and graph of a cohort."""

from collections.abc import Container

import numpy as np
import pandas as pd

from omicsbench.core.arms import EMPTY, NO_GRAPH, REAL
from omicsbench.core.estimate import ALPHA, Estimate, holm
from omicsbench.core.metrics import Metric
from omicsbench.results.tables import Row
from omicsbench.stats.advice import what_would_settle
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.confounding import worst_batch

Gains = dict[ArmKey, dict[str, Estimate]]  # each real arm's, over each of its controls

# Below this, more than nine genes in ten have no neighbour.
LEAST_EDGES_PER_GENE = 0.05

_ORDER = ["split", "seed"]
_AT_CHANCE = "the model is not clearly above chance, with the graph or without"
_OF_A_BATCH = "the signal is confounded, so what the graph adds may be the batch's"
_UNFINISHED = {
    "verdict": "inconclusive",
    "reason": "trials failed or are missing, so the graph and its controls cannot be compared",
}


def unused_graphs(arms: Arms, optional: Container[str]) -> list[ArmKey]:
    """The arms that took nothing from their graph. The models in `optional` flag what they take."""

    def is_unused(key: ArmKey) -> bool:
        real, empty = arms.by_key[key], arms.by_key.get(key._replace(control=EMPTY))
        if key.model in optional:
            return not any(real.chosen["blocks"])
        if empty is None or not empty.complete:
            return False
        _, with_graph = arms.design.held_out.pooled(real.chosen.sort_values(_ORDER))
        _, without = arms.design.held_out.pooled(empty.chosen.sort_values(_ORDER))
        return np.array_equal(with_graph, without)

    return [key for key in arms.real() if key.graph != NO_GRAPH and is_unused(key)]


def verdict_rows(
    arms: Arms,
    graphs: pd.DataFrame,
    unused: Container[ArmKey] = (),
    *,
    margin: float,
    is_confounded: bool = False,
    batches: pd.DataFrame | None = None,
) -> tuple[list[Row], Gains]:
    """The verdicts, and the gains that say something about their graphs, for pooling.

    `graphs` has the `genes`, `edges` and `edges_left` of stored graphs, by their names. `batches`
    has the columns that go with the label.
    """
    keys = [key for key in arms.by_key if key.graph != NO_GRAPH and key.control == REAL]
    baseline = arms.best([key for key in arms.by_key if key.graph == NO_GRAPH])
    differences = {key: _against_controls(arms, key) for key in keys if _comparable(arms, key)}
    tested = [key for key in keys if key not in unused]
    claims = [claim_p(differences.get(key, {})) for key in tested]
    adjusted = dict(zip(tested, holm(claims), strict=True))

    metric, rows, gains = arms.task.metric, [], {}
    for key in keys:
        row: Row = key.named() | {"metric": metric.name}
        if (versus := differences.get(key)) is None:
            # Its scores would rest on other splits or settings than those beside them.
            rows.append(row | _UNFINISHED)
            continue
        used, empty = graphs.loc[arms.by_key[key].chosen["stored_as"]], key._replace(control=EMPTY)
        if key in unused:
            verdict, why = "not_used", "the model took nothing from the graph in any split"
        elif obstacle := _obstacle(arms, key, used):
            verdict, why = "inconclusive", obstacle
        else:
            gains[key], (verdict, why) = versus, decide(versus, adjusted[key], margin)
            if not (arms.above_chance(key) or arms.above_chance(empty)):
                verdict, why = "inconclusive", _AT_CHANCE
            row |= {
                "p_holm": adjusted[key],
                "upper_bound": min(versus[EMPTY].upper_bound, metric.difference_bounds[1]),
            }
            row["smallest_detectable"] = versus[EMPTY].smallest_detectable
            if verdict == "inconclusive":
                row |= what_would_settle(arms, key, empty, margin=margin)
            if verdict == "helps" and is_confounded:
                verdict, why = "inconclusive", _OF_A_BATCH
            check = worst_batch(arms, key, batches, empty) if verdict == "helps" else None
            if check and check.is_in_doubt:
                verdict = "inconclusive"
                why = f"what the graph adds was not seen within the levels of {check.column!r}"
                del gains[key], row["p_holm"]
        row |= {"verdict": verdict, "reason": why, metric.name: arms.score(key).value}
        row["edges"] = used["edges"].mean()
        for control in _controls(arms, key):
            null = graphs.loc[arms.by_key[control].chosen["stored_as"]]
            row |= evidence(control.control, versus[control.control], metric)
            row[f"edges_left_{control.control}"] = null["edges_left"].mean()
        if baseline:
            row["baseline"] = baseline.model
            row[f"baseline_{metric.name}"] = arms.score(baseline).value
            row |= evidence("baseline", arms.difference(key, baseline), metric)
        rows.append(row)
    # What a model learns from a batch says nothing about a graph's worth.
    return rows, {} if is_confounded else gains


def _controls(arms: Arms, real: ArmKey) -> list[ArmKey]:
    return [key for key in arms.by_key if key[:2] == real[:2] and key != real]


def _against_controls(arms: Arms, key: ArmKey) -> dict[str, Estimate]:
    return {control.control: arms.difference(key, control) for control in _controls(arms, key)}


def _comparable(arms: Arms, key: ArmKey) -> bool:
    real = arms.by_key[key]
    return real.complete and all(arms.by_key[c].grid == real.grid for c in _controls(arms, key))


def claim_p(versus: dict[str, Estimate]) -> float:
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
    if key._replace(control=EMPTY) not in arms.by_key:
        return "no empty control was run"
    if arms.design.untestable:
        return arms.design.untestable
    if (used["edges"] / used["genes"]).mean() < LEAST_EDGES_PER_GENE:
        return "the graph has almost no edges among the selected genes"
    return None


def decide(versus: dict[str, Estimate], p_holm: float, margin: float) -> tuple[str, str]:
    empty = versus[EMPTY]
    if p_holm < ALPHA and empty.value > 0:
        return "helps", f"it beats every control that was run ({', '.join(versus)})"
    if p_holm < ALPHA:
        return "hurts", "the same model does better with no edges"
    if empty.is_equivalent(margin):
        return "no_difference", f"with and without it, scores are equivalent within ±{margin:g}"
    if empty.upper_bound < margin:
        return "no_gain", f"it adds less than {margin:g} to the same model with no edges"
    unbeaten = [name for name, one in versus.items() if not (one.value > 0 and one.p < ALPHA)]
    if empty.p >= ALPHA:
        return "inconclusive", "the difference from no edges is within the noise"
    if empty.value > 0 and unbeaten:
        return "inconclusive", f"it does not clearly beat a shuffled graph ({', '.join(unbeaten)})"
    return "inconclusive", "the difference does not survive the correction for multiple tests"


def evidence(rival: str, difference: Estimate, metric: Metric) -> dict[str, float]:
    ends = difference.interval.columns(f"vs_{rival}", *metric.difference_bounds)
    return ends | {f"vs_{rival}_p": difference.p}
