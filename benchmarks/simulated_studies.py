"""Simulated cohorts with cheap stand-in models, through the product's own splits and statistics."""

from collections import defaultdict
from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
from sklearn.linear_model import lasso_path

from omicsbench.core.cohort import Cohort
from omicsbench.core.features import DATA
from omicsbench.core.layer import Layer
from omicsbench.core.metrics import METRICS
from omicsbench.core.splits import repeated_splits
from omicsbench.core.tasks import Classification, Regression, Survival
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.stats.arms import collect_arms
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.step import PreparationRules
from omicsgraph.graphs.controls import control_graph, random
from omicsgraph.graphs.graph import Graph, normalise

GENES, POOL, FOLDS, FRESH = 60, 1000, 5, 1000
SHIFT, COUPLING = 0.45, 0.06
NAMES = tuple(f"g{number:02}" for number in range(GENES))
GENES_KEPT = GeneSelection("anova", 55)


@dataclass(frozen=True)
class Scenario:
    """In a null, the arms `real` and `empty` are equally good by symmetry.

    `planted`: neighbours on one graph covary in one class, and the arms have it, none or a rewired
    one. `graphs`: they do so on two graphs, and each arm has one. `genes`: each arm selects so many
    genes from a thousand of its own.
    """

    kind: str = "graphs"
    model: str = "ridge"  # or lasso, or unsteady, which sees random parts of patients and features
    genes: int = 0
    shares: tuple[float, ...] = (0.5, 0.5)  # of the classes
    samples_each: int = 1
    repeats: int = 3
    seeds: int = 1
    task: str = "classification"  # in the others, the class is hidden behind the outcome
    censored: float = 0  # about this share, in survival
    with_validation: bool = False  # whether models train on those patients too


