"""Binds a study's networks to a cohort's genes."""

from dataclasses import replace

from omicsbase.errors import InputError, counted
from omicsbench.core.cohort import Cohort
from omicsbench.study.graphs import TrueGraph
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import FromNetwork, Recipe
from omicsgraph.store.notes import notes


def fixed_network(recipe: Recipe, cohort: Cohort) -> Graph | None:
    """The graph over all of the cohort's genes, unless each split builds its own."""
    if isinstance(recipe, FromNetwork):
        return _matched(recipe, cohort)
    if not isinstance(recipe, TrueGraph):
        return None
    if cohort.true_graph is None:
        raise InputError("only a simulated cohort has a true_graph; list it under that cohort")
    return cohort.true_graph


def _matched(recipe: FromNetwork, cohort: Cohort) -> Graph:
    names = cohort.layer.network_names()
    graph = recipe.graph(names)
    gene_of = dict(zip(names, cohort.layer.genes, strict=True))
    coverage = graph.attrs["coverage"]
    for listed in ("unmatched", "ambiguous"):
        coverage[listed] = [gene_of[name] for name in coverage[listed]]
    return replace(graph, node=cohort.layer.genes)


def network_note(name: str, network: Graph) -> str:
    edges = counted(network.edge_count, "edge" if (network.weight == 1).all() else "weighted edge")
    return " ".join([f"{name} has {edges} among the cohort's genes.", *notes(network.attrs)])
