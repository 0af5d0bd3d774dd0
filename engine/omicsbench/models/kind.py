"""What a worker needs to know to fit a model."""

from dataclasses import dataclass
from typing import Literal

from omicsbench.models.user_source import UserSource

Family = Literal["graph", "neural", "classical"]


@dataclass(frozen=True)
class ModelKind:
    """`entry` names what builds a torch module or, for a classical model, what fits it."""

    entry: str
    family: Family
    version: int = 1  # raise it when a built-in model's results change
    seeded: bool = True  # whether it draws at random, and so runs once per seed
    source: UserSource | None = None  # for a user's class
    input: str | None = None  # what a user's torch module takes
    linear: bool = False  # for a model that uses the graph, and is no network

    @property
    def neural(self) -> bool:
        return self.family != "classical" and not self.linear

    def identity(self) -> list[object]:
        """Its part of a trial's id."""
        return [self.entry, self.version, self.input, self.source and self.source.content_hash]
