"""A study's `graphs`, and binding them to a cohort."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny, ValidationInfo

from omicsbase.errors import InputError, counted, require_known, require_unique, some
from omicsbase.schema import Listed, shorthand
from omicsbench.core.arms import NO_GRAPH
from omicsbench.core.cohort import Cohort
from omicsgraph import kinds
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import FromNetwork, Recipe
from omicsgraph.store.notes import notes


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
    names = cohort.layer.network_names()
    graph, gene_of = recipe.graph(names), dict(zip(names, cohort.layer.genes, strict=True))
    coverage = graph.attrs["coverage"]
    for listed in ("unmatched", "ambiguous"):
        coverage[listed] = [gene_of[name] for name in coverage[listed]]
    return replace(graph, node=cohort.layer.genes)


def network_note(name: str, network: Graph) -> str:
    edges = counted(network.edge_count, "edge" if (network.weight == 1).all() else "weighted edge")
    return " ".join([f"{name} has {edges} among the cohort's genes.", *notes(network.attrs)])


def _graph_of_its_kind(given: Any, info: ValidationInfo) -> Recipe:
    given = shorthand("kind")(given)
    if not isinstance(given, dict) or "kind" not in given:
        raise ValueError(f"a graph needs a kind: one of {some(GRAPH_KINDS, 15)}")
    kind = GRAPH_KINDS[require_known(str(given["kind"]), GRAPH_KINDS, "kind")]
    return kind.model_validate({"name": given["kind"], **given}, context=info.context)


def named_apart(graphs: list[Recipe]) -> list[Recipe]:
    require_unique((graph.name for graph in graphs), "two graphs have the name")
    if any(graph.name == NO_GRAPH for graph in graphs):
        raise ValueError(f"the name {NO_GRAPH!r} stands for graph-free models; choose another")
    return graphs


Graphs = Annotated[
    Listed[Annotated[SerializeAsAny[Recipe], BeforeValidator(_graph_of_its_kind)]],
    AfterValidator(named_apart),
]
