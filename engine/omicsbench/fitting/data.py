"""The prepared matrices that all fits of one split and gene selection share."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from omicsbase.hashing import content_id
from omicsbench.core.features import Features
from omicsbench.models.data import Labelled

_OF_FEATURES = ("genes", "layers", "blocks")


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
        if self.features.shrunk:
            content.append(self.features.blocks)
        return content_id(*content)

    def to_bytes(self) -> bytes:
        arrays = {
            "genes": np.array(self.features.genes),
            "layers": np.array(self.features.layers),
            "blocks": np.array(self.features.blocks, str),
            "parts": np.array([*self.parts]),
            "groups": self.groups,
        }
        for name, part in self.parts.items():
            arrays[f"{name}_values"] = part.values
            arrays[f"{name}_labels"] = part.labels
            arrays[f"{name}_samples"] = np.array(self.samples[name])
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "TrialData":
        parts = {}
        samples = {}
        with np.load(io.BytesIO(content)) as arrays:
            for name in arrays["parts"].tolist():
                parts[name] = Labelled(arrays[f"{name}_values"], arrays[f"{name}_labels"])
                samples[name] = arrays[f"{name}_samples"].tolist()
            features = Features(*(tuple(arrays[key].tolist()) for key in _OF_FEATURES))
            return cls(features, parts, samples, arrays["groups"])
