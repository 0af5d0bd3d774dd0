"""What a verdict on a model and a graph needs beside the test: the graph's use, and its size."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsbench.core.arms import NO_GRAPH, ArmKey
from omicsbench.core.contrasts import Contrast
from omicsbench.core.priors import REMOVALS
from omicsbench.core.reasons import Reason
from omicsbench.results.answers import Baseline, Scope, Verdict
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
        answer = replace(answer, found=evidence.found.get(key, {}))
        if answer.reason == Reason.UNFINISHED:
            # Its figures would rest on other splits or settings than those beside them.
            verdicts.append(Verdict(key, answer))
            continue
        scope = _scope(arms, key, answer.rival, graphs)
        edges_left = {
            control.control: _used(arms.by_key[control], graphs)["edges_left"].mean()
            for control in contrast.rivals
        }
        beside = None
        if baseline:
            score = arms.score(baseline).value
            beside = Baseline(baseline.model, score, arms.difference(key, baseline))
        verdicts.append(Verdict(key, answer, scope, edges_left, beside))
    return verdicts


def _scope(arms: Arms, key: ArmKey, without_graph: ArmKey | None, graphs: pd.DataFrame) -> Scope:
    arm = arms.by_key[key]
    genes, edges, edge_share = _used(arm, graphs)[["genes", "edges", "edge_share"]].mean()
    selections = arm.chosen["selection"]
    selectors = sorted({selection.selector for selection in selections if selection.count != "all"})
    correlation = _correlation(arms, key, without_graph) if without_graph else np.nan
    return Scope(genes, " or ".join(selectors) or None, edges, edge_share, correlation)


def _correlation(arms: Arms, key: ArmKey, other: ArmKey) -> float:
    """Of two arms' test predictions, within each split and seed."""

    def deviations(arm: Arm) -> np.ndarray:
        trials = arm.chosen.sort_values(["split", "seed"])["trial_id"]
        by_trial = [arms.design.held_out.predictions[trial] for trial in trials]
        scores = [values[:, : arms.task.logits].astype(np.float64) for values in by_trial]
        return np.concatenate([values - values.mean(axis=0) for values in scores]).ravel()

    first = deviations(arms.by_key[key])
    second = deviations(arms.by_key[other])
    spread = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / spread) if spread else np.nan


def _used(arm: Arm, graphs: pd.DataFrame) -> pd.DataFrame:
    return graphs.loc[arm.chosen["stored_as"]]
