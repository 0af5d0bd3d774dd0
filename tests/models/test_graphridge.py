from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

from model_support import task_of, training_data
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import KeptFit
from omicsbench.models.linear.forward_steps import forward_steps
from omicsbench.models.linear.normal_scores import NormalScores
from omicsbench.models.linear.ridge import Spectrum
from omicsgraph.graphs.controls import rewired
from omicsgraph.graphs.graph import Graph, normalise
from support import shared_data

MODEL = MODELS["graphridge"]
ENDS = np.array(nx.planted_partition_graph(8, 30, 0.15, 0.002, seed=1).edges).T
GRAPH = Graph.from_pairs([f"g{n}" for n in range(240)], *ENDS)


def coupled(z, graph, strength):
    mixed = z + strength * z @ normalise(graph.to_scipy())
    return (mixed - mixed.mean(axis=0)) / mixed.std(axis=0) * z.std(axis=0) + z.mean(axis=0)


def cohort(task, graph=GRAPH, strength=0.5):
    """Neighbours vary together in half of the patients, under three factors that all have."""
    rng, half = np.random.default_rng(0), np.arange(400) % 2
    z = rng.normal(size=(400, 240))
    z[half == 1] = coupled(z[half == 1], graph, strength)
    z += rng.normal(size=(400, 3)) @ rng.normal(size=(3, 8)).repeat(30, axis=1)
    labels = {
        "classification": half,
        "three classes": half + half * (np.arange(400) % 4 == 1),
        "regression": half + rng.normal(size=400) / 4,
        "survival": np.c_[np.ceil(50 * rng.exponential(np.exp(-3 * half))), rng.random(400) < 0.8],
    }[task]
    z = (z / z.std(axis=0)).astype(np.float32)
    return Labelled(z[:200], labels[:200]), Labelled(z[200:], labels[200:])


def fit(training, graph=GRAPH, model=MODEL, **how):
    return model.fit_one(training_data(training, graph=graph, **how), {})


@pytest.mark.parametrize(
    ("task", "least"),
    [("classification", 0.97), ("three classes", 0.75), ("regression", 0.55), ("survival", 0.68)],
)
def test_it_finds_what_only_the_graph_shows_and_is_restored(task, least):
    training, test = cohort(task)
    fitted, scored_by = fit(training), task_of(training.labels)
    found = fitted.predict(test.values)
    assert fitted.blocks == ("coherence",)
    assert scored_by.metric.score(test.labels, found) > least
    kept = KeptFit(fitted.state, {}, scored_by, training_data(training).features, GRAPH)
    np.testing.assert_allclose(MODEL.restore(kept)(test.values), found)
    np.testing.assert_allclose(fitted.predict(test.values[:1]), found[:1])


@pytest.mark.parametrize("how", ["shuffled", "no edges", "no block"])
def test_with_nothing_to_take_it_is_the_ridge(how):
    training, test = cohort("classification")
    graphs = {
        "shuffled": rewired(GRAPH, np.random.default_rng(0)),
        "no edges": Graph.from_pairs(GRAPH.node, *ENDS[:, :0]),
    }
    fitted = fit(training, graphs.get(how, GRAPH), blocks=[] if how == "no block" else None)
    ridge = fit(training, None, MODELS["ridge"])
    assert fitted.blocks == ()
    np.testing.assert_array_equal(fitted.predict(test.values), ridge.predict(test.values))


