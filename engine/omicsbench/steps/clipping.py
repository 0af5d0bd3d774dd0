"""Limits z-scores, so that one extreme value cannot outweigh all of a patient's other genes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbench.core.layer import Layer
from omicsbench.steps.step import PreparationRules, Step


@dataclass(frozen=True, eq=False)
class Clipping(Step):
    limit: float

    stored_as, stored_keys = "clipping", ("limit",)

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self | None:
        return None if rules.clip is None else cls(rules.clip)

    def transform(self, layer: Layer) -> Layer:
        return replace(layer, values=layer.values.clip(-self.limit, self.limit))

    def for_genes(self, positions: np.ndarray) -> Self:
        return self
