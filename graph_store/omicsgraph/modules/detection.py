"""From measurements to stored modules."""

from functools import partial
from itertools import compress
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from omicsbase.errors import InputError
from omicsbase.limits import require_memory
from omicsbase.schema import one_of
from omicsgraph.kinds.wgcna import WgcnaNetwork
from omicsgraph.measures import MEASURES
from omicsgraph.measures.association import Association
from omicsgraph.modules.eigengenes import Expression
from omicsgraph.modules.refinement import by_size, merged, trimmed
from omicsgraph.modules.screening import screen
from omicsgraph.modules.tree import average_linkage
from omicsgraph.modules.tree_cut import cut_tree
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.tiles import Scheduler, Tile, sum_by_gene
from omicsgraph.wgcna.adjacency import Adjacency
from omicsgraph.wgcna.overlap import overlap_matrix

_USUAL_MIN_SIZE = 20
_BYTES_PER_CELL = 5  # one matrix of float32 at a time, and room to work in


class ModuleRecipe(WgcnaNetwork):
    version: ClassVar[int] = 2  # raise it when the same settings come to give other modules

    measure: Annotated[str, one_of(MEASURES, "measure")] = "pearson"
    tom_type: Literal["unsigned", "signed"] = "unsigned"
    min_size: Annotated[int, Field(ge=2)] | None = None
    deep_split: Annotated[int, Field(ge=0, le=4)] = 2
    cut_height: Annotated[float, Field(gt=0, le=1)] = 0.995
    merge_height: Annotated[float, Field(ge=0, lt=1)] = 0.15

    def identity(self) -> dict[str, Any]:
        return {"kind": "wgcna", **self.model_dump(exclude_none=True), "version": self.version}


def is_signed(network: str, measure: str) -> bool:
    """Whether a module's genes all go the same way."""
    return network != "unsigned" and measure != "dcor"


def find_modules(
    store: Storage, name: str, whole: Association, recipe: ModuleRecipe, scheduler: Scheduler
) -> None:
    """Stores them, with their matrix and its overlap, unless they are there."""
    usable = screen(whole.values)
    kept = usable.genes
    patients = int(usable.samples.sum())
    genes = int(kept.sum())
    # Such genes seldom barely overlap, so every pair counts, as in R.
    names = [*compress(whole.genes, kept)]
    data = Association(
        whole.values[np.ix_(usable.samples, kept)], names, whole.measure, least_share=0
    )
    identity: dict[str, Any] = {"recipe": recipe.identity(), "input_hash": data.input_hash}
    # A count, as a store holds no patient's id. It bears on the modules, and is not in the hash.
    identity["samples_left_out"] = len(whole.values) - patients
    if _is_stored(store, name, identity):
        return
    require_memory(f"modules are to be found among {genes:,} genes", _BYTES_PER_CELL * genes**2)
    matrix = data.stored(store, scheduler, matrices=2, edges=0)
    adjacency, facts = recipe.adjacency(matrix, scheduler)
    with_signs = (recipe.tom_type, recipe.network) == ("signed", "unsigned")
    overlap = overlap_matrix(store, matrix, adjacency, scheduler, in_memory=True, signed=with_signs)

    linkage = average_linkage(overlap.chunks.among(np.arange(genes)))
    min_size = recipe.min_size or min(_USUAL_MIN_SIZE, genes // 2)
    overlaps = overlap.chunks.among(np.arange(genes))
    np.fill_diagonal(overlaps, 0)
    shape: dict[str, Any] = recipe.model_dump(include={"deep_split", "cut_height"})
    clusters = by_size(cut_tree(linkage, overlaps, min_size=min_size, **shape))
    del overlaps

    expression = Expression(data.values, recipe.measure)
    signed = is_signed(recipe.network, recipe.measure)
    with threadpool_limits(1, user_api="blas"):  # several times faster on these many small matrices
        # R's p-values for moving a gene count the samples that were left out too.
        unmerged = trimmed(
            clusters, expression, min_size, signed=signed, patients=len(whole.values)
        )
        labels = merged(unmerged, expression, recipe.merge_height)
        kme, loading = expression.membership(labels), expression.loadings(labels)
    k_total, k_within = _connectivity(adjacency, labels, scheduler)
    measured = {"kme": kme, "loading": loading, "k_total": k_total, "k_within": k_within}
    arrays = {key: _spread(own.astype(np.float32), kept, np.nan) for key, own in measured.items()}
    arrays |= {"module": _spread(labels, kept, 0), "unmerged": _spread(unmerged, kept, 0)}
    arrays |= {"in_network": kept, "linkage": linkage}
    facts |= {"patients": patients, "matrix": matrix.name, "overlap_matrix": overlap.name}
    facts |= {"min_size": min_size, "module_sizes": np.bincount(arrays["module"]).tolist()}
    facts["genes_left_out"] = len(kept) - genes
    store.write_modules(name, whole.genes, arrays, facts, **identity)


def _is_stored(store: Storage, name: str, identity: dict[str, Any]) -> bool:
    """As `store.holds`, but modules of version 1 serve where they cannot differ."""
    attrs = store.entries("modules").get(name, {})
    if attrs.get("recipe") != identity["recipe"] | {"version": 1}:
        return store.holds("modules", name, **identity)
    # Version 1 kept every sample, and merged by Pearson's r whatever the measure.
    same_data = attrs["input_hash"] == identity["input_hash"] and not identity["samples_left_out"]
    merges_alike = identity["recipe"]["measure"] in ("pearson", "dcor")
    if attrs["complete"] and same_data and merges_alike:
        return True
    raise InputError(
        f"{store.path} holds modules/{name} from an earlier omicsbench, and they may differ now; "
        "choose another name, or remove them first"
    )


def _spread(values: np.ndarray, kept: np.ndarray, blank: float) -> np.ndarray:
    """From the network's genes to all."""
    spread = np.full((len(kept), *values.shape[1:]), blank, values.dtype)
    spread[kept] = values
    return spread


def _connectivity(adjacency: Adjacency, labels: np.ndarray, scheduler: Scheduler) -> np.ndarray:
    """[2, genes]: the sum of each gene's adjacencies, to all genes and within its module."""
    work = partial(_tile_connectivity, adjacency, labels)
    return sum_by_gene(work, adjacency.chunks.tiles(), scheduler)


def _tile_connectivity(adjacency: Adjacency, labels: np.ndarray, tile: Tile) -> list[np.ndarray]:
    whole = adjacency.of(adjacency.strength(tile), np.float32)
    within = whole * (labels[tile.rows, None] == labels[tile.columns])
    return [np.array([whole.sum(axis=axis), within.sum(axis=axis)]) for axis in (1, 0)]
