"""A network from any edge list."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from omicsbase.schema import InputFile
from omicsgraph.kinds.base import FromNetwork
from omicsgraph.networks.edge_list import read_edge_list
from omicsgraph.networks.network import Network


class Edges(FromNetwork):
    path: InputFile
    columns: Annotated[list[str], Field(min_length=2, max_length=3)] | None = None
    weighted: bool = True

    def read(self, genes: Sequence[str] | None) -> Network:
        graph = read_edge_list(self.path, genes or (), self.columns, weighted=self.weighted)
        return Network(self.path.name, graph)
