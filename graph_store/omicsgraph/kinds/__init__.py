"""The kinds of graph. Each is a recipe: its settings, and how they make a graph."""

from omicsgraph.kinds.associations import Density, Knn
from omicsgraph.kinds.base import Recipe
from omicsgraph.kinds.edges import Edges
from omicsgraph.kinds.pathways import Pathways
from omicsgraph.kinds.string import String
from omicsgraph.kinds.wgcna import Wgcna

GRAPH_KINDS: dict[str, type[Recipe]] = {
    "wgcna": Wgcna,
    "density": Density,
    "knn": Knn,
    "string": String,
    "edges": Edges,
    "pathways": Pathways,
}