def draw(rng, scenario, patients, adjacency):
    """Eight genes shift with the class. In groups, half of the variance is the patient's."""
    ends = np.cumsum(scenario.shares)
    labels = np.searchsorted(ends, (np.arange(patients) + 0.5) / patients)
    width, labels = 2 * POOL if scenario.genes else GENES, labels.repeat(scenario.samples_each)
    z = rng.standard_normal((patients, width), np.float32).repeat(scenario.samples_each, axis=0)
    if scenario.samples_each > 1:
        z = (z + rng.standard_normal(z.shape, np.float32)) / np.sqrt(2)
    if scenario.genes:
        return z + SHIFT * labels[:, None] * (np.arange(width) % POOL < 20), labels
    mixing = np.eye(GENES) + COUPLING * adjacency
    values = np.where(labels[:, None] == 1, z @ (mixing / np.linalg.norm(mixing, axis=0)), z)
    return values + SHIFT * (labels[:, None] - 1 == np.arange(GENES) // 8), labels


def outcome(rng, scenario, classes):
    """A skewed number that is higher in one class, or times to an event that comes sooner in it."""
    if scenario.task == "regression":
        return Regression(), 3 * classes + rng.gamma(2, 0.7, len(classes))
    if scenario.task == "survival":
        times = rng.exponential(np.exp(1 - 2 * classes))
        ends = rng.exponential((1 / scenario.censored - 1) ** 1.2, len(classes))
        return Survival((1.0,)), np.c_[np.minimum(times, ends), times < ends]
    return Classification(tuple(map(str, range(len(scenario.shares))))), classes


@numba.njit(cache=True)
def harrell(labels, risks):
    """For the many fresh patients, where the product's own would take most of the time."""
    times, wins, pairs = labels[:, 0].copy(), 0, 0
    for first in np.flatnonzero(labels[:, 1]):
        for other in range(len(times)):
            pairs += times[other] > times[first]
            wins += (times[other] > times[first]) & (risks[other] < risks[first])
    return wins / pairs


def true_score(name, labels, fits):
    if name == "c_index":
        return np.mean([harrell(labels, one[:, 0].copy()) for one in fits])
    return METRICS[name].score_each(labels, np.array(fits)).mean()


def features(z, graph):
    """The genes, their neighbourhoods, and the pooled product of the two."""
    around = z @ normalise(graph.to_scipy().astype(float)).toarray()
    return np.c_[z, around, (z * around).sum(axis=1) / 2]


def fit(rng, scenario, task, x, labels):
    """A function from features to predictions. Classes count equally."""
    targets = task.targets(labels)
    mean = targets.mean(axis=0)
    targets = (targets / mean - 1) / task.logits if task.logits > 1 else targets - mean
    rows, columns = rng.random(len(x)) < 0.9 + scenario.with_validation, np.arange(x.shape[1])
    if scenario.model == "unsteady":
        rows = rng.random(len(x)) < 0.7
        columns = columns[np.r_[rng.random(len(columns) - 1) < 0.3, rng.random() < 0.8]]
    elif scenario.genes:
        columns = np.argsort(-np.abs(targets[:, min(task.logits - 1, 1)] @ x))[: scenario.genes]
    own, centre = x[rows][:, columns], x[:, columns].mean(axis=0)
    own = own - centre
    if scenario.model == "lasso":
        half = lasso_path(own, targets[rows, 1], alphas=[0.7 / np.sqrt(len(own))], tol=1e-2)[1]
        weights = np.c_[-half, half]
    else:
        weights = np.linalg.solve(own.T @ own + 100 * np.eye(len(columns)), own.T @ targets[rows])

    def predict(new):
        scores = (new[:, columns] - centre) @ weights
        if task.logits == 1:
            return mean + scores
        odds = np.exp(2 * scores)
        return odds / odds.sum(axis=1, keepdims=True)

    return predict


def planted_inputs(cohort, split, graph, values, seed):
    """By control. The product scales the genes and keeps the best, as in any study."""
    selection = PreparedSplit(cohort, split, PreparationRules(), 0).select(GENES_KEPT)
    z = selection.preparations[DATA].transform(Layer(NAMES, values)).values
    real = graph.subgraph(selection.data.features.genes)
    controls = {name: control_graph(real, name, seed=seed) for name in ("empty", "rewired")}
    return {name: features(z, one) for name, one in ({"real": real} | controls).items()}


def simulate(scenario, patients, number):
    """The arms of a study, those of the same study on noise, and each arm's true scores."""
    rng = np.random.default_rng([number, patients])
    blank = Graph.from_pairs(NAMES, *np.array(np.triu_indices(GENES, 1))[:, :120])
    graphs = [random(blank, rng) for _ in range(1 if scenario.kind == "planted" else 2)]
    adjacency = sum(graph.to_scipy().toarray() for graph in graphs)
    values, labels = draw(rng, scenario, patients, adjacency)
    fresh, truth = draw(rng, scenario, FRESH // scenario.samples_each, adjacency)
    (task, labels), (_, truth) = (outcome(rng, scenario, one) for one in (labels, truth))
    both, size = np.r_[values, fresh], len(labels)
    if scenario.genes:
        inputs = {"real": both[:, :POOL], "empty": both[:, POOL:]}
    else:
        inputs = {"real": features(both, graphs[0]), "empty": features(both, graphs[-1])}
    noise = rng.normal(size=(patients, 90)).repeat(scenario.samples_each, axis=0)

    groups = np.arange(patients).repeat(scenario.samples_each)
    samples, layers = tuple(map(str, range(size))), {DATA: Layer(NAMES, values[:, :GENES])}
    named = tuple(map(str, groups)) if scenario.samples_each > 1 else None
    cohort = Cohort(samples, layers, task, labels, named)
    rows, parts, predictions, true = defaultdict(list), {}, {}, defaultdict(list)
    for split in repeated_splits(cohort, folds=FOLDS, repeats=scenario.repeats, seed=number):
        if cohort.lacking(split.test):
            continue
        parts[split.number] = HeldOutPart(labels[split.test], groups[split.test])
        if scenario.kind == "planted":
            inputs = planted_inputs(cohort, split, graphs[0], both, [number, split.number])
        fitted = np.r_[split.train, split.validation] if scenario.with_validation else split.train
        arms = {("study", "ridge", "graph", name): x for name, x in inputs.items()}
        arms |= {("noise", f"ridge {n}", "none", "real"): noise[:, n::3] for n in range(3)}
        for (study, model, graph, control), x in arms.items():
            for seed in range(scenario.seeds if study == "study" else 1):
                predict = fit(rng, scenario, task, x[fitted], labels[fitted])
                predictions[trial := len(predictions)] = predict(x[split.test])
                nodes = control if scenario.genes else ""
                rows[study].append((trial, split.number, model, graph, control, seed, nodes))
                if study == "study" and control != "rewired" and not seed:
                    true[control].append(predict(x[size:]))
    design = Design(task.metric, HeldOut(parts, predictions), sorted(parts))
    scores = {
        (name, control): true_score(name, truth, own)
        for control, own in true.items()
        for name in (task.usual if task.logits > 1 else task.usual[:1])
    }
    return _arms(rows["study"], design, task), _arms(rows["noise"], design, task), scores


def _arms(rows, design, task):
    columns = ["trial_id", "split", "model", "graph", "control", "seed", "nodes"]
    same = dict.fromkeys(task.validation_columns, 0) | {"settings": "", "status": "ok"}
    same["selection"] = GENES_KEPT
    return collect_arms(
        pd.DataFrame(rows, columns=columns).assign(stored_as="g", **same), design, task
    )
