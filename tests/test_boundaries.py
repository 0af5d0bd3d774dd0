"""Each layer loads without the libraries that it must not need."""

import pkgutil
import re

import pytest

import omicsgraph
from support import TESTS, run_python

GRAPH_STORE = [one.name for one in pkgutil.walk_packages(omicsgraph.__path__, "omicsgraph.")]
GRAPH_MODELS = ("gcn", "gin", "sage", "cheb", "gatv2", "mlagnn", "sagn", "gps")
NEURAL = [
    f"omicsbench.models.{name}" for name in (*GRAPH_MODELS, "mlp", "training", "attention.cpu")
]


@pytest.mark.parametrize(
    ("modules", "forbidden"),
    [
        (GRAPH_STORE, {"omicsbench", "torch", "ray"}),
        (NEURAL, {"ray", "dask", "zarr", "pandas", "pydantic", "sklearn"}),
        (["omicsbench.analysis"], {"ray", "torch"}),
        (["omicsbench.runner"], {"ray"}),
        (["omicsbench.cli"], {"numpy", "pandas", "pydantic", "torch", "ray"}),
    ],
    ids=["graph store", "models", "statistics and report", "driver", "help"],
)
def test_imports(modules, forbidden):
    loaded = run_python(f"import sys, {', '.join(modules)}; print(*sys.modules)").split()
    assert not forbidden.intersection(loaded)


def test_one_folder_knows_ray():
    sources = (TESTS.parent / "engine").rglob("*.py")
    knowing = [p for p in sources if re.search(r"^ *(import|from) ray\b", p.read_text(), re.M)]
    assert {path.parent.name for path in knowing} == {"cluster"}
