"""The one enumeration of a study's trials: for its limit, its estimate and its plan alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from omicsbase.errors import InputError
from omicsbench.core.arms import NO_GRAPH, REAL, Variant
from omicsbench.core.features import CLINICAL
from omicsbench.models.data import Settings
from omicsbench.steps.selection import GeneSelection
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.models import ModelSpec
from omicsbench.study.schema import JUDGE_OF_LAYERS, Study

MAX_TRIALS = 1_000_000


class GridPoint(NamedTuple):
    graph: str
    control: str
    settings: Settings
    seed: int | None  # None for a model that draws nothing


@dataclass(frozen=True)
class TrialGrid:
    """One model's trials in each split of a cohort: all `points`, on every gene selection."""

    variant: Variant
    spec: ModelSpec
    selections: tuple[GeneSelection, ...]
    arms: Sequence[tuple[str, str]]  # graph and control
    seeds: Sequence[int | None]

    def points(self) -> Iterator[GridPoint]:
        for arm, settings, seed in product(self.arms, self.spec.configurations, self.seeds):
            yield GridPoint(*arm, settings, seed)

    def size(self, configurations: int) -> int:
        """Its trials per split, if the model has so many configurations."""
        return len(self.selections) * len(self.arms) * configurations * len(self.seeds)

    @property
    def trains_on_validation(self) -> bool:
        """Where neither the model nor its arm has anything to choose on those patients."""
        choices = len(self.selections) * len(self.spec.configurations)
        return choices == 1 and not self.spec.model.needs_validation

    def on_layers(self, variant: Variant, layers: tuple[str, ...]) -> "TrialGrid":
        """Without controls: verdicts on graphs rest on the omics alone."""
        selections = tuple(replace(one, layers=layers) for one in self.selections)
        arms = [arm for arm in self.arms if arm[1] == REAL]
        return replace(self, variant=variant, selections=selections, arms=arms)


def trial_grids(study: Study, cohort: CohortSpec) -> Iterator[TrialGrid]:
    on_graphs = [*product([one.name for one in cohort.graphs or []], [REAL, *study.controls])]
    omics = cohort.layer_names
    for name, spec in study.models.items():
        selections = tuple((spec.nodes or cohort.nodes or study.nodes).selections())
        arms = on_graphs if spec.model.prior else [(NO_GRAPH, REAL)]
        seeds: Sequence[int | None] = study.seeds if spec.model.seeded else [None]
        grid = TrialGrid(Variant(name), spec, selections, arms, seeds)
        if spec.model.family == CLINICAL:
            yield from [grid.on_layers(grid.variant, (CLINICAL,))] if cohort.clinical else []
            continue
        yield grid
        if cohort.clinical:
            yield grid.on_layers(Variant(name, with_clinical=True), (*omics, CLINICAL))
        for layer in omics if name == JUDGE_OF_LAYERS and len(omics) > 1 else ():
            others = tuple(one for one in omics if one != layer)
            yield grid.on_layers(Variant(name, without=layer), others)


def require_few_enough_trials(study: Study) -> None:
    """Counted from the axes' lengths, so that an oversized study is refused without expanding."""
    grids = (grid for cohort in study.cohorts for grid in trial_grids(study, cohort))
    per_split = sum(grid.size(grid.spec.most_configurations()) for grid in grids)
    if (trials := per_split * study.splits.least_count()) > MAX_TRIALS:
        raise InputError(
            f"the study asks for {trials:,} trials and the limit is {MAX_TRIALS:,}; "
            "shorten its grids, seeds or repeats"
        )
