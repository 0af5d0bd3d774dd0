"""A graph comes either from associations in the data, or from a network in files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from omicsbase.schema import Name, Schema, one_of
from omicsgraph.graphs.graph import Graph, pair_count
from omicsgraph.kinds.pairs import Pairs, count_above, pairs_above, strongest_pairs
from omicsgraph.measures import MEASURES
from omicsgraph.networks.network import Network
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler
from omicsgraph.wgcna.adjacency import Adjacency

DEFAULT_DENSITY = 0.1


class Recipe(Schema):
    version: ClassVar[int] = 1  # raise it when the same settings come to give another graph

    kind: str
    name: Name

    def identity(self) -> dict[str, Any]:
        """The settings as the store keeps them: without the name, and without any path."""
        settings = self.model_dump(exclude={"name"}, exclude_none=True)
        kept = {key: value for key, value in settings.items() if not isinstance(value, Path)}
        return {**kept, "version": self.version}


class FromNetwork(Recipe):
    def read(self, genes: Sequence[str] | None) -> Network:
        """`genes` are those it will be matched to, if any."""
        raise NotImplementedError

    def is_at_hand(self) -> bool:
        """Whether reading it needs no download."""
        return True

    def graph(self, genes: Sequence[str] | None) -> Graph:
        """The network among `genes` or, without any, all of it under its own names."""
        network = self.read(genes)
        return network.graph if genes is None else network.among(genes)


class FromMatrix(Recipe):
    measure: Annotated[str, one_of(MEASURES, "measure")] = "pearson"
    weighted: bool = False

    def build(self, matrix: Matrix, store: Storage, scheduler: Scheduler = "threads") -> Graph:
        """`store` takes any further matrix that the graph needs."""
        raise NotImplementedError

    def known_size(self, genes: int) -> tuple[int, int]:
        """How many matrices the graph needs, and its most edges (0 if only the data can tell)."""
        raise NotImplementedError

    def to_graph(self, matrix: Matrix, adjacency: Adjacency, pairs: Pairs, **facts: Any) -> Graph:
        if self.weighted:
            tiny = np.finfo(np.float32).tiny
            weight = np.maximum(adjacency.of(pairs.strength).astype(np.float32), tiny)
        else:
            weight = np.ones_like(pairs.strength)
        return Graph(matrix.genes, pairs.edge_index, weight, facts)


class Cut(FromMatrix):
    """Keeps an exact share of all pairs, or those above a threshold."""

    density: Annotated[float, Field(gt=0, le=1)] | None = None
    threshold: Annotated[float, Field(ge=0, lt=1)] | None = None

    @model_validator(mode="after")
    def _one_cut(self) -> Self:
        if self.threshold is None:
            self.density = self.density or DEFAULT_DENSITY
        elif self.density is not None:
            raise ValueError("give either density or threshold")
        return self

    def known_size(self, genes: int) -> tuple[int, int]:
        return 1, round((self.density or 0) * pair_count(genes))

    def cut(self, adjacency: Adjacency, store: Storage, scheduler: Scheduler) -> Pairs:
        if self.threshold is None:
            return strongest_pairs(adjacency, self.known_size(adjacency.chunks.size)[1], scheduler)
        store.require_room(edges=count_above(adjacency, self.threshold, scheduler))
        return pairs_above(adjacency, self.threshold, scheduler)
