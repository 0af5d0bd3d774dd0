"""One samples-by-genes table with its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from omicsbench.cohorts.traits import Traits
from omicsgraph.graph import Graph
from omicsgraph.hashing import content_id


@dataclass(frozen=True, eq=False)
class Scaling:
    """How a file's features became the cohort's values, so that new patients' can too."""

    transform: str = "none"
    merge: str = "mean"
    merged_into: dict[str, str] = field(default_factory=dict)  # a feature's gene, if collapsed
    shares: dict[str, float] = field(default_factory=dict)  # each gene's usual part of all counts


@dataclass(frozen=True, eq=False)
class Cohort:
    """Samples, genes and classes are sorted by name, so the order in a file changes nothing."""

    samples: tuple[str, ...]
    genes: tuple[str, ...]
    classes: tuple[str, ...]
    values: np.ndarray  # float64 [samples, genes], NaN where missing
    labels: np.ndarray  # int64 [samples], positions in `classes`
    file_order: np.ndarray  # the samples' positions, in the order of their file
    parts: tuple[str, ...] | None = None  # each sample's cell of the study's split column
    groups: tuple[str, ...] | None = None  # None if each sample is a patient of its own
    traits: Traits = field(default_factory=Traits)
    gene_ids: dict[str, list[str]] = field(default_factory=dict)
    scaling: Scaling = field(default_factory=Scaling)
    true_graph: Graph | None = None
    notes: tuple[str, ...] = ()  # what was left out or changed while reading; names no sample
    left_out: dict[str, list[str]] = field(default_factory=dict)  # samples, by the note on them

    @classmethod
    def sorted(
        cls,
        samples: Sequence[str],
        genes: Sequence[str],
        values: np.ndarray,
        labels: Sequence[str],
        *,
        classes: Sequence[str] | None = None,
        parts: Sequence[str] | None = None,
        groups: Sequence[str] | None = None,
        traits: Traits | None = None,
        **facts: Any,
    ) -> "Cohort":
        rows = sorted(range(len(samples)), key=samples.__getitem__)
        columns = sorted(range(len(genes)), key=genes.__getitem__)
        classes = classes or sorted(set(labels))
        position = {name: label for label, name in enumerate(classes)}
        return cls(
            samples=tuple(samples[row] for row in rows),
            genes=tuple(genes[column] for column in columns),
            classes=tuple(classes),
            values=values[np.ix_(rows, columns)],
            labels=np.array([position[labels[row]] for row in rows], dtype=np.int64),
            file_order=np.argsort(rows),
            parts=None if parts is None else tuple(parts[row] for row in rows),
            groups=None if groups is None else tuple(groups[row] for row in rows),
            traits=(traits or Traits())[rows],
            **facts,
        )

    def class_sizes(self) -> dict[str, int]:
        return dict(zip(self.classes, np.bincount(self.labels).tolist(), strict=True))

    def group_numbers(self) -> np.ndarray:
        """Each sample's group, numbered by its first sample, so that its name plays no part."""
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(g, len(numbers)) for g in self.groups or self.samples])

    def network_names(self) -> list[str]:
        """Each gene as networks and gene sets may know it: its ids and its name, between `;`."""
        # A probe's number would pass for an Entrez id.
        return [
            ";".join([*ids, *([] if gene.isdigit() else [gene])])
            if (ids := self.gene_ids.get(gene)) and ids != [gene]
            else gene
            for gene in self.genes
        ]

    def content_hash(self) -> str:
        content = (self.samples, self.genes, self.classes, self.values, self.labels)
        return content_id(*content, *self.traits.content())
