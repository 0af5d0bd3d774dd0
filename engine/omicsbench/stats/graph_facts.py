"""The stored graphs of a cohort: degrees, hubs, the scale-free fit and pathways."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from omicsbase.errors import InputError
from omicsbench.core.arms import REAL
from omicsbench.core.priors import REMOVALS
from omicsbench.results.tables import Row
from omicsbench.stats.pathways import pathway_scores
from omicsgraph.graphs.graph import Graph
from omicsgraph.store.graph_store import GraphStore

RowsByTable = dict[str, list[Row]]

_SPLITS = 5  # one repeat of the usual folds
_HUBS = 15  # the rows of their table
_DEGREE_BINS = 25  # the most bars of their histogram
_MOST_EDGES = 2_000_000  # for pathways, whose null rewires the graph several times
_FROM_PATHWAYS = ("string", "pathways")  # the kinds of graph that draw on pathway databases


def graph_facts(
    built: pd.DataFrame, gene_sets: pd.DataFrame, kinds: dict[str, str], store: GraphStore
) -> RowsByTable:
    """Of the first point of the `nodes` grid, over the first splits. `built` lists the graphs."""
    rows: RowsByTable = defaultdict(list)
    first = built[(built["nodes"] == built["nodes"].iloc[0]) & (built["split"] < _SPLITS)]
    with_edges = first[~first["control"].isin(REMOVALS)]
    for (name, control), listed in with_edges.groupby(["graph", "control"], sort=False):
        if control != REAL and gene_sets.empty:
            continue
        try:
            graphs = [store.graph(stored) for stored in listed["stored_as"]]
        except InputError:  # a shared store may have moved; the report says which graphs it lacks
            continue
        if control == REAL:
            for table, described in _description(graphs).items():
                rows[table] += [{"graph": name, **row} for row in described]
        if gene_sets.empty or graphs[0].edge_count > _MOST_EDGES:
            continue
        is_circular = control == REAL and kinds[name] in _FROM_PATHWAYS
        where = {"graph": name, "control": control, "circular": is_circular}
        rows["pathways"] += [where | row for row in _against_gene_sets(graphs, gene_sets)]
    return rows


def _against_gene_sets(graphs: list[Graph], gene_sets: pd.DataFrame) -> Iterator[Row]:
    for collection, members in gene_sets.groupby("collection"):
        scores = [pathway_scores(graph, members, seed) for seed, graph in enumerate(graphs)]
        means = pd.DataFrame(scores).mean().to_dict()
        null = means.get("null_edges_inside", np.nan)
        enrichment = means["edges_inside"] / null if null > 0 else np.nan
        yield {"collection": collection, **means, "enrichment": enrichment}


def _description(graphs: list[Graph]) -> RowsByTable:
    degrees = pd.concat(pd.Series(graph.degrees(), graph.node) for graph in graphs)
    attrs = graphs[0].attrs
    fits = attrs.get("soft_threshold", ())
    return {
        "degrees": _histogram(degrees),
        "hubs": _hubs(degrees, len(graphs)),
        "scale_free": [fit | {"chosen": fit["power"] == attrs["power"]} for fit in fits],
    }


def _histogram(degrees: pd.Series) -> list[Row]:
    width = ceil((degrees.max() + 1) / _DEGREE_BINS)
    shares = (degrees // width * width).value_counts(normalize=True).sort_index()
    return [{"from": low, "to": low + width, "share": share} for low, share in shares.items()]


def _hubs(degrees: pd.Series, splits: int) -> list[Row]:
    by_gene = degrees.groupby(level=0)
    selected = by_gene.size() / splits
    # A gene that a split did not select has no neighbours there.
    means = (by_gene.sum() / splits).sort_values(ascending=False, kind="stable")
    hubs = means[means > 0][:_HUBS]
    return [
        {"gene": gene, "degree": mean, "selected": selected[gene]} for gene, mean in hubs.items()
    ]
