"""One model's trials in each split of a cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from omicsbench.core.arms import REAL, Variant
from omicsbench.models.data import Settings
from omicsbench.steps.selection import GeneSelection
from omicsbench.study.models import ModelSpec


class GridPoint(NamedTuple):
    graph: str
    control: str
    settings: Settings
    seed: int | None  # None for a model that draws nothing


@dataclass(frozen=True)
class TrialGrid:
    """All `points`, on every gene selection."""

    variant: Variant
    spec: ModelSpec
    selections: tuple[GeneSelection, ...]
    arms: Sequence[tuple[str, str]]  # graph and control
    seeds: Sequence[int | None]

    def points(self) -> Iterator[GridPoint]:
        axes = product(self.arms, self.spec.configurations, self.seeds)
        for (graph, control), settings, seed in axes:
            yield GridPoint(graph, control, settings, seed)

    def size(self, configurations: int) -> int:
        """Its trials per split, if the model has so many configurations."""
        return len(self.selections) * len(self.arms) * configurations * len(self.seeds)

    @property
    def trains_on_validation(self) -> bool:
        """Where neither the model nor its arm has anything to choose on those patients."""
        choices = len(self.selections) * len(self.spec.configurations)
        return choices == 1 and not self.spec.model.needs_validation

    def as_variant(self, variant: Variant, **changes: object) -> "TrialGrid":
        """With these changes to each gene selection.

        It has no controls, since verdicts on graphs rest on the plain models alone.
        """
        changed = (replace(selection, **changes) for selection in self.selections)  # type: ignore[arg-type]
        arms = [(graph, control) for graph, control in self.arms if control == REAL]
        return replace(self, variant=variant, selections=tuple(dict.fromkeys(changed)), arms=arms)
