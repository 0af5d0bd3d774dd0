"""The prepared matrices that all trials of one split and gene selection share."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from omicsbase.hashing import content_id
from omicsbench.core.task import Task
from omicsbench.models.data import Labelled, TrainingData
from omicsgraph.graphs.graph import Graph


@dataclass(frozen=True, eq=False)
class TrialData:
    genes: tuple[str, ...]
    parts: dict[str, Labelled]  # by "train", "validation" and "test"
    samples: dict[str, list[str]]  # likewise

    @cached_property
    def content_hash(self) -> str:
        """Part of every trial's id."""
        parts = {name: [part.values, part.labels] for name, part in self.parts.items()}
        return content_id(self.genes, parts, self.samples)

    def for_training(self, task: Task, graph: Graph | None, seed: int) -> TrainingData:
        """Without the test rows."""
        validation = self.parts["validation"] if self.samples["validation"] else None
        return TrainingData(task, self.genes, self.parts["train"], validation, graph, seed)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"genes": self.genes, "parts": list(self.parts)}
        for part, (values, labels) in self.parts.items():
            arrays |= dict(zip(_keys(part), (values, labels, self.samples[part]), strict=True))
        with path.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "TrialData":
        parts, samples = {}, {}
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            for part in arrays["parts"].tolist():
                values, labels, names = (arrays[key] for key in _keys(part))
                parts[part], samples[part] = Labelled(values, labels), names.tolist()
            return cls(tuple(arrays["genes"].tolist()), parts, samples)


def _keys(part: str) -> Iterator[str]:
    return (f"{part}_{content}" for content in ("values", "labels", "samples"))
