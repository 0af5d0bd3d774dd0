"""Describes a run, for its result folder's manifest."""

import platform
from importlib.metadata import version

from omicsbench.core.overlap import share_patients
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import CohortFacts, LayerFacts, Manifest, StoredStudy
from omicsbench.runner.workspace import Resources
from omicsbench.study.questions import BUILT_IN_QUESTIONS, QUESTIONS, declared_contrasts
from omicsbench.study.schema import Study
from omicsbench.study.trials import planned_arms, trial_grids

_PACKAGES = (
    "omicsbench",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "torch",
    "torch-geometric",
    "ray",
    "dask",
    "zarr",
)


def describe_run(
    study: Study, cohorts: list[CohortInputs], resources: Resources, folder: ResultFolder
) -> Manifest:
    store = str(resources.workspace.store)
    grids = (grid for cohort in study.cohorts for grid in trial_grids(study, cohort))
    models = {grid.variant.name: grid.spec.model for grid in grids}
    keys = study.model_dump(mode="json", exclude={"tracking"})
    for cohort_keys, inputs in zip(keys["cohorts"], cohorts, strict=True):
        cohort_keys.update(_adjustments(inputs))
    added = [question for question in QUESTIONS.values() if question not in BUILT_IN_QUESTIONS]
    versions = {package: version(package) for package in _PACKAGES}
    return Manifest(
        study=StoredStudy(**keys),
        source=study._source,
        cohorts={inputs.name: _describe_cohort(study, inputs, cohorts) for inputs in cohorts},
        families={name: model.family for name, model in models.items()},
        graph_is_optional=[name for name, model in models.items() if model.graph_is_optional],
        titles={question.name: question.title for question in added},
        precision=resources.hardware.precision_for(study.precision),
        store=folder.store.name if store == str(folder.store) else store,
        versions={"python": platform.python_version(), **versions},
    )


def _adjustments(inputs: CohortInputs) -> dict[str, object]:
    """The covariates and the batch that came with a built-in cohort's mended files."""
    paper = OGBENCH_COHORTS.get(inputs.name) if inputs.spec.built_in else None
    mended = paper.mending.keys if paper and paper.mending and not inputs.cohort.leak else {}
    return {key: mended[key] for key in ("covariates", "batch") if key in mended}


def _describe_cohort(
    study: Study, inputs: CohortInputs, cohorts: list[CohortInputs]
) -> CohortFacts:
    cohort = inputs.cohort
    patients = len(cohort.samples)
    arms = planned_arms(study, inputs.spec)
    layers = {
        name: LayerFacts(genes=len(cohort.layers[name].genes), transform=scaling.transform.method)
        for name, scaling in inputs.scalings.items()
    }
    first_layer = next(iter(layers.values()))
    others = [other for other in cohorts if other is not inputs]
    sharing = [other.name for other in others if share_patients(cohort, other.cohort)]
    sites = [split for split in inputs.splits if split.left_out]
    unscored = [split for split in inputs.splits if cohort.lacking(split.test)]
    paper = OGBENCH_COHORTS.get(inputs.name) if inputs.spec.built_in else None
    is_whole = paper and paper.shape[0] == patients and paper.classes == cohort.task.classes
    return CohortFacts(
        source=inputs.source,
        input_hash=cohort.content_hash(),
        network_hashes={name: graph.content_hash for name, graph in inputs.networks.items()},
        patients=patients,
        genes=first_layer.genes,
        classes=list(cohort.task.classes),
        sizes=cohort.sizes(),
        event_values=list(cohort.event_values),
        positive=inputs.positive,
        groups=len(set(cohort.groups)) if cohort.groups else None,
        transform=first_layer.transform,
        outcome=cohort.task.state(),
        layers=layers,
        clinical=inputs.spec.clinical,
        variants={arm.variant.name: arm.variant for arm in arms if not arm.variant.is_plain},
        contrasts=declared_contrasts(arms, QUESTIONS.values()),
        metric=cohort.task.metric.name,
        shares_patients_with=sharing,
        split_names={str(split.number): split.name for split in sites},
        unscored_splits={str(split.number): split.name for split in unscored},
        published_as=inputs.name if is_whole else None,
        leak=cohort.leak,
        notes=inputs.notes,
    )
