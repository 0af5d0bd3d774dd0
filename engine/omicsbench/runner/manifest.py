"""Describes a run, for its result folder's manifest."""

import platform
from importlib.metadata import version
from typing import Any

from omicsbench.core.overlap import share_patients
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import CohortFacts, LayerFacts, Manifest, StoredStudy
from omicsbench.runner.workspace import Resources
from omicsbench.study.schema import Study
from omicsbench.study.trials import trial_grids

_PACKAGES = (
    *("omicsbench", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels"),
    *("torch", "torch-geometric", "ray", "dask", "zarr"),
)


def describe_run(
    study: Study, inputs: list[CohortInputs], resources: Resources, folder: ResultFolder
) -> Manifest:
    store = str(resources.workspace.store)
    grids = (grid for cohort in study.cohorts for grid in trial_grids(study, cohort))
    models = {grid.variant.name: grid.spec.model for grid in grids}
    keys = study.model_dump(mode="json", exclude={"tracking"})
    for of_cohort, one in zip(keys["cohorts"], inputs, strict=True):
        of_cohort.update(_adjustments(one))
    return Manifest(
        study=StoredStudy(**keys),
        source=study._source,
        cohorts={
            one.name: _describe_cohort(study, one, [o for o in inputs if o is not one])
            for one in inputs
        },
        families={name: model.family for name, model in models.items()},
        graph_is_optional=[name for name, model in models.items() if model.graph_is_optional],
        precision=resources.hardware.precision_for(study.precision),
        store=folder.store.name if store == str(folder.store) else store,
        versions={"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
    )


def _adjustments(inputs: CohortInputs) -> dict[str, Any]:
    """The covariates and the batch that came with a built-in cohort's mended files."""
    paper = OGBENCH_COHORTS.get(inputs.name) if inputs.spec.built_in else None
    mended = paper.mending.keys if paper and paper.mending and not inputs.cohort.leak else {}
    return {key: mended[key] for key in ("covariates", "batch") if key in mended}


def _describe_cohort(study: Study, inputs: CohortInputs, others: list[CohortInputs]) -> CohortFacts:
    cohort, splits = inputs.cohort, inputs.splits
    patients, classes = len(cohort.samples), tuple(cohort.sizes())
    variants = [grid.variant for grid in trial_grids(study, inputs.spec)]
    lacking = {str(one.number): one.name for one in splits if cohort.lacking(one.test)}
    sites = {str(one.number): one.name for one in splits if one.left_out}
    paper = OGBENCH_COHORTS.get(inputs.name) if inputs.spec.built_in else None
    as_published = paper and (paper.shape[0], paper.classes) == (patients, classes)
    return CohortFacts(
        source=inputs.source,
        input_hash=cohort.content_hash(),
        network_hashes={name: graph.content_hash for name, graph in inputs.networks.items()},
        patients=patients,
        genes=len(cohort.layer.genes),
        classes=list(classes),
        class_sizes=list(cohort.sizes().values()),
        positive=inputs.positive,
        groups=len(set(cohort.groups)) if cohort.groups else None,
        transform=next(iter(inputs.scalings.values())).transform.method,
        outcome=cohort.task.state(),
        layers={
            name: LayerFacts(genes=len(cohort.layers[name].genes), transform=one.transform.method)
            for name, one in inputs.scalings.items()
        },
        clinical=inputs.spec.clinical,
        variants={one.name: one for one in variants if one.name != one.model},
        metric=cohort.task.metric.name,
        shares_patients_with=[o.name for o in others if share_patients(cohort, o.cohort)],
        split_names=sites,
        unscored_splits=lacking,
        published_as=inputs.name if as_published else None,
        leak=cohort.leak,
        notes=inputs.notes,
    )
