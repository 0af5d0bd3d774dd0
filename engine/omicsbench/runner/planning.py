"""Has a study's splits prepared, several at once, and names their trials."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import dask
from dask.system import CPU_COUNT

from omicsbase.batches import spans
from omicsbase.limits import fits_in_memory
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.report.progress import Progress
from omicsbench.results.records import Records
from omicsbench.results.results import PlanTables
from omicsbench.runner.diagnostics import null_labels
from omicsbench.runner.graphs import GraphMaker
from omicsbench.runner.naming import trials_of
from omicsbench.runner.plan_rows import PlanRows
from omicsbench.runner.split_work import SplitPlan, SplitWork
from omicsbench.runner.trial import Trial
from omicsbench.runner.workload import preparation_bytes
from omicsbench.runner.workspace import Resources, Workspace
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.schema import Study
from omicsbench.study.trials import TrialGrid, trial_grids
from omicsgraph.storage.tiles import compute

_SPLITS_PER_CORE = 3  # between two reports of progress
_MOST_GENES_OF_A_SMALL_GRAPH = 3000


def plan_study(
    study: Study, cohorts: list[CohortInputs], resources: Resources, progress: Progress
) -> tuple[PlanTables, list[Trial]]:
    """The plan, and those of its trials that have no result yet."""
    rows, done, workspace = PlanRows(), count(1), resources.workspace
    finished = _finished_ids(workspace, progress)
    pending: dict[str, Trial] = {}
    models = {one.model: one.model.for_workers(workspace.cache) for one in study.models.values()}
    precision = resources.hardware.precision_for(study.precision)
    for inputs in cohorts:
        for line in (inputs.summary(), *(f"  {note}" for note in inputs.notes)):
            progress.say(line)
    progress.begin("Preparing splits", sum(len(inputs.splits) for inputs in cohorts))
    for inputs in cohorts:
        rows.start_cohort(inputs)
        grids = [*trial_grids(study, inputs.spec)]
        plans = _prepared(split_work(study, inputs, grids, workspace), resources)
        for split, plan in zip(inputs.splits, plans, strict=True):
            rows.add_split(inputs, split, plan)
            for grid in grids:
                for shared in (plan.inputs[selection] for selection in grid.selections):
                    trials = [*trials_of(grid, inputs, shared, precision)]
                    rows.add_trials(shared, trials)
                    for trial in (one for _, one in trials if one.id not in finished):
                        pending.setdefault(trial.id, replace(trial, model=models[trial.model]))
            progress.update(next(done))
        rows.finish_cohort(inputs)
    progress.end()
    return rows.as_tables(), [*pending.values()]


def _finished_ids(workspace: Workspace, progress: Progress) -> set[str]:
    records = Records(workspace.records)
    if records.damaged:
        progress.warn(f"In {workspace.records}, {records.damage()}. Those trials run again.")
        records.set_damaged_aside()
    return records.finished_ids()


def split_work(
    study: Study, inputs: CohortInputs, grids: Sequence[TrialGrid], workspace: Workspace
) -> SplitWork:
    """Models with the same gene selections share them, and their graphs."""
    selections: dict[GeneSelection, bool] = {}
    for grid in grids:
        for one in grid.selections:
            selections[one] = selections.get(one, False) or bool(grid.spec.model.prior)
    seed, rest = study.splits.seed, (study.keep_matrices, workspace)
    graphs = GraphMaker(inputs.graphs, inputs.networks, study.controls, seed, *rest)
    return SplitWork(inputs, selections, dict(SELECTORS), graphs, null_labels(inputs, seed))


def _prepared(work: SplitWork, resources: Resources) -> Iterator[SplitPlan]:
    """A Dask task for each split or, where graphs are large, for each tile of their matrices."""
    splits, (samples, genes) = len(work.inputs.splits), work.inputs.cohort.layer.values.shape
    on_graphs = (one.gene_count(samples, genes) for one, used in work.selections.items() if used)
    each = preparation_bytes(sum(one.values.size for one in work.inputs.cohort.layers.values()))
    at_once = min(splits, CPU_COUNT)  # on one machine; a cluster's others have their own memory
    if (
        splits == 1
        or max(on_graphs, default=0) > _MOST_GENES_OF_A_SMALL_GRAPH
        or not fits_in_memory(2 * each * at_once)
    ):
        yield from (work.prepare(number, resources.scheduler) for number in range(splits))
        return
    # Named, so that Dask neither hashes the cohort nor looks inside it.
    shared = dask.delayed(work, name="cohort", traverse=False)
    for span in spans(splits, _SPLITS_PER_CORE * resources.hardware.cpus):
        tasks = (dask.delayed(SplitWork.prepare)(shared, number) for number in range(splits)[span])
        yield from compute(tasks, resources.scheduler)
