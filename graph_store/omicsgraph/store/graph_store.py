"""The public face of a store. Each method loads only the code that it needs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from omicsbase.errors import InputError
from omicsbase.paths import PathName
from omicsgraph.graphs.graph import Graph
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler

if TYPE_CHECKING:
    import pandas as pd

    from omicsgraph.measures.association import PatientsByGenes
    from omicsgraph.modules.modules import Modules


class GraphStore(Storage):
    """A zarr folder of named gene-gene matrices, graphs and modules, created by the first write.

    Where entries share a name, say `matrices/NAME`, `graphs/NAME` or `modules/NAME`.

    Parameters
    ----------
    path
        The folder, as a path or a URL.

    Examples
    --------
    >>> from omicsgraph import GraphStore
    >>> GraphStore("new.zarr").graphs()
    []
    """

    def add_matrix(
        self,
        name: str,
        data: "PatientsByGenes",
        *,
        measure: str = "pearson",
        tile: int | None = None,
        scheduler: Scheduler = "threads",
    ) -> Matrix:
        """Compute the association of every pair of genes, or the tiles that are still missing.

        Parameters
        ----------
        name
            Its name in the store.
        data
            A DataFrame of patients by genes, with NaN where a value is missing.
        measure
            "pearson", "spearman", "bicor" or "dcor".
        tile
            The most genes along a tile's side.
        scheduler
            Where the tiles are computed: anything that `dask.compute` takes.

        Returns
        -------
        Matrix
            The stored matrix, whose `values` are read on indexing.

        Examples
        --------
        >>> import pandas as pd
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> table = pd.DataFrame({"A": [1, 2, 3, 4], "B": [1, 2, 4, 3], "C": [2, 3, 1, 4]})
        >>> store.add_matrix("r", table)
        <Matrix r: pearson, 3 genes>
        """
        from omicsgraph.measures.association import Association

        return Association.of(data, measure).compute(self, name, tile=tile, scheduler=scheduler)

    def add_graph(
        self,
        name: str,
        data: "PatientsByGenes | Matrix | Sequence[str] | None" = None,
        *,
        kind: str = "wgcna",
        scheduler: Scheduler = "threads",
        **settings: Any,
    ) -> Graph:
        """Build a graph from measurements, or match a network to their genes.

        Parameters
        ----------
        name
            Its name in the store.
        data
            A DataFrame of patients by genes, or a stored matrix. A network also takes a list of
            genes, or nothing to be stored whole.
        kind
            "wgcna", "density" or "knn" from data; "string", "edges" or "pathways" from files.
        scheduler
            Where the tiles are computed: anything that `dask.compute` takes.
        **settings
            Those of the kind, such as `density` or `path`.

        Returns
        -------
        Graph
            The stored graph.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.add_graph("net", store.matrix("r"), kind="density", threshold=0.5)
        <Graph: 3 genes, 1 edges>
        """
        from omicsgraph.store.build import add_graph

        return add_graph(self, name, data, {"kind": kind, **settings}, scheduler)

    def add_control(self, name: str, of: str, *, control: str = "rewired", seed: int = 0) -> Graph:
        """Draw a null graph from a stored graph.

        Parameters
        ----------
        name
            Its name in the store.
        of
            The real graph's name.
        control
            "empty", "random", "rewired" or "permuted".
        seed
            The same seed draws the same graph.

        Returns
        -------
        Graph
            The stored control.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.add_control("null", "net", control="empty").edge_count
        0
        """
        from omicsgraph.store.build import add_control

        return add_control(self, name, self.graph(of), control, seed)

    def add_modules(
        self,
        name: str,
        data: "PatientsByGenes",
        *,
        scheduler: Scheduler = "threads",
        **settings: Any,
    ) -> "Modules":
        """Find WGCNA's modules, with all genes in one block.

        Parameters
        ----------
        name
            Their name in the store.
        data
            A DataFrame of patients by genes, normalised and on a log scale. Samples that lack half
            of the genes are left out, and counted in `attrs["samples_left_out"]`.
        scheduler
            Where the tiles are computed: anything that `dask.compute` takes.
        **settings
            `measure`, `network`, `power` and `r2_cut` as for a graph; `tom_type`, `min_size`,
            `deep_split`, `cut_height` and `merge_height`.

        Returns
        -------
        Modules
            The stored modules.

        Examples
        --------
        >>> import numpy as np, pandas as pd
        >>> from omicsgraph import GraphStore
        >>> rng = np.random.default_rng(0)
        >>> shared = rng.normal(size=(60, 2)).repeat([40, 30], axis=1)
        >>> genes = pd.DataFrame(shared + rng.normal(0, 0.5, (60, 70))).add_prefix("g")
        >>> genes.to_csv("genes.csv", index=False)
        >>> GraphStore("s.zarr").add_modules("m", genes, power=6)
        <Modules: 2 among 70 genes>
        """
        from omicsgraph.store.build import add_modules

        add_modules(self, name, data, settings, scheduler)
        return self.modules(name)

    def modules(self, name: str) -> "Modules":
        """Open stored modules.

        Parameters
        ----------
        name
            Their name in the store.

        Returns
        -------
        Modules
            Their genes, and the methods that ask about them.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> GraphStore("s.zarr").modules("m").colours
        ['turquoise', 'blue']
        """
        from omicsgraph.modules.modules import Modules

        genes, arrays, attrs = self.read_modules(name.removeprefix("modules/"))
        return Modules(tuple(genes), arrays, attrs, self)

    def ls(self) -> "pd.DataFrame":
        """List the matrices, graphs and modules, unfinished ones too.

        Returns
        -------
        DataFrame
            A row each: `name`, `type`, `kind`, `measure`, `genes`, `edges` and `complete`.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.ls()["name"].tolist()
        ['r', 'net', 'null']
        """
        from omicsgraph.store.queries import listing

        return listing(self)

    def info(self, name: str, *, paths: bool = False) -> dict[str, Any]:
        """Read an entry's recipe and statistics.

        Parameters
        ----------
        name
            A matrix, a graph or modules.
        paths
            Whether to add a graph's clustering, mean path length and diameter, which take time in
            proportion to genes x edges.

        Returns
        -------
        dict
            Its attributes.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.info("net", paths=True)["statistics"]["diameter"]
        1
        """
        entry_type, name = self.locate(name)
        attrs = self.attributes(entry_type, name)
        if paths and entry_type == "graphs":
            from omicsgraph.graphs.path_lengths import path_statistics

            attrs["statistics"] |= path_statistics(self.graph(name))
        return attrs

    def neighbors(self, name: str, gene: str, k: int = 10) -> "pd.DataFrame":
        """Find a gene's strongest neighbours: by absolute association, or by edge weight.

        Parameters
        ----------
        name
            A matrix or a graph.
        gene
            The gene's name.
        k
            How many to give.

        Returns
        -------
        DataFrame
            A row per `gene`, the strongest first, with its value.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.neighbors("r", "A")["gene"].tolist()
        ['B', 'C']
        """
        from omicsgraph.store.queries import neighbors

        entry = self._entry(name)
        behind = "overlap_matrix" if "overlap_matrix" in entry.attrs else "matrix"
        return neighbors(entry, gene, k, self.matrix_behind(entry.attrs, behind))

    def submatrix(
        self, name: str, genes: Sequence[str], columns: Sequence[str] | None = None
    ) -> "pd.DataFrame":
        """Read a matrix's values among some genes.

        Parameters
        ----------
        name
            A matrix.
        genes
            Those of the rows.
        columns
            Those of the columns, if they are others.

        Returns
        -------
        DataFrame
            The values, labelled by gene.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> print(store.submatrix("r", ["A"], ["B"]).loc["A", "B"])
        0.8
        """
        from omicsgraph.store.queries import submatrix

        return submatrix(self.matrix(name), genes, genes if columns is None else columns)

    def subgraph(self, name: str, genes: Sequence[str], *, hops: int = 0) -> Graph:
        """Cut a graph to some genes and their surroundings.

        Parameters
        ----------
        name
            A graph.
        genes
            The genes to start from.
        hops
            Genes within this many edges of them are taken too.

        Returns
        -------
        Graph
            The edges among those genes. It is not stored.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.subgraph("net", ["A"], hops=1).node
        ('A', 'B')
        """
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
        """Describe the graph that each threshold would give.

        Parameters
        ----------
        name
            A matrix, which is cut by absolute value, or a weighted graph, which is cut by weight.
        thresholds
            By default 0.1 to 0.9.
        network, power
            To cut a matrix by WGCNA's adjacency instead.
        scheduler
            Where the tiles are computed: anything that `dask.compute` takes.

        Returns
        -------
        DataFrame
            A row per `threshold`, with that graph's statistics.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.thresholds("r", [0.3, 0.5])["edges"].tolist()
        [2, 1]
        """
        from omicsgraph.store.queries import across_thresholds

        return across_thresholds(self._entry(name), thresholds, network, power, scheduler)

    def export(
        self, name: str, path: PathName, format: str | None = None, *, replace: bool = False
    ) -> None:
        """Write a graph for Cytoscape, NetworkX, SciPy or PyG; or a matrix or modules as a table.

        Parameters
        ----------
        name
            A graph, a matrix or modules.
        path
            A .tsv or .csv file; for a matrix also .npz, and for a graph also .graphml, .npz or .pt.
        format
            For a graph, "edges", "graphml", "scipy" or "pyg", if the extension does not tell.
        replace
            Whether an existing file may be replaced.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.export("net", "net.graphml")
        """
        from omicsgraph.graphs.export import export_graph
        from omicsgraph.store.tables import export_matrix, export_table

        # A name that several entries share means the graph.
        entry_type, name = ("graphs", name) if name in self.graphs() else self.locate(name)
        if entry_type == "graphs":
            export_graph(self.graph(name), path, format, replace=replace)
        elif format:
            raise InputError("only a graph takes a format; the file's extension tells it here")
        elif entry_type == "matrices":
            export_matrix(self.matrix(name), path, replace=replace)
        else:
            export_table(self.modules(name).to_pandas(), path, replace=replace)

    def _entry(self, name: str) -> Matrix | Graph:
        entry_type, name = self.locate(name)
        if entry_type == "modules":
            raise InputError(f"{name} holds modules; name a matrix or a graph")
        return self.graph(name) if entry_type == "graphs" else self.matrix(name)
