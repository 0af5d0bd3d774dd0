"""One kind of measurement of a cohort's samples, such as their expression."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from omicsgraph.networks.ids import all_forms, bare

MERGES: dict[str, Callable[..., np.ndarray]] = {
    "mean": np.nanmean,
    "median": np.nanmedian,
    "max": np.nanmax,
    "sum": np.nansum,
}


@dataclass(frozen=True, eq=False)
class Covariates:
    """What a layer's values are adjusted for. In the clinical layer they are all that it has."""

    batches: np.ndarray | None = None  # text
    # Numbers with NaN, or categories with "", where missing.
    columns: dict[str, np.ndarray] = field(default_factory=dict)

    def rows(self, rows: np.ndarray) -> "Covariates":
        batches = None if self.batches is None else self.batches[rows]
        return Covariates(batches, {name: cells[rows] for name, cells in self.columns.items()})

    def content(self) -> list[object]:
        """In a form that `content_id` can hash: it takes no array of text."""
        arrays = list(self.columns.values())
        if self.batches is not None:
            arrays.insert(0, self.batches)
        return [cells if cells.dtype.kind == "f" else cells.tolist() for cells in arrays]


@dataclass(frozen=True, eq=False)
class Layer:
    genes: tuple[str, ...]
    values: np.ndarray  # float64 [samples, genes], NaN where missing
    covariates: Covariates = field(default_factory=Covariates)
    gene_ids: dict[str, list[str]] = field(default_factory=dict)  # further ids, for networks
    scale: str | None = None  # "counts" or "intensities", if the file's format says so

    def rows(self, rows: np.ndarray) -> "Layer":
        return replace(self, values=self.values[rows], covariates=self.covariates.rows(rows))

    def take(self, genes: Sequence[str]) -> "Layer":
        """These genes, in this order. One that the layer lacks is missing in every sample."""
        position = {gene: column for column, gene in enumerate(self.genes)}
        columns = np.array([position.get(gene, -1) for gene in genes], int)
        values = self.values[:, columns]
        values[:, columns < 0] = np.nan
        return replace(self, genes=tuple(genes), values=values)

    def sorted(self, rows: np.ndarray) -> "Layer":
        """With its genes sorted by name, and its samples as in `rows`."""
        columns = sorted(range(len(self.genes)), key=self.genes.__getitem__)
        genes = tuple(self.genes[column] for column in columns)
        values = self.values[np.ix_(rows, np.array(columns, int))]
        return replace(self, genes=genes, values=values, covariates=self.covariates.rows(rows))

    def symbols(self) -> dict[str, str]:
        """Each gene as people know it: by its further ids or, without any, by its name."""
        return {gene: ";".join(self.gene_ids.get(gene) or [gene]) for gene in self.genes}

    def network_names(self) -> list[str]:
        """Each gene as networks and gene sets may know it: its ids and its name, between `;`."""
        return [self._network_name(gene) for gene in self.genes]

    def listed(self, ids: Sequence[str]) -> dict[str, set[str]]:
        """The genes that any of `ids` names, whatever its case, each with those that do."""
        wanted = {bare(name).casefold(): name for name in ids}
        found = {}
        for gene, name in zip(self.genes, self.network_names(), strict=True):
            forms = {form.casefold() for form in all_forms([name])}
            if names := {wanted[form] for form in forms & wanted.keys()}:
                found[gene] = names
        return found

    def _network_name(self, gene: str) -> str:
        ids = self.gene_ids.get(gene)
        if not ids or ids == [gene]:
            return gene
        if gene.isdigit():  # a probe's number would pass for an Entrez id
            return ";".join(ids)
        return ";".join([*ids, gene])


def merge_columns(
    names: Sequence[str], values: np.ndarray, how: str
) -> tuple[list[str], np.ndarray]:
    """The distinct names, and `values` with the columns of each name made into one."""
    merge = MERGES[how]
    members = defaultdict(list)
    for column, name in enumerate(names):
        members[name].append(column)
    merged = values[:, [columns[0] for columns in members.values()]]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all missing
        for position, columns in enumerate(members.values()):
            if len(columns) > 1:
                # Sorted, so that the order in the file does not reach the last digit.
                block = np.sort(values[:, columns], axis=1)
                is_all_missing = np.isnan(block[:, 0])
                merged[:, position] = np.where(is_all_missing, np.nan, merge(block, axis=1))
    return list(members), merged
