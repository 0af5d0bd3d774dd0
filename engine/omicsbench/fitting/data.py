"""The prepared matrices that all trials of one split and gene selection share."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from omicsbase.hashing import content_id
from omicsbench.core.features import Features
from omicsbench.core.task import Task
from omicsbench.models.data import Labelled, TrainingData
from omicsgraph.graphs.graph import Graph


@dataclass(frozen=True, eq=False)
class TrialData:
    features: Features
    parts: dict[str, Labelled]  # by "train", "validation" and "test"
    samples: dict[str, list[str]]  # likewise
    groups: np.ndarray  # of the training and then the validation rows; empty if all are single

    @cached_property
    def content_hash(self) -> str:
        """Part of every trial's id."""
        parts = {name: [part.values, part.labels] for name, part in self.parts.items()}
        content: list[object] = [self.features.genes, parts, self.samples]
        if len(self.features.columns) > 1 or not self.features.omics or len(self.groups):
            content += [self.features.layers, self.groups]
        return content_id(*content)

    @property
    def on_nodes(self) -> np.ndarray:
        """The training patients' values of the first layer, which is all that a graph may see."""
        return np.ascontiguousarray(self.parts["train"].values[:, : len(self.features.nodes)])

    def for_training(self, task: Task, graph: Graph | None, seed: int) -> TrainingData:
        """Without the test rows."""
        validation = self.parts["validation"] if self.samples["validation"] else None
        patients, groups = (
            (self.parts["train"], validation),
            self.groups if len(self.groups) else None,
        )
        return TrainingData(task, self.features, *patients, graph, seed, groups=groups)

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {"genes": self.features.genes, "layers": self.features.layers}
        arrays |= {"parts": list(self.parts), "groups": self.groups}
        for part, (values, labels) in self.parts.items():
            arrays |= dict(zip(_keys(part), (values, labels, self.samples[part]), strict=True))
        np.savez(content := io.BytesIO(), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "TrialData":
        parts, samples = {}, {}
        with np.load(io.BytesIO(content)) as arrays:
            for part in arrays["parts"].tolist():
                values, labels, names = (arrays[key] for key in _keys(part))
                parts[part], samples[part] = Labelled(values, labels), names.tolist()
            features = Features(*(tuple(arrays[key].tolist()) for key in ("genes", "layers")))
            return cls(features, parts, samples, arrays["groups"])


def _keys(part: str) -> Iterator[str]:
    return (f"{part}_{content}" for content in ("values", "labels", "samples"))