def test_an_effect_within_one_module_is_put_down_to_its_genes():
    inside = ENDS[:, (ENDS // 30 == 2).all(axis=0)]
    training, test = cohort("classification", Graph.from_pairs(GRAPH.node, *inside), 1)
    fitted = fit(training)
    weights = task_of(test.labels).margin_weights(test.labels)
    top = np.argsort(-fitted.gene_importance(test.values, weights))[:15]
    assert (top // 30 == 2).all()


def test_a_part_that_is_no_community_is_searched_for_and_restored():
    ends = np.array(nx.random_regular_graph(10, 600, seed=0).edges).T
    graph = Graph.from_pairs([f"g{n}" for n in range(600)], *ends)
    inside = Graph.from_pairs(graph.node, *ends[:, (ends < 150).all(axis=0)])
    z, labels = np.random.default_rng(0).normal(size=(400, 600)), np.arange(400) % 2
    z[labels == 1] = coupled(z[labels == 1], inside, 0.6)
    training = Labelled(z[:200].astype(np.float32), labels[:200])
    fitted, without = fit(training, graph), fit(training, graph, blocks=["coherence"])
    found = fitted.predict(z[200:])
    assert roc_auc_score(labels[200:], found[:, 1]) > 0.99
    assert roc_auc_score(labels[200:], without.predict(z[200:])[:, 1]) < 0.98
    weights = task_of(labels).margin_weights(labels[200:])
    best = max(fitted.communities(z[200:], weights), key=lambda used: used.importance)
    assert (best.block, (best.members[:40] < 150).mean() > 0.9) == ("subnetwork", True)
    kept = KeptFit(fitted.state, {}, task_of(labels), training_data(training).features, graph)
    np.testing.assert_allclose(MODEL.restore(kept)(z[200:]), found, atol=1e-6)


def test_normal_scores_are_broken_lines_that_make_a_skewed_gene_normal():
    rng = np.random.default_rng(0)
    training, new = rng.lognormal(size=(2, 500, 3)).astype(np.float32)
    training[:400, 2] = 0  # as a gene that few patients express
    lines, scores = NormalScores.fit(training)
    expected = [np.interp(*gene) for gene in zip(3 * new.T - 1, *lines, strict=True)]
    np.testing.assert_allclose(lines.of(3 * new - 1).T, expected, atol=1e-5)
    assert np.corrcoef(scores[:, 0], np.log(training[:, 0]))[0, 1] > 0.98


def test_a_weak_shift_that_a_module_shares_is_found_unless_the_labels_chose_the_genes():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    z = rng.normal(size=(400, 240)) + 0.25 * np.outer(labels - 0.5, np.arange(240) < 30)
    training = Labelled(z[:200], labels[:200])
    fitted, ridge = fit(training), fit(training, None, MODELS["ridge"])
    ours, plain = (roc_auc_score(labels[200:], f.predict(z[200:])[:, 1]) for f in (fitted, ridge))
    assert (fitted.blocks, ours > plain + 0.05) == (("means",), True)
    assert fit(training, labels_chose_genes=True).blocks == ()


def test_least_squares_on_whitened_columns_is_the_mixed_models_estimate():
    rng = np.random.default_rng(0)
    genes, age, term, outcome = (rng.normal(size=(40, width)) for width in (60, 1, 1, 1))
    whiten = Spectrum.of(genes, age).whiten
    covariance = np.eye(40) + genes @ genes.T
    expected = sm.GLS(outcome, np.c_[term, age, np.ones(40)], covariance).fit().params[0]
    assert sm.OLS(whiten(outcome), whiten(term)).fit().params[0] == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 4])
def test_a_term_is_seldom_taken_in_vain_even_if_patients_have_several_samples(copies):
    rng, groups, taken = np.random.default_rng(0), np.arange(100).repeat(copies), 0
    for _ in range(200):
        columns = rng.normal(size=(100, 51))[groups]
        columns -= columns.mean(axis=0)
        taken += bool(forward_steps(columns[:, 1:], columns[:, :1], groups, np.full(50, 1 / 50)))
    assert taken <= 14  # 5%, and its noise


@pytest.mark.parametrize("along", ["string", "another graph", None])
def test_in_real_tumours_it_gains_only_from_an_effect_along_its_own_graph(along):
    folder = shared_data("suite/tcga_kirc")
    stages = pd.read_csv(folder / "samples.csv", index_col=0)["stage_group"].dropna()
    values = pd.read_csv(folder / "expression.csv.gz", index_col=0).loc[stages.index]
    values = values.loc[:, values.std() > 0]
    links = pd.read_csv(shared_data("networks/string_700.tsv.gz"), sep="\t", dtype=str)
    ends = np.array([values.columns.get_indexer(links[end]) for end in ("gene1", "gene2")])
    string = Graph.from_pairs(list(values.columns), *ends[:, (ends >= 0).all(axis=0)])
    z, late = ((values - values.mean()) / values.std()).to_numpy(), (stages == "late").to_numpy()
    if along:
        graph = string if along == "string" else rewired(string, np.random.default_rng(0))
        z[late] = coupled(z[late], graph, 0.3)
    z, labels = z.clip(-5, 5), late.astype(int)
    data = training_data(Labelled(z[::2], labels[::2]), graph=string)
    fits = MODEL.fit_one(data, {}), MODELS["ridge"].fit_one(replace(data, graph=None), {})
    ours, ridge = (roc_auc_score(labels[1::2], f.predict(z[1::2])[:, 1]) for f in fits)
    # About one fit in twenty takes a term in vain, as this one does.
    assert ours > ridge + 0.15 if along == "string" else ridge - 0.04 < ours < ridge + 0.01
