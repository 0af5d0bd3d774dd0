"""The kinds of graph that a study may name."""

from omicsbench.graph_kinds.base import GraphSpec
from omicsbench.graph_kinds.edges import EdgesSpec
from omicsbench.graph_kinds.true_graph import TrueGraphSpec
from omicsbench.graph_kinds.wgcna import WgcnaSpec

GRAPH_KINDS: dict[str, type[GraphSpec]] = {
    "wgcna": WgcnaSpec,
    "edges": EdgesSpec,
    "true_graph": TrueGraphSpec,
}
