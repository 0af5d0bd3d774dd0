"""What every step of preparation can do, and the keys of a cohort that steer the steps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field

from omicsbase.schema import Positive, Schema, one_of
from omicsbench.core.layer import MERGES, Layer
from omicsbench.steps.selection import GeneSelection

TRANSFORMS = {
    "none": "used as they are",
    "log2": "transformed to log2(x + 1)",
    "log_cpm": "transformed to log2(counts per million + 1)",
}


class PreparationRules(Schema):
    collapse: Annotated[str, one_of(MERGES, "way to collapse")] | None = None
    transform: Annotated[str, one_of(("auto", *TRANSFORMS), "transform")] = "auto"
    max_missing: Annotated[float, Field(ge=0, le=1)] = 0.5
    impute: Literal["mean", "median", "minimum"] = "mean"
    unseen_batch: Literal["refuse", "unadjusted"] = "refuse"
    clip: Annotated[Positive | None, BeforeValidator(lambda z: None if z == "none" else z)] = 5

    def of_layer(self, name: str) -> "PreparationRules":
        """A study may give a layer rules of its own."""
        return self

    def selecting(self, selection: GeneSelection) -> GeneSelection:
        """The same, unless the study gives this layer a selector or a count of its own."""
        return selection


@dataclass(frozen=True, eq=False)
class Step(ABC):
    """A fitted change to a layer. A study and `predict` apply the same ones."""

    stored_as: ClassVar[str]  # its group in a kept model
    # Its keys there. Files hold these, so they never change.
    stored_keys: ClassVar[tuple[str, ...]]
    renamed: ClassVar[dict[str, str]] = {}  # by key, each field that has another name

    @classmethod
    @abstractmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self | None:
        """None if there is nothing for it to do. No step sees a label."""

    @abstractmethod
    def transform(self, layer: Layer) -> Layer:
        """The layer with its new values and gene names. No row's result depends on another row."""

    def for_genes(self, positions: np.ndarray) -> Self:
        """The step for only these of the genes that it gives."""
        raise NotImplementedError(f"{type(self).__name__} needs all of its genes")

    def state(self) -> dict[str, Any]:
        return {key: getattr(self, self.renamed.get(key, key)) for key in self.stored_keys}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(**{cls.renamed.get(key, key): state[key] for key in cls.stored_keys})
