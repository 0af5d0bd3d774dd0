"""Describes a run, for its result folder's manifest."""

import platform
from importlib.metadata import version

from omicsbench.core.overlap import share_patients
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import CohortFacts, Manifest, StoredStudy
from omicsbench.runner.workspace import Resources
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.schema import Study

_PACKAGES = (
    *("omicsbench", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels"),
    *("torch", "torch-geometric", "ray", "dask", "zarr"),
)


def describe_run(
    study: Study, inputs: list[CohortInputs], resources: Resources, folder: ResultFolder
) -> Manifest:
    store = str(resources.workspace.store)
    return Manifest(
        study=StoredStudy(**study.model_dump(mode="json", exclude={"tracking"})),
        source=study._source,
        cohorts={
            one.name: _describe_cohort(one, [o for o in inputs if o is not one]) for one in inputs
        },
        families={name: spec.model.family for name, spec in study.models.items()},
        graph_is_optional=[n for n, spec in study.models.items() if spec.model.graph_is_optional],
        precision=resources.hardware.precision_for(study.precision),
        store=folder.store.name if store == str(folder.store) else store,
        versions={"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
    )


def _describe_cohort(inputs: CohortInputs, others: list[CohortInputs]) -> CohortFacts:
    cohort, splits = inputs.cohort, inputs.splits
    patients, classes = len(cohort.samples), cohort.task.outputs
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
        class_sizes=list(cohort.samples_per_stratum().values()),
        groups=len(set(cohort.groups)) if cohort.groups else None,
        transform=inputs.scaling.transform.method,
        metric=cohort.task.metric.name,
        shares_patients_with=[o.name for o in others if share_patients(cohort, o.cohort)],
        split_names=sites,
        unscored_splits=lacking,
        published_as=inputs.name if as_published else None,
        notes=inputs.notes,
    )
