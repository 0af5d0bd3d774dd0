"""What a result folder says about the study that made it."""

import platform
from importlib.metadata import version
from typing import Any

from omicsbench.devices import Hardware
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.schema import Study

_PACKAGES = (
    *("omicsbench", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels"),
    *("torch", "ray", "dask", "zarr"),
)


def describe_run(
    study: Study,
    inputs: list[CohortInputs],
    hardware: Hardware,
    *,
    store: str,
) -> dict[str, Any]:
    return {
        "study": study.model_dump(mode="json"),
        "cohorts": {one.name: _describe_cohort(one) for one in inputs},
        "families": {name: model.kind.family for name, model in study.models.items()},
        "precision": hardware.precision,
        "store": store,
        "versions": {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
    }


def _describe_cohort(inputs: CohortInputs) -> dict[str, Any]:
    cohort = inputs.cohort
    return {
        "source": inputs.source,
        "input_hash": cohort.content_hash(),
        "network_hashes": {name: graph.content_hash for name, graph in inputs.networks.items()},
        "patients": len(cohort.samples),
        "genes": len(cohort.genes),
        "classes": list(cohort.classes),
        "class_sizes": list(cohort.class_sizes().values()),
        "notes": inputs.notes,
    }
