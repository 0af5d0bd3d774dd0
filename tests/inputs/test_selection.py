from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import naive_dcor
from omicsbench.core.splits import Split
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.steps.selectors import SELECTORS
from omicsbench.steps.step import PreparationRules
from omicsbench.study.nodes import Nodes
from omicsgraph import Graph
from support import cohort_from

SPLIT = Split(0, np.arange(30), np.arange(30, 36), np.arange(36, 45))


def select_genes(cohort, nodes, seed):
    return map(PreparedSplit(cohort, SPLIT, PreparationRules(), seed).select, nodes.selections())


def make_cohort():
    """g00 is constant in training, g01 is missing there, and the other 18 have gaps."""
    rng = np.random.default_rng(0)
    values = rng.normal(5, rng.uniform(0.5, 3, 20), (45, 20))
    values[rng.random(values.shape) < 0.1] = np.nan
    values[:30, 0], values[:30, 1] = 0.1, np.nan
    samples, genes = [f"s{n:02}" for n in range(45)], [f"g{n:02}" for n in range(20)]
    return cohort_from(samples, genes, values, list("abc") * 15)


def test_preparation_equals_scikit_learn():
    cohort = make_cohort()
    (selection,) = select_genes(cohort, Nodes(count="all"), seed=0)
    assert selection.data.features.genes == cohort.layer.genes[2:]
    peer = make_pipeline(SimpleImputer(), StandardScaler()).fit(cohort.layer.values[:30, 2:])
    for part, (values, _) in selection.data.parts.items():
        expected = peer.transform(cohort.layer.values[getattr(SPLIT, part), 2:])
        np.testing.assert_allclose(values, expected, atol=1e-6)


@pytest.mark.parametrize("selector", ["anova", "variance"])
def test_selectors_pick_the_top_of_scipy(selector):
    cohort = make_cohort()
    x, labels = SimpleImputer().fit_transform(cohort.layer.values[:30, 2:]), cohort.labels[:30]
    anova = stats.f_oneway(*(x[labels == label] for label in range(3))).statistic
    expected = {"anova": anova, "variance": x.var(axis=0)}[selector]
    top = np.sort(np.argsort(-expected)[:5])
    (selection,) = select_genes(cohort, Nodes(select=selector, count=5), seed=0)
    assert selection.data.features.genes == tuple(
        cohort.layer.genes[2 + position] for position in top
    )
    np.testing.assert_allclose(selection.scores, expected[top])


def test_subnetworks_grow_from_the_best_gene_by_the_best_neighbour():
    rng, labels = np.random.default_rng(0), np.arange(45) % 2
    values = rng.normal(size=(45, 200))
    genes = [f"g{n:03}" for n in range(200)]
    cohort = cohort_from([f"s{n:02}" for n in range(45)], genes, values, [*map(str, labels)])
    network = nx.random_regular_graph(4, 200, seed=0)
    graph = Graph.from_pairs(genes, *np.array(network.edges).T)
    score = stats.f_oneway(values[:30:2], values[1:30:2]).statistic.__getitem__
    expected = set()
    for size in (10, 10, 5):
        grown = {max(set(network) - expected, key=score)}
        while len(grown) < size:
            grown.add(max(nx.node_boundary(network, grown) - expected, key=score))
        expected |= grown

    (selection,) = Nodes(select="subnetwork", count=25).selections()
    prepared = PreparedSplit(cohort, SPLIT, PreparationRules(), 0)
    found = prepared.select(selection, graph=graph).data.features.genes
    assert found == tuple(genes[position] for position in sorted(expected))
    (by_anova,) = select_genes(cohort, Nodes(count=25), seed=0)
    no_edges = Graph.from_pairs(genes, *graph.edge_index[:, :0])
    assert (
        prepared.select(selection, graph=no_edges).data.content_hash == by_anova.data.content_hash
    )


def test_sizes_are_capped_by_the_usable_genes():
    def sizes(**options):
        return [
            len(s.data.features.genes)
            for s in select_genes(make_cohort(), Nodes(**options), seed=0)
        ]

    assert sizes(count=[4, 500]) == [4, 18]
    assert sizes(samples_per_node=[4, 0.5]) == [7, 18]


def scores(cohort, **options):
    (selection,) = select_genes(cohort, Nodes(count="all", **options), seed=0)
    return selection.scores, selection.data.parts["train"]


@pytest.mark.parametrize("coding", ["indicators", "code"])
def test_correlation_and_dcor_equal_their_oracles(coding):
    by_correlation, (z, labels) = scores(make_cohort(), select="correlation", class_coding=coding)
    by_dcor, _ = scores(make_cohort(), select="dcor", class_coding=coding)
    targets = np.eye(3)[labels] if coding == "indicators" else labels[:, None].astype(float)
    genes = z.T.astype(float)
    expected = [max(abs(stats.pearsonr(gene, t).statistic) for t in targets.T) for gene in genes]
    np.testing.assert_allclose(by_correlation, expected, atol=1e-6)
    expected = [naive_dcor.distance_correlation(gene[:, None], targets) for gene in genes]
    np.testing.assert_allclose(by_dcor, expected, atol=1e-6)


@pytest.mark.parametrize("selector", SELECTORS)
def test_no_selector_depends_on_the_order_of_classes_or_on_held_out_rows(selector):
    cohort = make_cohort()
    changed = replace(make_cohort(), labels=np.array([1, 0, 2])[cohort.labels])
    changed.layer.values[30:] = 99
    np.testing.assert_allclose(*(scores(one, select=selector)[0] for one in (cohort, changed)))


def test_random_genes_follow_the_seed():
    def drawn(seed):
        nodes = Nodes(select="random", count=5)
        return next(select_genes(make_cohort(), nodes, seed=seed)).data.features.genes

    assert drawn(1) == drawn(1) != drawn(2)
