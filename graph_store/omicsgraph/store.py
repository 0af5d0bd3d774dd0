"""The public face of a store. Each method loads only the code that it needs."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from omicsgraph.errors import InputError
from omicsgraph.graph import Graph
from omicsgraph.matrix import Matrix
from omicsgraph.storage import Storage
from omicsgraph.tiles import Scheduler

if TYPE_CHECKING:
    import pandas as pd

    from omicsgraph.association import Table


class GraphStore(Storage):
    """A zarr folder of named gene-gene matrices and graphs, created by the first write.

    Where a matrix and a graph share a name, say `matrices/NAME` or `graphs/NAME`.
    """

    def add_matrix(
        self,
        name: str,
        data: "Table",
        *,
        measure: str = "pearson",
        tile: int | None = None,
        scheduler: Scheduler = "threads",
    ) -> Matrix:
        """Compute the associations among the columns of `data` [patients, genes]."""
        from omicsgraph.association import Association

        return Association.of(data, measure).compute(self, name, tile=tile, scheduler=scheduler)

    def add_graph(
        self,
        name: str,
        data: "Table | Matrix | Sequence[str] | None" = None,
        *,
        kind: str = "wgcna",
        scheduler: Scheduler = "threads",
        **settings: Any,
    ) -> Graph:
        """Build a graph from a table or a matrix, or match a network to their genes."""
        from omicsgraph.build import add_graph

        return add_graph(self, name, data, {"kind": kind, **settings}, scheduler)

    def add_control(self, name: str, of: str, *, control: str = "rewired", seed: int = 0) -> Graph:
        from omicsgraph.build import add_control

        return add_control(self, name, self.graph(of), control, seed)

    def ls(self) -> "pd.DataFrame":
        from omicsgraph.queries import listing

        return listing(self)

    def info(self, name: str, *, paths: bool = False) -> dict[str, Any]:
        """An entry's attributes. `paths` adds a graph's clustering, path length and diameter."""
        section, name = self.locate(name)
        attrs = self.attributes(section, name)
        if paths and section == "graphs":
            from omicsgraph.paths import path_statistics

            attrs["statistics"] |= path_statistics(self.graph(name))
        return attrs

    def neighbors(self, name: str, gene: str, k: int = 10) -> "pd.DataFrame":
        """A gene's `k` strongest neighbours: by absolute association, or by edge weight."""
        from omicsgraph.queries import neighbors

        entry = self._entry(name)
        return neighbors(entry, gene, k, self._matrix_behind(entry))

    def submatrix(
        self, name: str, genes: Sequence[str], columns: Sequence[str] | None = None
    ) -> "pd.DataFrame":
        from omicsgraph.queries import submatrix

        return submatrix(self.matrix(name), genes, genes if columns is None else columns)

    def subgraph(self, name: str, genes: Sequence[str], *, hops: int = 0) -> Graph:
        """The edges among `genes` and the genes within `hops` edges of them."""
        graph = self.graph(name)
        if hops < 0 or not len(genes):
            raise InputError("a subgraph needs one gene or more, and hops of 0 or more")
        return graph.subgraph([graph.node[i] for i in graph.around(graph.positions(genes), hops)])

    def thresholds(
        self,
        name: str,
        thresholds: Sequence[float] | None = None,
        *,
        network: str | None = None,
        power: int | None = None,
        scheduler: Scheduler = "threads",
    ) -> "pd.DataFrame":
        """The statistics of the pairs above each threshold.

        A graph is cut by weight. A matrix is cut by absolute value or, given `network` and `power`,
        by WGCNA's adjacency.
        """
        from omicsgraph.queries import across_thresholds

        return across_thresholds(self._entry(name), thresholds, network, power, scheduler)

    def export(
        self,
        name: str,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        replace: bool = False,
    ) -> None:
        from omicsgraph.export import export_graph

        export_graph(self.graph(name), path, format, replace=replace)

    def _entry(self, name: str) -> Matrix | Graph:
        section, name = self.locate(name)
        return self.graph(name) if section == "graphs" else self.matrix(name)

    def _matrix_behind(self, entry: Matrix | Graph) -> Matrix | None:
        name = entry.attrs.get("overlap_matrix") or entry.attrs.get("matrix")
        if name is None or not self.has("matrices", name):
            return None
        # The name may since have been given to another matrix.
        matrix = self.matrix(name)
        same_data = matrix.attrs["input_hash"] == entry.attrs["input_hash"]
        recipe = matrix.attrs["recipe"]
        same_measure = recipe.get("of", recipe)["measure"] == entry.attrs["recipe"]["measure"]
        return matrix if same_data and same_measure else None
