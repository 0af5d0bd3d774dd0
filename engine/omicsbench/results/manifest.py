"""What a result folder says about the study that made it."""

import platform
from importlib.metadata import version
from typing import Any

from omicsbench.devices import Hardware
from omicsbench.paper.cohorts import COHORTS
from omicsbench.splits import lacking_classes
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.schema import Study

_PACKAGES = (
    *("omicsbench", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels"),
    *("torch", "torch-geometric", "ray", "dask", "zarr"),
)


def describe_run(
    study: Study,
    inputs: list[CohortInputs],
    hardware: Hardware,
    *,
    store: str,
) -> dict[str, Any]:
    return {
        "study": study.model_dump(mode="json", exclude={"tracking"}),
        "source": study._source,
        "cohorts": {one.name: _describe_cohort(one) for one in inputs},
        "families": {name: model.kind.family for name, model in study.models.items()},
        "precision": hardware.precision,
        "store": store,
        "versions": {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
    }


def _describe_cohort(inputs: CohortInputs) -> dict[str, Any]:
    cohort, splits = inputs.cohort, inputs.splits
    lacking = {str(one.number): one.name for one in splits if lacking_classes(cohort, one.test)}
    tested = [len(one.test) for one in splits if str(one.number) not in lacking]
    # For k folds this is 1 / (k - 1).
    ratio = sum(tested) / (len(tested) * len(cohort.samples) - sum(tested))
    paper = COHORTS.get(inputs.name) if inputs.spec.built_in else None
    as_published = paper and (paper.patients, paper.classes) == (
        len(cohort.samples),
        cohort.classes,
    )
    return {
        "source": inputs.source,
        "input_hash": cohort.content_hash(),
        "network_hashes": {name: graph.content_hash for name, graph in inputs.networks.items()},
        "patients": len(cohort.samples),
        "genes": len(cohort.genes),
        "classes": list(cohort.classes),
        "class_sizes": list(cohort.class_sizes().values()),
        "groups": cohort.groups and len(set(cohort.groups)),
        "transform": cohort.scaling.transform,
        "test_to_train": ratio if len(splits) > 1 else None,
        "unscored_splits": lacking,
        "published_as": inputs.name if as_published else None,
        "notes": inputs.notes,
    }
