"""The one enumeration of a study's trials: for its limit, its estimate and its plan alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from omicsbase.errors import InputError
from omicsbench.core.arms import REAL, ArmKey, Variant
from omicsbench.core.features import CLINICAL
from omicsbench.core.plantings import EFFECTS
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.grids import TrialGrid
from omicsbench.study.questions import QUESTIONS, PlannedArm
from omicsbench.study.schema import Study

MAX_TRIALS = 1_000_000  # the driver holds the plan of all of them in memory


def trial_grids(study: Study, cohort: CohortSpec) -> Iterator[TrialGrid]:
    graphs = [graph.name for graph in cohort.graphs or []]
    for name, spec in study.models.items():
        nodes = spec.nodes or cohort.nodes or study.nodes
        arms = spec.model.prior.arms(graphs, study.controls)
        seeds: Sequence[int | None] = study.seeds if spec.model.seeded else [None]
        selections = nodes.selections()
        if not spec.model.prior:
            selections = [selection.without_graph() for selection in selections]
        grid = TrialGrid(Variant(name), spec, tuple(dict.fromkeys(selections)), arms, seeds)
        if spec.model.family != CLINICAL:
            yield grid
            for question in QUESTIONS.values():
                yield from question.further_grids(grid, cohort)
            yield from study.subsets.grids(grid) if study.subsets else ()
        elif cohort.clinical:
            yield grid.as_variant(grid.variant, layers=(CLINICAL,))


def planted_grids(study: Study, cohort: CohortSpec) -> Iterator[TrialGrid]:
    """The positive controls, which run for each effect on the first repeat of the splits.

    Each is a model as the study has it, with its prior and without, under the first seed.
    """
    for grid in trial_grids(study, cohort):
        removal = grid.spec.model.prior.removal
        if study.positive_controls and grid.variant.is_plain and removal in study.controls:
            arms = [(graph, control) for graph, control in grid.arms if control in (REAL, removal)]
            yield replace(grid, arms=arms, seeds=grid.seeds[:1])


def planned_arms(study: Study, cohort: CohortSpec) -> list[PlannedArm]:
    return [
        PlannedArm(
            ArmKey(grid.variant.name, graph, control),
            grid.variant,
            grid.spec.model.family,
            grid.spec.model.builds_on_clinical,
        )
        for grid in trial_grids(study, cohort)
        for graph, control in grid.arms
    ]


def require_few_enough_trials(study: Study) -> None:
    """Counted from the axes' lengths, so that an oversized study is refused without expanding."""
    splits = study.splits.least_count()
    plantings = len(EFFECTS) * min(splits, study.splits.folds)
    trials = 0
    for cohort in study.cohorts:
        trials += splits * _most_trials(trial_grids(study, cohort))
        trials += plantings * _most_trials(planted_grids(study, cohort))
    if trials > MAX_TRIALS:
        raise InputError(
            f"the study asks for {trials:,} trials and the limit is {MAX_TRIALS:,}; "
            "shorten its grids, seeds or repeats"
        )


def _most_trials(grids: Iterator[TrialGrid]) -> int:
    return sum(grid.size(grid.spec.most_configurations()) for grid in grids)
