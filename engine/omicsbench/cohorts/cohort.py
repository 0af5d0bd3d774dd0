"""One patients-by-genes table with its labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omicsgraph.graph import Graph
from omicsgraph.hashing import content_id


@dataclass(frozen=True, eq=False)
class Cohort:
    """Samples, genes and classes are sorted by name, so the order in a file changes nothing."""

    samples: tuple[str, ...]
    genes: tuple[str, ...]
    classes: tuple[str, ...]
    values: np.ndarray  # float64 [samples, genes], NaN where missing
    labels: np.ndarray  # int64 [samples], positions in `classes`
    parts: tuple[str, ...] | None = None  # each sample's cell of the study's split column
    true_graph: Graph | None = None
    notes: tuple[str, ...] = ()  # what was left out or changed while reading

    @classmethod
    def sorted(
        cls,
        samples: Sequence[str],
        genes: Sequence[str],
        values: np.ndarray,
        labels: Sequence[str],
        *,
        parts: Sequence[str] | None = None,
        true_graph: Graph | None = None,
        notes: Sequence[str] = (),
    ) -> "Cohort":
        rows = sorted(range(len(samples)), key=samples.__getitem__)
        columns = sorted(range(len(genes)), key=genes.__getitem__)
        classes = sorted(set(labels))
        return cls(
            samples=tuple(samples[row] for row in rows),
            genes=tuple(genes[column] for column in columns),
            classes=tuple(classes),
            values=values[np.ix_(rows, columns)],
            labels=np.array([classes.index(labels[row]) for row in rows], dtype=np.int64),
            parts=None if parts is None else tuple(parts[row] for row in rows),
            true_graph=true_graph,
            notes=tuple(notes),
        )

    def class_sizes(self) -> dict[str, int]:
        return dict(zip(self.classes, np.bincount(self.labels).tolist(), strict=True))

    def content_hash(self) -> str:
        return content_id(self.samples, self.genes, self.classes, self.values, self.labels)
