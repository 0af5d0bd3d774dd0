"""Are verdicts, intervals and effects right as often as they claim? By simulation.

Cohorts go through the product's own splits, gene selection, controls and statistics. Only the model
is a cheap stand-in: ridge on the genes, their neighbourhoods and the pooled product, fitted on a
random 90% of the training patients so that it has a seed.
"""

import argparse
import gc
import json
from itertools import product

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from harness import verdict
from omicsbench.core.cohort import DATA, Cohort
from omicsbench.core.layer import Layer
from omicsbench.core.metrics import MacroF1
from omicsbench.core.splits import repeated_splits
from omicsbench.core.task import Classification
from omicsbench.runner.prepared import PreparedSplit
from omicsbench.stats import factors
from omicsbench.stats.arms import ArmKey, collect_arms
from omicsbench.stats.design import Repeated
from omicsbench.stats.verdicts import verdict_rows
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.step import PreparationRules
from omicsgraph.graphs.controls import control_graph, random
from omicsgraph.graphs.graph import Graph, normalise

TASK, GENES_KEPT = Classification(("0", "1")), GeneSelection("anova", 55)
GENES = [f"g{number:02}" for number in range(60)]
FOLDS, REPEATS, SEEDS, FRESH = 5, 3, 3, 2000
SHIFT, COUPLING = 0.45, 0.06
REAL = ArmKey("ridge", "graph", "real")
# Two labels for the same model with other random draws: a factor that has no effect.
NULL_FACTOR = ("first", "second")


def draw(rng, patients, adjacency, coupling):
    """Eight genes shift with the class. With `coupling`, neighbours also covary in one class."""
    labels, z = np.arange(patients) % 2, rng.normal(size=(patients, len(GENES)))
    mixing = np.eye(len(GENES)) + coupling * adjacency
    values = np.where(labels[:, None], z @ (mixing / np.linalg.norm(mixing, axis=0)), z)
    return values + SHIFT * labels[:, None] * (np.arange(len(GENES)) < 8), labels


def features(z, a):
    around = z @ a
    return np.c_[z, around, (z * around).sum(axis=1) / 2, np.ones(len(z))]


def probabilities(x, weights):
    positive = 1 / (1 + np.exp(-4 * x @ weights))
    return np.c_[1 - positive, positive]


def simulate(number, patients, coupling):
    gc.freeze()  # statsmodels collects garbage in each correction
    rng = np.random.default_rng([number, patients, bool(coupling)])
    graph = random(Graph.from_pairs(GENES, *np.array(np.triu_indices(60, 1))[:, :120]), rng)
    adjacency = graph.to_scipy().toarray()
    (values, labels), (fresh, truth) = (
        draw(rng, n, adjacency, coupling) for n in (patients, FRESH)
    )
    samples = tuple(f"s{n:04}" for n in range(patients))
    cohort = Cohort(samples, {DATA: Layer(tuple(GENES), values)}, TASK, labels).sorted()
    rows = []
    for split in repeated_splits(cohort, folds=FOLDS, repeats=REPEATS, seed=number):
        (selection,) = PreparedSplit(cohort, split, PreparationRules(), 0).select([GENES_KEPT])
        real, parts = graph.subgraph(selection.data.genes), selection.data.parts
        for control in ("real", "empty", "rewired"):
            used = (
                real
                if control == "real"
                else control_graph(real, control, seed=[number, split.number])
            )
            a = normalise(used.to_scipy().astype(float)).toarray()
            x = {part: features(own.values, a) for part, own in parts.items()}
            new = (
                features(selection.preparation.transform(Layer(tuple(GENES), fresh)).values, a)
                if control == "real"
                else None
            )
            for level, seed in product(NULL_FACTOR, range(SEEDS)):
                kept = rng.random(len(x["train"])) < 0.9
                own, target = x["train"][kept], parts["train"].labels[kept] - 0.5
                weights = np.linalg.solve(own.T @ own + 100 * np.eye(own.shape[1]), own.T @ target)
                validation, test = (
                    probabilities(x[part], weights) for part in ("validation", "test")
                )
                rows.append(
                    {"split": split.number, "control": control, "seed": seed}
                    | {"settings": json.dumps({"readout": level})}
                    | TASK.validation_scores(parts["validation"].labels, validation)
                    | {"test_f1_macro": MacroF1().score(parts["test"].labels, test)}
                    | {
                        "true": np.nan
                        if new is None
                        else MacroF1().score(truth, probabilities(new, weights))
                    }
                )
    return judge(pd.DataFrame(rows), patients)


def judge(trials, patients):
    nodes = GENES_KEPT.label
    trials = trials.assign(model="ridge", graph="graph", nodes=nodes, status="ok", stored_as="g")
    design = Repeated(TASK.metric, range(FOLDS * REPEATS), 1 / (FOLDS - 1), None, patients)
    arms = collect_arms(factors.with_factors(trials, {nodes: 1}), design, TASK)
    graphs = pd.DataFrame({"genes": 55, "edges": 100, "edges_left": 0}, index=["g"])
    (answer,) = verdict_rows(arms, graphs, margin=0.02)
    effect = next(row for row in factors.effect_rows(arms, ()) if row["level"] == NULL_FACTOR[0])
    chosen = {key.control: arm.chosen for key, arm in arms.by_key.items()}
    true, score = chosen["real"]["true"].mean(), arms.score(REAL)
    found = {
        ("helps", "ours"): answer["verdict"] == "helps",
        ("covered", "ours"): score.low <= true <= score.high,
        # Without Holm's correction, which would only lower it.
        ("null factor", "ours"): effect["p"] < 0.05,
    }
    for unit in ("split", "seed"):
        means = {name: own.groupby(unit)["test_f1_macro"].mean() for name, own in chosen.items()}
        tests = [stats.ttest_rel(means["real"], means[name]) for name in ("empty", "rewired")]
        low, high = stats.ttest_1samp(means["real"], 0).confidence_interval()
        levels = trials[trials["control"] != "rewired"].pivot_table(
            "test_f1_macro", unit, "settings"
        )
        found |= {
            ("helps", f"t over {unit}s"): all(t.statistic > 0 and t.pvalue < 0.05 for t in tests),
            ("covered", f"t over {unit}s"): low <= true <= high,
            ("null factor", f"t over {unit}s"): stats.ttest_rel(*levels.to_numpy().T).pvalue < 0.05,
        }
    return found | {("gain", "mean"): answer["vs_empty"] / 100}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200, help="per size and kind of graph")
    cohorts, rates = parser.parse_args().cohorts, {}
    for (kind, coupling), patients in product(
        {"irrelevant": 0, "planted": COUPLING}.items(), (80, 200, 500)
    ):
        found = joblib.Parallel(-1)(
            joblib.delayed(simulate)(n, patients, coupling) for n in range(cohorts)
        )
        rates[kind, patients] = 100 * pd.DataFrame(map(pd.Series, found)).astype(float).mean()
    table = pd.DataFrame(rates).sort_index()
    print(
        f"Percent of {cohorts} cohorts; gain is in macro-F1 over the empty graph.",
        table.round(3).to_string(),
        sep="\n",
    )
    ours = table.xs("ours", level=1)
    met = [
        verdict("at most 5% false helps", ours.loc["helps", "irrelevant"].max() <= 5),
        verdict("at least 90% coverage", ours.loc["covered"].min() >= 90),
        verdict("a null factor significant in at most 5%", ours.loc["null factor"].max() <= 5),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
