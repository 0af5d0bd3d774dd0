"""What a verdict on a model and a graph needs beside the test: the graph's use, and its size."""

from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from omicsbench.core.arms import NO_GRAPH, ArmKey
from omicsbench.core.contrasts import Contrast
from omicsbench.core.priors import REMOVALS
from omicsbench.core.reasons import Reason
from omicsbench.results.answers import Baseline, Verdict
from omicsbench.stats.arms import Arm, Arms
from omicsbench.stats.judge import Evidence, judge

# Below this, more than nine genes in ten have no neighbour.
_LEAST_EDGES_PER_GENE = 0.05


def unused_graphs(arms: Arms, optional: Container[str]) -> list[ArmKey]:
    """The arms that took nothing from their graph. The models in `optional` name what they take."""

    def predictions(arm: Arm) -> np.ndarray:
        _, values = arms.design.held_out.pooled(arm.chosen.sort_values(["split", "seed"]))
        return values

    def is_unused(key: ArmKey) -> bool:
        real = arms.by_key[key]
        if key.model in optional:
            return not any(real.chosen["blocks"])
        for removal in REMOVALS:
            without = arms.by_key.get(key._replace(control=removal))
            if without and without.complete:
                return np.array_equal(predictions(real), predictions(without))
        return False

    return [key for key in arms.real() if key.graph != NO_GRAPH and is_unused(key)]


def sparse_graphs(arms: Arms, graphs: pd.DataFrame) -> list[ArmKey]:
    """The arms whose graph has almost no edges. `graphs` lists the stored ones by their names."""
    sparse = []
    for key in arms.real():
        if key.graph != NO_GRAPH:
            used = _used(arms.by_key[key], graphs)
            if (used["edges"] / used["genes"]).mean() < _LEAST_EDGES_PER_GENE:
                sparse.append(key)
    return sparse


def judge_verdicts(
    contrasts: Sequence[Contrast],
    evidence: Evidence,
    graphs: pd.DataFrame,
    baseline: ArmKey | None,
) -> list[Verdict]:
    """`baseline` is the best arm without a graph."""
    arms = evidence.arms
    verdicts = []
    for contrast, answer in zip(contrasts, judge(contrasts, evidence), strict=True):
        key = contrast.arm
        if answer.reason == Reason.UNFINISHED:
            # Its figures would rest on other splits or settings than those beside them.
            verdicts.append(Verdict(key, answer))
            continue
        edges = _used(arms.by_key[key], graphs)["edges"].mean()
        edges_left = {
            control.control: _used(arms.by_key[control], graphs)["edges_left"].mean()
            for control in contrast.rivals
        }
        beside = None
        if baseline:
            score = arms.score(baseline).value
            beside = Baseline(baseline.model, score, arms.difference(key, baseline))
        verdicts.append(Verdict(key, answer, edges, edges_left, beside))
    return verdicts


def _used(arm: Arm, graphs: pd.DataFrame) -> pd.DataFrame:
    return graphs.loc[arm.chosen["stored_as"]]
