"""Samples, their outcome and their layers of measurements."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from omicsbase.hashing import content_id
from omicsbench.core.confounder import Confounder
from omicsbench.core.features import CLINICAL
from omicsbench.core.grouping import merged_groups, numbered
from omicsbench.core.layer import Layer
from omicsbench.core.task import Task
from omicsgraph.graphs.graph import Graph

_PATIENTS_PER_BIN = 15  # at least, so that a bin of an outcome has some left to validate on


class Dropped(NamedTuple):
    """A sample or a column of the files that no model gets, in some splits or in all."""

    what: str  # "sample" or "feature"
    name: str
    reason: str
    layer: str = ""


@dataclass(frozen=True, eq=False)
class Cohort:
    samples: tuple[str, ...]
    layers: dict[str, Layer]  # each with a row per sample; any clinical variables are the last
    task: Task
    labels: np.ndarray  # [samples, ...]: the outcome, as `task` encodes it
    groups: tuple[str, ...] | None = None  # None if each sample is a patient of its own
    # The groups that its files and values show. Where a split divides one, training gives way.
    found_groups: tuple[str, ...] | None = None
    confounders: tuple[Confounder, ...] = ()  # possible ones, whatever the outcome
    parts: tuple[str, ...] | None = None  # each sample's cell of the study's split column
    file_order: np.ndarray | None = None  # once sorted: the rows, in the order of their file
    event_values: tuple[str, ...] = ()  # in survival, the cells that were read as an event
    true_graph: Graph | None = None
    leak: str | None = None  # how its files let held-out patients reach the models
    dropped: tuple[Dropped, ...] = ()  # while reading
    notes: tuple[str, ...] = ()  # what was left out or changed while reading; names no sample
    samples_by_note: dict[str, list[str]] = field(default_factory=dict)  # for `plan` alone

    @property
    def layer(self) -> Layer:
        """The first, whose genes are the nodes of graphs."""
        return next(iter(self.layers.values()))

    @property
    def omics(self) -> dict[str, Layer]:
        return {name: layer for name, layer in self.layers.items() if name != CLINICAL}

    def sorted(self) -> "Cohort":
        """With samples and genes sorted by name, so that the order in a file changes nothing."""
        rows = np.array(sorted(range(len(self.samples)), key=self.samples.__getitem__))
        confounders = tuple(
            confounder._replace(levels=confounder.levels[rows]) for confounder in self.confounders
        )
        return replace(
            self,
            samples=tuple(self.samples[row] for row in rows),
            layers={name: layer.sorted(rows) for name, layer in self.layers.items()},
            labels=self.labels[rows],
            groups=_reordered(self.groups, rows),
            found_groups=_reordered(self.found_groups, rows),
            confounders=confounders,
            parts=_reordered(self.parts, rows),
            file_order=np.argsort(rows),
        )

    def strata(self, folds: int = 1) -> np.ndarray:
        """Bins of an outcome have enough patients or groups for every fold, and to validate on."""
        patients = len(set(self.group_numbers()))
        bins = patients // max(folds, _PATIENTS_PER_BIN)
        return self.task.stratify(self.labels, max(bins, 1))

    def sizes(self) -> dict[str, int]:
        return self.task.sizes(self.labels)

    def counts(self) -> np.ndarray:
        """Of each kind of patient that a score rests on. A group counts once."""
        return self.task.counts(self.labels, self.group_numbers())

    def lacking(self, rows: np.ndarray) -> str:
        return self.task.lacking(self.labels[rows])

    def group_numbers(self) -> np.ndarray:
        """Each sample's group, numbered by its first sample, so that its name plays no part."""
        return numbered(self.groups or self.samples)

    def related(self) -> np.ndarray:
        """As `group_numbers`, but with the found groups too."""
        if not self.found_groups:
            return self.group_numbers()
        return merged_groups(self.group_numbers(), numbered(self.found_groups))

    def content_hash(self) -> str:
        """Result folders keep it, to tell whether their data has changed."""
        first, *others = self.layers.values()
        further_layers = [
            [layer.genes, layer.values, *layer.covariates.content()] for layer in others
        ]
        return content_id(
            self.samples,
            first.genes,
            self.task.outputs,
            first.values,
            self.labels,
            *first.covariates.content(),
            *further_layers,
        )


def _reordered(cells: tuple[str, ...] | None, rows: np.ndarray) -> tuple[str, ...] | None:
    if not cells:
        return cells
    return tuple(cells[row] for row in rows)
