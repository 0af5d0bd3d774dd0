"""Killed and parallel writers, as real processes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import dask
import numpy as np
import pandas as pd
import pytest

from omicsgraph import GraphStore, InputError
from support import COMMAND, make_tables

TABLE = make_tables(patients=20, genes=240)[0]

# Dies like `kill -9` just before its n-th file would take its final name.
DYING_WRITER = """
import os, sys, itertools
from omicsbench.cli import app
calls, fatal = itertools.count(1), int(sys.argv.pop(1))
def mortal(function):
    def call(*arguments, **options):
        if next(calls) == fatal:
            os._exit(9)
        return function(*arguments, **options)
    return call
os.replace, os.link = mortal(os.replace), mortal(os.link)
app()
"""


@pytest.fixture
def arguments(tmp_path, store):
    TABLE.to_csv(tmp_path / "x.csv")
    return [tmp_path / "x.csv", "--features", "columns", "--store", store.path, "--name", "x"]


def chunk_times(store):
    return {
        p: p.stat().st_mtime_ns for p in store.path.glob("matrices/x/values/c/*/*") if not p.suffix
    }


def test_after_kill_9_the_same_command_computes_only_the_missing_tiles(store, arguments):
    command = ["store", "matrix", *arguments, "--tile", "8"]
    assert subprocess.run([sys.executable, "-c", DYING_WRITER, "200", *command]).returncode == 9
    before = chunk_times(store)
    assert 100 < len(before) < 900
    with pytest.raises(InputError, match="unfinished"):
        store.submatrix("x", ["g0000"])

    subprocess.run([COMMAND, *command], check=True)
    np.testing.assert_allclose(store.matrix("x").values[...], TABLE.corr(), atol=1e-7)
    # Each thread may have died between a tile and its mirror image.
    rewritten = [path for path, stamp in before.items() if path.stat().st_mtime_ns != stamp]
    assert all(path.parents[1] / path.name / path.parent.name not in before for path in rewritten)


def test_a_death_at_any_write_leaves_nothing_wrong_and_is_finished_later(tmp_path, arguments):
    expected = GraphStore(tmp_path / "unbroken").add_graph("x", TABLE, kind="knn")

    def die_then_finish(fatal):
        path = tmp_path / f"store{fatal}"
        command = [sys.executable, "-c", DYING_WRITER, str(fatal), "store", "graph", *arguments]
        status = subprocess.run([*command, "--kind", "knn", "--store", path], capture_output=True)
        store = GraphStore(path)
        assert len(store.ls().query("complete and type == 'graph'")) == (status.returncode == 0)
        for name in store.matrices():
            np.testing.assert_allclose(store.matrix(name).values[...], TABLE.corr(), atol=1e-7)
        store.add_graph("x", TABLE, kind="knn")
        assert GraphStore(path).graph("x").content_hash == expected.content_hash
        return status.returncode

    with ThreadPoolExecutor(2) as pool:
        statuses = list(pool.map(die_then_finish, range(1, 24)))
    assert (statuses[0], statuses[-1]) == (9, 0)


def test_parallel_writers_with_different_tiles_give_one_right_matrix(store, arguments):
    command = [COMMAND, "store", "matrix", *arguments, "--tile"]
    writers = [subprocess.Popen([*command, tile]) for tile in ("12", "20", "16")]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    np.testing.assert_allclose(store.matrix("x").values[...], TABLE.corr(), atol=1e-7)


@pytest.mark.parametrize("attempt", range(5))
def test_of_racing_writers_of_other_data_exactly_one_gets_the_name(store, attempt):
    tables = [pd.DataFrame(np.random.default_rng(n).normal(size=(9, 6))) for n in range(4)]
    start = Barrier(len(tables))

    def write(table):
        start.wait()
        try:
            return GraphStore(store.path).add_matrix("x", table, tile=3, scheduler="synchronous")
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(len(tables)) as pool:
        outcomes = list(pool.map(write, tables))
    (winner,) = [n for n, outcome in enumerate(outcomes) if "already holds" not in str(outcome)]
    np.testing.assert_allclose(store.matrix("x").values[...], tables[winner].corr(), atol=1e-7)


def test_a_writer_whose_name_was_taken_over_stops_and_harms_nothing(store):
    small, other = TABLE.iloc[:, :6], TABLE.iloc[:, 6:12]

    def taken_over_first(*arguments, **options):
        store.remove("x")
        store.add_matrix("x", other, tile=3)
        return dask.get(*arguments, **options)

    with pytest.raises(InputError, match="replaced by another matrix"):
        store.add_matrix("x", small, tile=3, scheduler=taken_over_first)
    stale = store.matrix("x")
    np.testing.assert_allclose(stale.values[...], other.corr(), atol=1e-7)
    store.remove("x")
    store.add_matrix("x", small, tile=3)
    with pytest.raises(InputError, match="replaced by another matrix"):
        store.add_graph("g", stale)
