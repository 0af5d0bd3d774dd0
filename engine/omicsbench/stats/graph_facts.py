"""The stored graphs of a cohort: degrees, hubs, the scale-free fit and pathways."""

from collections import defaultdict

import numpy as np
import pandas as pd

from omicsbase.errors import InputError
from omicsbench.core.arms import EMPTY, REAL
from omicsbench.results.tables import Row
from omicsbench.stats.pathways import pathway_scores
from omicsgraph.graphs.graph import Graph
from omicsgraph.store.graph_store import GraphStore

RowsByTable = dict[str, list[Row]]

_SPLITS, _HUBS, _DEGREE_BINS = 5, 15, 25
_MOST_EDGES = 2_000_000  # for pathways


def graph_facts(
    built: pd.DataFrame, gene_sets: pd.DataFrame, kinds: dict[str, str], store: GraphStore
) -> RowsByTable:
    """Of the first point of the `nodes` grid, over the first splits. `built` lists the graphs."""
    rows: RowsByTable = defaultdict(list)
    first = built[(built["nodes"] == built["nodes"].iloc[0]) & (built["split"] < _SPLITS)]
    for (name, control), listed in first[first["control"] != EMPTY].groupby(
        ["graph", "control"], sort=False
    ):
        if control != REAL and gene_sets.empty:
            continue
        try:
            graphs = [store.graph(stored) for stored in listed["stored_as"]]
        except InputError:  # a shared store may have moved; the report says which graphs it lacks
            continue
        if control == REAL:
            for table, found in _description(graphs).items():
                rows[table] += [{"graph": name, **row} for row in found]
        if gene_sets.empty or graphs[0].edge_count > _MOST_EDGES:
            continue
        for collection, members in gene_sets.groupby("collection"):
            scores = pd.DataFrame(pathway_scores(g, members, seed) for seed, g in enumerate(graphs))
            means = scores.mean().to_dict()
            null = means.get("null_edges_inside", np.nan)
            rows["pathways"].append(
                {"collection": collection, "graph": name, "control": control, **means}
                | {"enrichment": means["edges_inside"] / null if null > 0 else np.nan}
                | {"circular": control == REAL and kinds[name] in ("string", "pathways")}
            )
    return rows


def _description(graphs: list[Graph]) -> RowsByTable:
    degrees = pd.concat(pd.Series(graph.degrees(), graph.node) for graph in graphs)
    width = max(-(-int(degrees.max() + 1) // _DEGREE_BINS), 1)
    shares = (degrees // width * width).value_counts(normalize=True).sort_index()
    by_gene = degrees.groupby(level=0)
    # A gene that a split did not select has no neighbours there.
    hubs = (by_gene.sum() / len(graphs)).sort_values(ascending=False, kind="stable")[:_HUBS]
    selected, attrs = by_gene.size() / len(graphs), graphs[0].attrs
    fits = attrs.get("soft_threshold", ())
    return {
        "degrees": [{"from": low, "to": low + width, "share": s} for low, s in shares.items()],
        "hubs": [{"gene": g, "degree": d, "selected": selected[g]} for g, d in hubs.items() if d],
        "scale_free": [row | {"chosen": row["power"] == attrs["power"]} for row in fits],
    }
