"""Results and graph stores at S3 URLs, against moto on loopback."""

import json

import numpy as np
import pytest
import xarray

import omicsbench
from omicsbench import InputError
from omicsbench.results.folder import ResultFolder
from omicsbench.results.status import read_status
from omicsgraph import GraphStore
from support import make_tables, omicsbench_command, same_predictions, write_study

SMALL = {"models": {"gcn": {"hidden": 4, "readout": "mean"}, "mlp": {}}, "controls": "empty"}


@pytest.mark.slow
def test_a_study_runs_resumes_and_reports(s3, tmp_path, trained):
    study, out = (
        write_study(tmp_path, **SMALL, splits={"folds": 2, "repeats": 1}),
        f"{s3}/my results",
    )
    local = omicsbench.run(study, tmp_path / "out")
    omicsbench.run(study, out, store=f"{s3}/graphs.zarr")
    trained.clear()
    assert (
        omicsbench_command("run", study, "-o", out, "--store", f"{s3}/graphs.zarr").exit_code == 0
    )
    assert not trained
    assert f"Report: {out}/report.html" in omicsbench_command("report", out).stdout
    results = omicsbench.load_results(out)
    assert same_predictions(results, local)
    assert len(results.analyses["hubs"]) == len(local.analyses["hubs"])
    assert read_status(out).lines()[0] == "Finished."


def test_a_store_holds_what_a_local_one_does(s3, store, tmp_path):
    data, remote = make_tables()[0], GraphStore(f"{s3}/store.zarr")
    for one in (store, remote):
        one.add_graph("g", one.add_matrix("m", data, tile=10), overlap=True)
    assert remote.graph("g").content_hash == store.graph("g").content_hash
    assert remote.neighbors("m", "g0003").equals(store.neighbors("m", "g0003"))
    remote.path.fs.get(remote.path.path, str(tmp_path / "copy"), recursive=True)
    plain = xarray.open_zarr(tmp_path / "copy/matrices/m", consolidated=False)
    np.testing.assert_array_equal(plain["values"], store.matrix("m").values[...])
    with pytest.raises(InputError, match="already holds"):
        remote.add_matrix("m", data[:9])
    remote.remove("m")
    assert "m" not in remote.ls()["name"].tolist()


def test_one_writer_holds_a_folder_until_it_ends_or_falls_silent(s3):
    first, second = ResultFolder(f"{s3}/out"), ResultFolder(f"{s3}/out")
    with first.writing(), pytest.raises(InputError, match="another run"), second.writing():
        pass
    with second.writing():
        (lease,) = (second.path / ".leases").iterdir()
    elsewhere = json.loads(lease.read_bytes()) | {"host": "another"}
    lease.write_bytes(json.dumps(elsewhere | {"at": 1e12}).encode())
    with pytest.raises(InputError, match="try again in 60 s"), first.writing():
        pass
    lease.write_bytes(json.dumps(elsewhere | {"at": 1e9}).encode())
    with first.writing():
        assert not lease.exists()


@pytest.mark.parametrize("url", ["s3://no-such-bucket/out", "nonsense://out"])
def test_a_url_that_cannot_be_opened_gets_one_line(s3, url):
    ran = omicsbench_command("status", url)
    assert (ran.exit_code, ran.stderr.count("\n")) == (2, 1)
    assert f"cannot open {url}" in ran.stderr
