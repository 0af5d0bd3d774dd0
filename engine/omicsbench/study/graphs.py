"""Binds a study's graph recipes to a cohort."""

from dataclasses import replace

from omicsbench.cohorts.cohort import Cohort
from omicsgraph import kinds
from omicsgraph.errors import InputError, counted
from omicsgraph.graph import Graph
from omicsgraph.kinds.base import FromNetwork, Recipe
from omicsgraph.notes import notes


class TrueGraph(Recipe):
    """The graph that a simulated cohort was generated from."""


GRAPH_KINDS: dict[str, type[Recipe]] = {**kinds.GRAPH_KINDS, "true_graph": TrueGraph}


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
    names = cohort.network_names()
    graph, gene_of = recipe.graph(names), dict(zip(names, cohort.genes, strict=True))
    coverage = graph.attrs["coverage"]
    for listed in ("unmatched", "ambiguous"):
        coverage[listed] = [gene_of[name] for name in coverage[listed]]
    return replace(graph, node=cohort.genes)


def network_note(name: str, network: Graph) -> str:
    edges = counted(network.edge_count, "edge" if (network.weight == 1).all() else "weighted edge")
    return " ".join([f"{name} has {edges} among the cohort's genes.", *notes(network.attrs)])
