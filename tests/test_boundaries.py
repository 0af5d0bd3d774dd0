"""What import-linter cannot see: the libraries that a module loads, and names used twice."""

import ast
import pkgutil
from collections import Counter

import pytest

import omicsgraph
from omicsbench.models import gnn
from support import TESTS, run_python

GRAPH_STORE = [one.name for one in pkgutil.walk_packages(omicsgraph.__path__, "omicsgraph.")]
NETWORKS = [
    *(f"{gnn.__name__}.{name}" for name in ("convolutions", "gatv2", "mlagnn", "sagn", "gps")),
    *(f"{gnn.__name__}.mlp", f"{gnn.__name__}.attention.cpu", "omicsbench.models.training.loop"),
]


@pytest.mark.parametrize(
    ("modules", "forbidden"),
    [
        (GRAPH_STORE, {"omicsbench", "torch", "ray"}),
        (NETWORKS, {"ray", "dask", "zarr", "pandas", "pydantic", "sklearn"}),
        (["omicsbench.runner.reporting"], {"ray", "torch"}),
        (["omicsbench.runner.study_run"], {"ray", "torch"}),
        (["omicsbench.cli"], {"numpy", "pandas", "pydantic", "torch", "ray"}),
    ],
    ids=["graph store", "models", "statistics and report", "driver", "help"],
)
def test_imports(modules, forbidden):
    loaded = run_python(f"import sys, {', '.join(modules)}; print(*sys.modules)").split()
    assert not forbidden.intersection(loaded)


def test_no_two_classes_have_one_name():
    files = [f for top in ("engine", "graph_store") for f in (TESTS.parent / top).rglob("*.py")]
    nodes = (node for file in files for node in ast.parse(file.read_text()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_a_worker_limits_the_threads_of_what_a_network_loads(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    code = """
import threadpoolctl
from omicsbench.models.gnn.models import GPSModel
with GPSModel().ready():
    import omicsbench.models.gnn.gps, omicsbench.models.training.loop
    print(*{pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
"""
    assert run_python(code).split() == ["1"]
