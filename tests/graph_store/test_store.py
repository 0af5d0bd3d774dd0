import json
from pathlib import Path

import dask.array
import numpy as np
import pandas as pd
import psutil
import pytest
import xarray
import zarr

from omicsgraph import Graph, GraphStore, InputError
from omicsgraph.storage import layout

GENES = ["007", "NA", "TNF-\N{GREEK SMALL LETTER ALPHA}", "d"]
VALUES = np.random.default_rng(0).normal(size=(9, 4))
TABLE = pd.DataFrame(VALUES, columns=GENES)
GRAPH = Graph.from_pairs(GENES, np.array([2, 0]), np.array([1, 3]), np.array([0.5, 2]))


def write(store, name="g", graph=GRAPH):
    return store.write_graph(name, graph, recipe={"kind": "edges"}, input_hash=graph.content_hash)


def test_plain_zarr_xarray_and_dask_open_the_store(store):
    write(store)
    store.add_matrix("m", TABLE, tile=3)
    group = zarr.open_group(store.path, mode="r")["graphs/g"]
    assert group["node"][...].tolist() == GENES
    assert group["edge_index"][...].tolist() == [[0, 1], [3, 2]]
    assert group["weight"][...].tolist() == [2, 0.5]
    assert group.attrs["statistics"]["edges"] == 2
    labelled = xarray.open_zarr(store.path, group="matrices/m", consolidated=False)["values"]
    expected = np.corrcoef(VALUES.T)
    assert float(labelled.sel(source="007", target="NA")) == pytest.approx(expected[0, 1])
    lazy = dask.array.from_zarr(store.path, component="matrices/m/values")
    np.testing.assert_allclose(lazy.compute(), expected, atol=1e-7)


def test_a_graph_without_edges_comes_back(store):
    lonely = GRAPH.subgraph(["007", "NA"])
    assert write(store, graph=lonely).edge_index.shape == (2, 0)


def test_a_taken_name_is_never_replaced(store):
    write(store)
    write(store)
    with pytest.raises(InputError, match="already holds graphs/g"):
        write(store, graph=GRAPH.subgraph(GENES[:3]))
    assert store.graph("g").content_hash == GRAPH.content_hash

    store.add_matrix("m", TABLE)
    for other in ({"data": TABLE * 2}, {"data": TABLE, "measure": "dcor"}):
        with pytest.raises(InputError, match="already holds matrices/m"):
            store.add_matrix("m", **other)
    with pytest.raises(InputError, match="already holds graphs/g"):
        store.add_graph("g", TABLE, measure="bicor")
    assert store.matrices() == ["m"]

    store.remove("g")
    assert store.add_graph("g", TABLE, kind="knn", k=3).edge_count == 6
    assert store.graph("g").edge_count == 6


@pytest.mark.parametrize(
    ("free", "job"),
    [
        (60, lambda store: store.add_matrix("m", TABLE)),
        (100, lambda store: store.add_graph("g", TABLE, density=1)),
        (100, lambda store: store.add_graph("g", TABLE, overlap=True)),
    ],
    ids=["matrix", "matrix and edges", "matrix and overlap"],
)
def test_a_job_that_cannot_fit_the_disk_does_not_start(store, monkeypatch, free, job):
    usage = psutil.disk_usage("/")._replace(free=free)
    monkeypatch.setattr(psutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="bytes free"):
        job(store)
    assert not store.path.exists()


@pytest.mark.parametrize(
    ("cells", "free", "said"),
    [
        (10**12, 1234 * 10**9, "needs 4,000 GB, and .* has 1,234 GB free"),
        (10**9, 345 * 10**7, "needs 4 GB, and .* has 3.45 GB free"),
        (15, 0, "needs 60 bytes, and .* has 0 bytes free"),
        (249_990, 20_000, "needs 1 MB, and .* has 20 kB free"),
    ],
)
def test_a_lack_of_room_is_said_in_plain_numbers(store, monkeypatch, cells, free, said):
    usage = psutil.disk_usage("/")._replace(free=free)
    monkeypatch.setattr(psutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match=said):
        store.require_room(cells=cells)


def test_edges_must_fit_the_memory_of_a_job_or_container(store, monkeypatch):
    monkeypatch.setattr("omicsbase.limits.memory_limit", lambda: 6 * 10**8)
    store.require_room(edges=12_000_000)
    with pytest.raises(InputError, match="15,000,000 edges need about 720 MB of memory"):
        store.require_room(edges=15_000_000)


def test_an_unfinished_entry_is_hidden_and_then_finished(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(layout, "write_graph_arrays", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            write(store)
    assert store.ls()["complete"].tolist() == [False]
    assert store.graphs() == []
    with pytest.raises(InputError, match="unfinished"):
        store.graph("g")
    write(store)
    assert store.graphs() == ["g"]


def test_lost_chunks_are_noticed(store):
    write(store)
    matrix = store.add_matrix("m", TABLE, tile=2)
    (store.path / "graphs/g/edge_index/c/0/0").unlink()
    (store.path / "matrices/m/values/c/0/1").unlink()
    with pytest.raises(InputError, match="damaged"):
        store.graph("g")
    with pytest.raises(InputError, match="lost a tile"):
        store.add_graph("h", matrix)
    store.add_matrix("m", TABLE)
    np.testing.assert_allclose(store.submatrix("m", GENES), np.corrcoef(VALUES.T), atol=1e-7)


@pytest.mark.parametrize("name", ["../x", "a/b", "/tmp/x", "..", "", "a\\b", "zarr.json", "a\n"])
def test_names_cannot_leave_the_store(store, name):
    with pytest.raises(InputError, match="cannot be a name"):
        write(store, name)
    for use in (store.remove, store.info, lambda name: store.add_matrix(name, TABLE)):
        with pytest.raises(InputError, match="cannot be a name"):
            use(name)
    assert list(store.path.parent.iterdir()) == []


def test_foreign_folders_and_newer_stores_are_refused(tmp_path, store):
    write(store)
    with pytest.raises(InputError, match="not a graph store"):
        GraphStore(tmp_path)
    root = json.loads((store.path / "zarr.json").read_text())
    root["attributes"]["format_version"] += 1
    (store.path / "zarr.json").write_text(json.dumps(root))
    with pytest.raises(InputError, match="newer omicsbench"):
        GraphStore(store.path)


@pytest.mark.parametrize("chunk", ["matrices/m/source/c/0", "graphs/g/weight/c/0"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"torn")])
def test_damaged_labels_and_weights_are_noticed(store, chunk, damage):
    write(store)
    store.add_matrix("m", TABLE)
    damage(store.path / chunk)
    with pytest.raises(InputError, match="damaged"):
        GraphStore(store.path).neighbors(chunk.split("/")[1], "d")
