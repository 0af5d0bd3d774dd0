"""The columns of a model's input: each layer's selected genes in turn, and clinical terms last."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

DATA = "data"  # the name of a cohort's layer, unless it has several
CLINICAL = "clinical"  # the layer of the clinical variables, and the model that takes only those


@dataclass(frozen=True, eq=False)
class Features:
    genes: Sequence[str]
    layers: Sequence[str]  # each column's
    # Of each clinical term, for fitting: the block that it is shrunk in, or "" if it is not shrunk.
    blocks: Sequence[str] = ()

    @classmethod
    def of_one_layer(cls, genes: Sequence[str]) -> "Features":
        return cls(genes, (DATA,) * len(genes))

    def __len__(self) -> int:
        return len(self.genes)

    @cached_property
    def columns(self) -> dict[str, slice]:
        """By layer."""
        columns = {}
        start = 0
        for layer in dict.fromkeys(self.layers):
            stop = start + self.layers.count(layer)
            columns[layer] = slice(start, stop)
            start = stop
        return columns

    @property
    def omics_layers(self) -> list[str]:
        return [layer for layer in self.columns if layer != CLINICAL]

    @property
    def omics(self) -> int:
        """How many columns are no clinical term."""
        return self.columns[CLINICAL].start if CLINICAL in self.columns else len(self)

    @property
    def unshrunk(self) -> list[int]:
        """The columns of the clinical terms that are in no block."""
        return [column for column, block in enumerate(self.blocks, self.omics) if not block]

    @property
    def shrunk(self) -> list[int]:
        return [column for column, block in enumerate(self.blocks, self.omics) if block]

    @property
    def nodes(self) -> Sequence[str]:
        """A graph is over the first layer's genes."""
        return self.genes[self.columns[self.layers[0]]]

    @cached_property
    def channels(self) -> np.ndarray:
        """[nodes, channels]: each node's column in every layer that shares a gene, or else -1."""
        channels = []
        for layer in self.omics_layers:
            span = self.columns[layer]
            column_of = {gene: column for column, gene in enumerate(self.genes[span], span.start)}
            channel = [column_of.get(gene, -1) for gene in self.nodes]
            if max(channel) >= 0:
                channels.append(channel)
        return np.array(channels).T

    @property
    def names(self) -> list[str]:
        """Where layers could share a gene, as LAYER:GENE."""
        if len(self.omics_layers) < 2:
            return list(self.genes)
        return [f"{layer}:{gene}" for layer, gene in zip(self.layers, self.genes, strict=True)]
