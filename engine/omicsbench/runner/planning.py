"""Has a study's splits prepared, several at once, and names their trials."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import dask
from dask.system import CPU_COUNT

from omicsbase.batches import spans
from omicsbase.limits import fits_in_memory
from omicsbench.core.priors import Prior
from omicsbench.fitting.fitter import Fitter
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.report.progress import Progress
from omicsbench.results.records import Records
from omicsbench.results.results import PlanTables
from omicsbench.runner.diagnostics import null_labels
from omicsbench.runner.graphs import GraphMaker
from omicsbench.runner.naming import ArmTrial, trials_of
from omicsbench.runner.plan_rows import PlanRows
from omicsbench.runner.split_work import Selections, SplitPlan, SplitWork, TrialInputs
from omicsbench.runner.trial import Trial
from omicsbench.runner.workload import preparation_bytes
from omicsbench.runner.workspace import Resources, Workspace
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.grids import TrialGrid
from omicsbench.study.schema import Study
from omicsbench.study.trials import planted_grids, trial_grids
from omicsgraph.storage.tiles import compute

_SPLITS_PER_CORE = 3  # between two reports of progress
# Past this, one split's matrix has enough tiles to keep the cores busy by itself.
_MOST_GENES_OF_A_SMALL_GRAPH = 3000


def plan_study(
    study: Study, cohorts: list[CohortInputs], resources: Resources, progress: Progress
) -> tuple[PlanTables, list[Trial]]:
    """The plan, and those of its trials that have no result yet."""
    workspace = resources.workspace
    finished = _finished_ids(workspace, progress)
    models = [spec.model for spec in study.models.values()]
    for_workers = {model: model.for_workers(workspace.cache) for model in models}
    precision = resources.hardware.precision_for(study.precision)
    for inputs in cohorts:
        for line in (inputs.summary(), *(f"  {note}" for note in inputs.notes)):
            progress.say(line)

    rows = PlanRows()
    pending: dict[str, Trial] = {}

    def queue(trial: Trial) -> None:
        if trial.id not in finished and trial.id not in pending:
            pending[trial.id] = replace(trial, model=for_workers[trial.model])

    splits_done = count(1)
    progress.begin("Preparing splits", sum(len(inputs.splits) for inputs in cohorts))
    for inputs in cohorts:
        rows.start_cohort(inputs)
        grids = [*trial_grids(study, inputs.spec)]
        of_plantings = [*planted_grids(study, inputs.spec)]
        plans = _prepared(_split_work(study, inputs, grids, of_plantings, workspace), resources)
        for split, plan in zip(inputs.splits, plans, strict=True):
            rows.add_split(inputs, split, plan)
            for point, trial in _trials_of_split(grids, inputs, plan.inputs, precision):
                rows.add_trial(point, trial)
                queue(trial)
            for planting, (strength, shared) in plan.planted.items():
                for point, trial in _trials_of_split(of_plantings, inputs, shared, precision):
                    rows.add_planted_trial(point, trial, planting.effect, strength)
                    queue(trial)
            progress.update(next(splits_done))
        rows.finish_cohort(inputs)
    progress.end()
    return rows.as_tables(), [*pending.values()]


def _trials_of_split(
    grids: Sequence[TrialGrid], inputs: CohortInputs, prepared: list[TrialInputs], precision: str
) -> Iterator[ArmTrial]:
    for grid in grids:
        for selection in grid.selections:
            for shared in prepared:
                if shared.selection == selection:
                    yield from trials_of(grid, inputs, shared, precision)


def _finished_ids(workspace: Workspace, progress: Progress) -> set[str]:
    records = Records(workspace.records)
    if records.damaged:
        progress.warn(f"In {workspace.records}, {records.damage()}. Those trials run again.")
        records.set_damaged_aside()
    return records.finished_ids()


def _split_work(
    study: Study,
    inputs: CohortInputs,
    grids: Sequence[TrialGrid],
    of_plantings: Sequence[TrialGrid],
    workspace: Workspace,
) -> SplitWork:
    fitter = Fitter(inputs, study.splits.seed, dict(SELECTORS))
    names = [recipe.name for recipe in inputs.graphs]
    graphs = GraphMaker(fitter, names, study.controls, study.keep_matrices, workspace)
    nulls = null_labels(inputs, fitter.seed)
    return SplitWork(fitter, _selections(grids), _selections(of_plantings), graphs, nulls)


def _selections(grids: Sequence[TrialGrid]) -> Selections:
    """Models with the same gene selections share them, and their graphs."""
    selections: dict[GeneSelection, list[Prior]] = {}
    for grid in grids:
        prior = grid.spec.model.prior
        for selection in grid.selections:
            priors = selections.setdefault(selection, [])
            if prior and prior not in priors:
                priors.append(prior)
    return selections


def _prepared(work: SplitWork, resources: Resources) -> Iterator[SplitPlan]:
    """A Dask task for each split or, where graphs are large, for each tile of their matrices."""
    numbers = range(len(work.fitter.inputs.splits))
    if not _suits_several_at_once(work):
        yield from (work.prepare(number, resources.scheduler) for number in numbers)
        return
    # Named, so that Dask neither hashes the cohort nor looks inside it.
    shared = dask.delayed(work, name="cohort", traverse=False)
    for span in spans(len(numbers), _SPLITS_PER_CORE * resources.hardware.cpus):
        tasks = (dask.delayed(SplitWork.prepare)(shared, number) for number in numbers[span])
        yield from compute(tasks, resources.scheduler)


def _suits_several_at_once(work: SplitWork) -> bool:
    inputs = work.fitter.inputs
    samples, genes = inputs.cohort.layer.values.shape
    on_graphs = [selection for selection, priors in work.selections.items() if priors]
    sizes = [chosen.linked_count(chosen.gene_count(samples, genes)) for chosen in on_graphs]
    nodes = max(sizes, default=0)
    if len(inputs.splits) == 1 or nodes > _MOST_GENES_OF_A_SMALL_GRAPH:
        return False
    cells = sum(layer.values.size for layer in inputs.cohort.layers.values())
    at_once = min(len(inputs.splits), CPU_COUNT)  # a cluster's other machines have their own memory
    return fits_in_memory(2 * preparation_bytes(cells) * at_once)
