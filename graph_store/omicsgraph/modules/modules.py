"""A network's stored modules, and the questions that they answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted, require_known, some
from omicsbase.paths import PathName, typed_path
from omicsbase.schema import as_list
from omicsgraph.graphs.graph import Graph, pair_count
from omicsgraph.modules.colours import colour
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Matrix
from omicsgraph.wgcna.adjacency import Adjacency

if TYPE_CHECKING:
    from omicsgraph.measures.association import PatientsByGenes

_LEAST_PATIENTS, _LEAST_GENES = 4, 5  # of a cohort, and of a module in it, for an eigengene
_SUBGRAPH_DENSITY, _LEAST_EDGES_PER_GENE = 0.1, 3


class _Cohort(NamedTuple):
    """A table, as the modules take it."""

    samples: pd.Index
    is_kept: np.ndarray  # of each sample: whether it has enough of the genes
    genes: np.ndarray  # [the network's genes, kept samples], NaN for a gene that the table lacks
    is_original: bool  # whether the modules were found in these values
    notes: list[str]

    def notes_with_names(self) -> list[str]:
        if self.is_kept.all():
            return [*self.notes]
        names = some(self.samples[~self.is_kept], 12)
        return [*self.notes, f"Left out {names}, with half or more of the genes missing."]


@dataclass(frozen=True, eq=False, repr=False)
class Modules:
    """WGCNA's modules, as a store gives them. They are numbered by size from 1, and 0 is none.

    A table that a method returns may have sentences on what was left out, in `attrs["notes"]`.

    Attributes
    ----------
    genes
        The genes' names.
    arrays
        The stored arrays by name, such as `module` [genes] and `kme` [genes, modules].
    attrs
        JSON facts, such as the `power`.

    Examples
    --------
    >>> from omicsgraph import GraphStore
    >>> GraphStore("s.zarr").modules("m").attrs["module_sizes"]
    [0, 40, 30]
    """

    genes: tuple[str, ...]
    arrays: dict[str, np.ndarray]
    attrs: dict[str, Any]
    _store: Storage

    @property
    def colours(self) -> list[str]:
        return [colour(module) for module in range(1, self.arrays["kme"].shape[1] + 1)]

    def to_pandas(self) -> pd.DataFrame:
        """List the genes, in the order of the data.

        Returns
        -------
        DataFrame
            `gene`, `module`, `colour`, `kme` in that module, the connectivities `k_total` and
            `k_within`, and a column `kme_COLOUR` for every module.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> GraphStore("s.zarr").modules("m").to_pandas()["colour"].unique().tolist()
        ['turquoise', 'blue']
        """
        labels, kme = self.arrays["module"], self.arrays["kme"]
        own = np.c_[np.full(len(kme), np.nan, kme.dtype), kme][np.arange(len(kme)), labels]
        columns = {"gene": self.genes, "module": labels, "colour": [*map(colour, labels)]}
        columns |= {"kme": own, "k_total": self.arrays["k_total"]}
        columns["k_within"] = np.where(labels > 0, self.arrays["k_within"], np.nan)
        every = pd.DataFrame(kme, columns=self.colours, dtype=kme.dtype).add_prefix("kme_")
        return pd.DataFrame(columns).join(every)

    def hubs(self, top: int = 10) -> pd.DataFrame:
        """Find the genes with the highest connectivity within each module.

        Parameters
        ----------
        top
            How many to give for a module.

        Returns
        -------
        DataFrame
            `module`, `colour`, `gene`, `k_within` and `kme`, the best connected first.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> GraphStore("s.zarr").modules("m").hubs(2)["module"].tolist()
        [1, 1, 2, 2]
        """
        if top < 1:
            raise InputError(f"top is {top}; ask for one gene or more")
        table = self.to_pandas()[["module", "colour", "gene", "k_within", "kme"]]
        table = table[table["module"] > 0].sort_values(["module", "k_within"], ascending=[1, 0])
        return table.groupby("module").head(top).reset_index(drop=True)

    def subgraph(
        self, module: int | str, *, top: int | None = None, threshold: float | None = None
    ) -> Graph:
        """Cut out a module, with the topological overlap for weights.

        Parameters
        ----------
        module
            Its number or colour.
        top
            Take only so many hubs.
        threshold
            Join the pairs above it. By default the strongest tenth is joined, and at least three
            pairs for each gene.

        Returns
        -------
        Graph
            It is not stored.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> GraphStore("s.zarr").modules("m").subgraph("blue", top=10)
        <Graph: 10 genes, 30 edges>
        """
        by_number = dict(zip(map(str, range(1, len(self.colours) + 1)), self.colours, strict=True))
        name = require_known(by_number.get(str(module), str(module)), self.colours, "module")
        overlap, hubs = (
            self._matrix("overlap_matrix"),
            self.hubs(len(self.genes) if top is None else top),
        )
        genes = np.sort(overlap.positions(hubs["gene"][hubs["colour"] == name].tolist()))
        source, target = np.triu_indices(len(genes), 1)
        weight = overlap.chunks.among(genes)[source, target]
        count = max(
            round(_SUBGRAPH_DENSITY * pair_count(len(genes))), _LEAST_EDGES_PER_GENE * len(genes)
        )
        kept = (
            np.argsort(-weight, kind="stable")[:count] if threshold is None else weight > threshold
        )
        return Graph.from_pairs(
            [overlap.genes[n] for n in genes], source[kept], target[kept], weight[kept]
        )

    def eigengenes(self, data: "PatientsByGenes") -> pd.DataFrame:
        """Compute the eigengenes of this cohort or another, from the stored loadings.

        Parameters
        ----------
        data
            A DataFrame of patients by genes. Each gene is standardised within it.

        Returns
        -------
        DataFrame
            Patients by modules, named by colour. Each column has length 1, as in R. A sample that
            lacks half of the genes stays blank.

        Examples
        --------
        >>> import pandas as pd
        >>> from omicsgraph import GraphStore
        >>> GraphStore("s.zarr").modules("m").eigengenes(pd.read_csv("genes.csv")).shape
        (60, 2)
        """
        cohort = self._aligned(data)
        table = self._eigengenes(cohort, cohort.notes_with_names())
        values = np.full((len(cohort.samples), table.shape[1]), np.nan)
        values[cohort.is_kept] = table
        with_blanks = pd.DataFrame(values, cohort.samples, table.columns)
        with_blanks.attrs = table.attrs
        return with_blanks

    def traits(
        self,
        data: "PatientsByGenes",
        samples: pd.DataFrame,
        *,
        survival: Sequence[Sequence[str]] = (),
        groups: pd.Series | None = None,
    ) -> pd.DataFrame:
        """Test every eigengene against every column of a sample table.

        Parameters
        ----------
        data
            A DataFrame of patients by genes.
        samples
            The traits, with the same ids for an index. Columns of text are categories.
        survival
            Pairs of a time and an event column, beyond those whose names tell. A third item is the
            value that means the event.
        groups
            Each sample's patient, by its id, if some have several samples.

        Returns
        -------
        DataFrame
            A row per `module`, `trait` and `level`: the `statistic`, "r" or "hazard_ratio", and its
            `estimate` from `low` to `high`; `p`, `p_rank` and `fdr`.

        Examples
        --------
        >>> import pandas as pd
        >>> from omicsgraph import GraphStore
        >>> genes = pd.read_csv("genes.csv")
        >>> found = GraphStore("s.zarr").modules("m").traits(genes, genes[["g69"]])
        >>> found.query("fdr < 0.001")["colour"].tolist()
        ['blue']
        """
        from omicsgraph.modules.traits import trait_table

        cohort = self._aligned(data)
        eigengenes = self._eigengenes(cohort, cohort.notes)
        if sparse := int((~cohort.is_kept).sum()):  # unnamed, as these notes go into the report
            eigengenes.attrs["notes"].append(
                f"Left out {counted(sparse, 'sample')} with half or more of the genes missing."
            )
        patients = pd.Series(cohort.samples if groups is None else groups, cohort.samples)
        patients = patients[cohort.is_kept]
        return trait_table(eigengenes, pd.DataFrame(samples), survival, patients)

    def enrich(
        self,
        gene_sets: PathName | Sequence[PathName],
        *,
        ids: Mapping[str, Sequence[str]] | None = None,
        min_size: int = 5,
        max_size: int = 500,
    ) -> pd.DataFrame:
        """Test every module against gene sets, with the network's genes as the background.

        Parameters
        ----------
        gene_sets
            One or more GMT files.
        ids
            The ids that each feature has in the sets, if it is a probe or a protein group.
        min_size, max_size
            How many of the network's genes a set may have.

        Returns
        -------
        DataFrame
            A row per `module` and `gene_set` that share `genes`, with the `fold`, `p` and `fdr`.

        Examples
        --------
        >>> from pathlib import Path
        >>> from omicsgraph import GraphStore
        >>> _ = Path("sets.gmt").write_text("last\\t\\tg65\\tg66\\tg67\\tg68\\tg69")
        >>> GraphStore("s.zarr").modules("m").enrich("sets.gmt")["colour"].tolist()
        ['blue']
        """
        from omicsgraph.modules.enrichment import enrichment_table

        self._require_some()
        paths = [typed_path(path) for path in as_list(gene_sets)]
        listed = {feature: as_list(own) for feature, own in (ids or {}).items()}
        return enrichment_table(
            self._network_genes, self._labels, paths, listed, (min_size, max_size)
        )

    def preservation(
        self, data: "PatientsByGenes", *, permutations: int = 200, seed: int = 0
    ) -> pd.DataFrame:
        """Measure how well each module holds in another cohort, beside random sets of its genes.

        Parameters
        ----------
        data
            A DataFrame of that cohort's patients by genes.
        permutations
            How many random sets to draw for a module.
        seed
            The same seed draws the same sets.

        Returns
        -------
        DataFrame
            A row per `module`: its mean `correlation` there, the `null_correlation` and their `p`;
            `z_density`, `z_connectivity` and `z_summary`.

        Examples
        --------
        >>> import pandas as pd
        >>> from omicsgraph import GraphStore
        >>> found = GraphStore("s.zarr").modules("m").preservation(pd.read_csv("genes.csv"))
        >>> (found["z_summary"] > 2).tolist()
        [True, True]
        """
        from omicsgraph.modules.preservation import preservation_table

        if permutations < 2 or seed < 0:
            raise InputError("there must be two permutations or more, and a seed of 0 or more")
        cohort = self._aligned(data)
        recipe = self.attrs["recipe"]
        adjacency = Adjacency(self._matrix("matrix").chunks, recipe["network"], self.attrs["power"])
        draws = {"permutations": permutations, "seed": seed}
        table = preservation_table(
            adjacency, self._labels, cohort.genes, recipe["measure"], **draws
        )
        notes = cohort.notes_with_names()
        if cohort.is_original:
            notes.append("The modules were found in this very table, so it cannot confirm them.")
        table.attrs["notes"] = notes
        return table

    def __repr__(self) -> str:
        return f"<Modules: {len(self.colours)} among {len(self.genes):,} genes>"

    def in_network(self, array: str) -> np.ndarray:
        """One of the `arrays`, without the genes that the network leaves out."""
        return self.arrays[array][self.arrays["in_network"]]

    @property
    def _labels(self) -> np.ndarray:
        return self.in_network("module")

    @property
    def _network_genes(self) -> list[str]:
        return [*compress(self.genes, self.arrays["in_network"])]

    def _require_some(self) -> None:
        if not self.colours:
            raise InputError("no module was found in this network")

    def _eigengenes(self, cohort: _Cohort, notes: list[str]) -> pd.DataFrame:
        """Of the samples that are kept."""
        from omicsgraph.modules.eigengenes import from_loadings, standardised

        labels = self._labels
        z = standardised(cohort.genes, labels)
        values = from_loadings(z, self.in_network("loading"), labels)
        present = np.bincount(labels, z.any(axis=1))[1:]
        lacking = present < np.minimum(np.bincount(labels)[1:], _LEAST_GENES)
        values[lacking] = np.nan
        table = pd.DataFrame(values.T, cohort.samples[cohort.is_kept], self.colours)
        table.attrs["notes"] = [*notes]
        if names := some(np.array(self.colours)[lacking], 12):
            blank = f"Under {_LEAST_GENES} genes are left of {names}, which stay blank."
            table.attrs["notes"].append(blank)
        return table

    def _aligned(self, data: "PatientsByGenes") -> _Cohort:
        from omicsgraph.measures.association import Association
        from omicsgraph.modules.screening import screen

        self._require_some()
        table = Association.of(data, "pearson")
        if len(table.values) < _LEAST_PATIENTS:
            raise InputError(
                f"genes are standardised within a cohort, so it needs {_LEAST_PATIENTS} patients"
            )
        names = self._network_genes
        listed = pd.Index(table.genes).get_indexer(self.genes)
        positions = listed[self.arrays["in_network"]]
        if not (shared := int((positions >= 0).sum())):
            raise InputError(
                f"the table has none of the modules' genes, such as {some(names[-2:])}; "
                f"its own look like {some(table.genes[-2:])}"
            )
        genes = np.where(positions[:, None] >= 0, table.values.T[positions], np.nan)
        samples = pd.Index(
            data.index if isinstance(data, pd.DataFrame) else data.rows, name="sample"
        )
        is_kept = np.ones(len(samples), bool)
        # Asked first, since modules of version 1 were found in every sample, however sparse.
        is_original = self._were_found_in(genes)
        if not is_original:
            # The store names no sample. Screening the same genes again finds those it left out.
            is_kept = screen(table.values[:, listed[listed >= 0]]).samples
            genes = genes[:, is_kept]
            is_original = not is_kept.all() and self._were_found_in(genes)
        note = (
            "These are not the values that the modules were found in. "
            f"They have {shared:,} of the network's {len(names):,} genes."
        )
        return _Cohort(samples, is_kept, genes, is_original, [] if is_original else [note])

    def _were_found_in(self, genes: np.ndarray) -> bool:
        from omicsgraph.measures.association import Association

        return Association(genes.T, self._network_genes).input_hash == self.attrs["input_hash"]

    def _matrix(self, key: str) -> Matrix:
        if (matrix := self._store.matrix_behind(self.attrs, key)) is None:
            raise InputError(
                f"the matrix {self.attrs[key]} is gone; remove the modules, and find them again"
            )
        return matrix
