"""A drawing of a study's graph around the genes that matter most."""

import networkx as nx
import numpy as np
import pandas as pd

from omicsbase.errors import InputError
from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView
from omicsbench.report.figure import Figure
from omicsbench.report.vega import layer, name
from omicsbench.results.explanations import Explanation
from omicsbench.results.folder import ResultFolder
from omicsgraph.store.graph_store import GraphStore

_SPLITS, _CENTRES, _NEIGHBOURS_EACH = 5, 10, 2
_ROLES = ["passes the null", "among the top", "neighbour"]
_SIDE = 330  # pixels


def neighbourhood(cohort: CohortView, explanation: Explanation) -> Figure | None:
    """On the model's own graph or, if it has none, on the study's first."""
    built = cohort["graphs"]
    built = built[(built["control"] == REAL) & (built["split"] < _SPLITS)]
    if explanation.graph != NO_GRAPH:
        built = built[built["graph"] == explanation.graph]
    if built.empty:
        return None
    first = built.iloc[0]
    built = built[(built["graph"] == first["graph"]) & (built["nodes"] == first["nodes"])]
    prefix = f"{next(iter(cohort.facts.layers))}:" if len(cohort.facts.layers) > 1 else ""
    genes = explanation.genes[explanation.genes["gene"].str.startswith(prefix)]
    genes = genes.set_axis(genes["gene"].str.removeprefix(prefix))
    centres = genes.index[genes["importance"] > 0][:_CENTRES].tolist()
    try:
        store = GraphStore(ResultFolder(cohort.results.path).graph_store(cohort.manifest))
        edges = pd.concat(store.graph(one).to_pandas() for one in built["stored_as"])
    except InputError:  # a shared store may have moved
        return None
    drawn = _around(edges, len(built), centres, genes["importance"])
    if not drawn.number_of_edges():
        return None
    symbols = dict(cohort["genes"][["gene", "symbol"]].drop_duplicates("gene").to_numpy())
    roles = {gene: _ROLES[not genes["passes_null"][gene]] for gene in centres}
    caption = (
        f"The top genes in {first['graph']}, each with its {_NEIGHBOURS_EACH} most important "
        "neighbours. A line is an edge of at least half the splits."
    )
    return Figure("neighbourhood", caption, _drawing(drawn, symbols, roles))


def _around(
    edges: pd.DataFrame, splits: int, centres: list[str], importance: pd.Series
) -> nx.Graph:
    times = edges.groupby(["source", "target"]).size()
    steady = nx.Graph(times.index[2 * times >= splits].tolist())
    shown = dict.fromkeys(gene for gene in centres if gene in steady)
    for centre in [*shown]:
        others = sorted(set(steady[centre]).difference(centres))
        others.sort(key=lambda gene: -importance.get(gene, 0))
        shown |= dict.fromkeys(others[:_NEIGHBOURS_EACH])
    drawn = nx.Graph()
    drawn.add_nodes_from(shown)
    drawn.add_edges_from(
        (one, other) for one in centres if one in shown for other in steady[one] if other in shown
    )
    return drawn


def _drawing(graph: nx.Graph, symbols: dict[str, str], roles: dict[str, str]) -> vega.Spec:
    # Unconnected genes stand a little further apart than the farthest connected ones.
    steps = dict(nx.shortest_path_length(graph))
    apart = 1 + max(max(own.values()) for own in steps.values())
    distances = {one: dict.fromkeys(graph, apart) | steps[one] for one in graph}
    places = pd.DataFrame(nx.kamada_kawai_layout(graph, distances), index=["x", "y"]).T
    nodes = places.assign(
        gene=[symbols.get(gene, gene) for gene in places.index],
        role=[roles.get(gene, _ROLES[-1]) for gene in places.index],
    )
    ends = [np.r_[places.loc[one], places.loc[other]] for one, other in graph.edges]
    lines = vega.values(pd.DataFrame(ends, columns=["x", "y", "x2", "y2"]))
    look = {"type": "quantitative", "axis": None, "scale": {"zero": False, "padding": 28}}
    at = {"x": {"field": "x", **look}, "y": {"field": "y", **look}}
    colours = {"domain": _ROLES, "range": [vega.COLOURS[1], vega.COLOURS[0], "#b8c0c8"]}
    style = {"color": "#c5ccd3", "tooltip": None}
    labels = {"color": "black", "dy": -11, "fontSize": 10, "limit": 80}
    marks = [
        layer("rule", style, **at, x2={"field": "x2"}, y2={"field": "y2"}) | {"data": lines},
        layer("circle", {"size": 110, "opacity": 1}, **at, color=name("role", scale=colours)),
        layer("text", labels, **at, text={"field": "gene"}),
    ]
    return vega.chart(nodes, layer=marks, width=_SIDE, height=_SIDE)
