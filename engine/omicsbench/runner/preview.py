"""`omicsbench plan`: checks a study, and says what it would do. Nothing is written or fetched."""

from collections.abc import Iterator

from dask.system import CPU_COUNT

from omicsbase.errors import counted, some
from omicsbase.limits import memory_limit
from omicsbench.core.printable import duration
from omicsbench.inputs.study_inputs import CohortInputs, cohort_inputs, require_metric_in_use
from omicsbench.runner.workload import CohortSize, workload
from omicsbench.study.schema import Study
from omicsbench.study.trials import require_few_enough_trials
from omicsgraph.kinds.base import FromNetwork

_SAMPLES_NAMED = 10  # at most, after a note that concerns them
_GIGABYTE = 1e9


def preview(study: Study) -> Iterator[str]:
    require_few_enough_trials(study)
    sizes = []
    checked = []
    for spec in study.cohorts:
        if spec.built_in and not spec.built_in.is_at_hand(spec.as_published):
            size = CohortSize.as_published(spec, study)
            sizes.append(size)
            yield (
                f"{spec.name}: {size.samples:,} patients ({', '.join(spec.built_in.classes)}), "
                f"{size.genes:,} genes, as published; not downloaded, so not checked"
            )
            continue
        inputs = cohort_inputs(spec, study, download=False)
        size = CohortSize.of(inputs)
        sizes.append(size)
        checked.append(inputs)
        yield from _cohort_lines(inputs, size)

    if len(checked) == len(study.cohorts):
        require_metric_in_use(study, checked)
    yield from _workload_lines(study, sizes)


def _cohort_lines(inputs: CohortInputs, size: CohortSize) -> Iterator[str]:
    yield inputs.summary()
    for note in inputs.notes:
        samples = inputs.cohort.samples_by_note.get(note)
        if samples:
            without_full_stop = note[:-1]
            yield f"  {without_full_stop}: {some(samples, _SAMPLES_NAMED)}."
        else:
            yield f"  {note}"
    for recipe in inputs.graphs:
        if isinstance(recipe, FromNetwork) and recipe.name not in inputs.networks:
            yield f"  {recipe.name} is not downloaded yet, so its coverage is not checked."
    yield f"  {counted(size.splits, 'split')}, with about {size.training:,} training samples."


def _workload_lines(study: Study, sizes: list[CohortSize]) -> Iterator[str]:
    work = workload(study, sizes)
    kinds = f"{work.neural:,} neural and {work.classical:,} others"
    if work.planted:
        kinds += f", and {work.planted:,} for the positive controls"
    yield f"{counted(work.trials, 'trial')}: {kinds}."
    if work.neural_duplicates:
        yield (
            f"  The full product has {work.neural + work.neural_duplicates:,} neural runs. "
            f"{work.neural_duplicates:,} of them are duplicates, such as a graph-free "
            "network's for each graph and readout, and are skipped."
        )
    yield (
        f"Estimated time: {duration(work.seconds / CPU_COUNT)} on this machine's "
        f"{counted(CPU_COUNT, 'core')} ({duration(work.seconds)} on one), within a factor of three."
    )
    needed = (work.driver_bytes + CPU_COUNT * work.trial_bytes) / _GIGABYTE
    available = memory_limit() / _GIGABYTE
    per_trial = work.trial_bytes / _GIGABYTE
    yield (
        f"Estimated memory: {needed:.1f} GB of {available:.0f} GB here, "
        f"up to {per_trial:.1f} GB per trial."
    )
