"""Walks through a study's splits: prepares each, builds its graphs and names its trials."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from omicsbench.report.progress import Progress
from omicsbench.results.results import PlanTables
from omicsbench.runner.diagnostics import Diagnostics
from omicsbench.runner.graphs import GraphMaker, SplitGraphs
from omicsbench.runner.naming import ArmTrial, TrialInputs, trials_of
from omicsbench.runner.pending import PendingTrials
from omicsbench.runner.plan_rows import PlanRows
from omicsbench.runner.prepared import PreparedSplit
from omicsbench.runner.trial import Trial
from omicsbench.runner.workspace import Resources
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.schema import Study
from omicsbench.study.trials import trial_grids


def plan_study(
    study: Study, cohorts: list[CohortInputs], resources: Resources, progress: Progress
) -> tuple[PlanTables, list[Trial]]:
    """The plan, and those of its trials that have no result yet."""
    rows, pending, done = PlanRows(), PendingTrials(study, resources.workspace), count(1)
    for inputs in cohorts:
        for line in (inputs.summary(), *(f"  {note}" for note in inputs.notes)):
            progress.say(line)
    progress.begin("Preparing splits", sum(len(inputs.splits) for inputs in cohorts))
    for inputs in cohorts:
        diagnostics, own = Diagnostics(inputs, study.splits.seed), inputs.nodes.selections()[0]
        for split in inputs.splits:
            prepared = PreparedSplit(inputs.cohort, split, inputs.spec, study.splits.seed)
            rows.add_split(inputs, split)
            diagnosed: SplitGraphs = {}
            for shared, trials in plan_split(study, inputs, prepared, resources):
                rows.add_trials(shared, trials)
                pending.add((trial for _, trial in trials), shared.genes.data)
                if shared.genes.selection == own and not diagnosed:
                    diagnosed = shared.graphs
            diagnostics.add(prepared, diagnosed)
            progress.update(next(done))
        rows.finish_cohort(inputs, diagnostics)
    progress.end()
    return rows.as_tables(), [*pending.by_id.values()]


def plan_split(
    study: Study, inputs: CohortInputs, prepared: PreparedSplit, resources: Resources
) -> Iterator[tuple[TrialInputs, list[ArmTrial]]]:
    """Models with the same gene selections share them, and their graphs."""
    number, sharing = prepared.split.number, defaultdict(list)
    precision = resources.hardware.precision_for(study.precision)
    for grid in trial_grids(study, inputs.spec):
        sharing[grid.selections].append(grid)
    for selections, grids in sharing.items():
        needs_graphs = any(grid.spec.model.needs_graph for grid in grids)
        for selected in prepared.select(selections):
            graphs = {}
            if needs_graphs:
                graphs = GraphMaker(study, resources).for_split(inputs, number, selected.data)
            shared = TrialInputs(inputs, number, selected, graphs)
            yield shared, [one for grid in grids for one in trials_of(grid, shared, precision)]
