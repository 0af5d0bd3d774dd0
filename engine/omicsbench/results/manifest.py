"""What a result folder says about the study that made it."""

import platform
from importlib.metadata import version
from typing import Any

from omicsbench.devices import Hardware
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.schema import Study
from omicsgraph.errors import counted

_PACKAGES = (
    *("omicsbench", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels"),
    *("torch", "ray", "dask", "zarr"),
)


def describe_run(
    study: Study,
    inputs: list[CohortInputs],
    hardware: Hardware,
    *,
    constant_genes: dict[str, int],
    store: str,
) -> dict[str, Any]:
    return {
        "study": study.model_dump(mode="json"),
        "cohorts": {one.name: _describe_cohort(one, constant_genes[one.name]) for one in inputs},
        "families": {name: model.kind.family for name, model in study.models.items()},
        "precision": hardware.precision,
        "store": store,
        "versions": {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
    }


def _describe_cohort(inputs: CohortInputs, constant_genes: int) -> dict[str, Any]:
    cohort, notes = inputs.cohort, inputs.notes
    if constant_genes:
        notes.append(
            f"Left out up to {counted(constant_genes, 'gene')} per split that did not vary "
            "among its training patients."
        )
    return {
        "source": inputs.source,
        "input_hash": cohort.content_hash(),
        "network_hashes": {name: graph.content_hash for name, graph in inputs.networks.items()},
        "patients": len(cohort.samples),
        "genes": len(cohort.genes),
        "classes": list(cohort.classes),
        "class_sizes": list(cohort.class_sizes().values()),
        "notes": notes,
    }
