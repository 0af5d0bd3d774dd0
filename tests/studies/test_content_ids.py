import shutil

import pandas as pd
import pytest

import omicsbench
from omicsbench.runner import study_run
from omicsbench.runner.devices import Hardware
from omicsgraph import GraphStore
from support import make_tables, write_string_files, write_study


@pytest.fixture
def run(tmp_path, trained):
    """Runs into one folder, and returns the results with the trials that had to be trained."""

    def run(tables=None, inputs="inputs", **keys):
        trained.clear()
        keys.setdefault("positive_controls", False)
        results = omicsbench.run(write_study(tmp_path / inputs, tables, **keys), tmp_path / "out")
        return results, list(trained)

    return run


def test_the_same_command_trains_nothing(run, tmp_path):
    first, trials = run()
    assert len(trials) == len(first.trials) == 3 * (3 + 1 + 2)
    shutil.rmtree(tmp_path / "out/store.zarr")
    again, trials = run()
    assert trials == []
    for table in ("trials", "predictions", "leaderboard", "verdicts"):
        pd.testing.assert_frame_equal(getattr(first, table), getattr(again, table))


def test_positive_controls_change_no_other_trial_and_are_trained_once(run):
    without, _ = run()
    results, trials = run(positive_controls=True)
    assert sorted(trial.id for trial in trials) == sorted(results.planted["trial_id"])
    assert len(trials) == 3 * 2 * 2  # splits, effects, and with or without the graph
    for table in ("trials", "predictions", "leaderboard"):
        pd.testing.assert_frame_equal(getattr(without, table), getattr(results, table))
    assert run(positive_controls=True)[1] == []


def test_names_paths_and_row_order_are_not_content(run):
    run()
    data, samples = make_tables()
    results, trials = run(
        (data[::-1].T, samples),
        inputs="moved",
        cohort={"name": "renamed"},
        graphs=[{"kind": "wgcna", "density": 0.2, "name": "coexpression"}],
    )
    assert trials == []
    assert results.verdicts[["cohort", "graph"]].to_numpy().tolist() == [
        ["renamed", "coexpression"]
    ]


def test_a_larger_study_trains_only_what_is_new_and_a_smaller_one_loses_nothing(run):
    larger = {"splits": {"folds": 3, "repeats": 2}, "seeds": [1, 0]}
    small, _ = run()
    large, trials = run(**larger)
    assert len(large.trials) == 6 * (2 * 4 + 2)
    assert len(trials) == len(large.trials) - len(small.trials)
    back, trials = run()
    assert trials == []
    pd.testing.assert_frame_equal(back.predictions, small.predictions)
    assert run(**larger)[1] == []


def test_changed_data_is_never_answered_from_old_results(run):
    first, _ = run(nodes={"count": "all"})
    data, samples = make_tables()
    data.iloc[5, 7] += 0.001
    assert len(run((data, samples), nodes={"count": "all"})[1]) == len(first.trials)
    data, samples = make_tables()
    samples.iloc[5, 0] = "case"
    assert len(run((data, samples), nodes={"count": "all"})[1]) == len(first.trials)


def test_a_changed_edge_file_retrains_its_arms_and_graphs_share_the_empty_control(run, tmp_path):
    edges = tmp_path / "ppi.tsv"
    keys = {"graphs": ["wgcna", {"kind": "edges", "path": str(edges)}], "controls": ["empty"]}
    edges.write_text("g0000\tg0001\ng0002\tg0003\n")
    results, _ = run(**keys)
    empty = results.plan.query("control == 'empty'")
    assert (len(empty), empty["trial_id"].nunique()) == (6, 3)
    assert results.trials["trial_id"].is_unique
    edges.write_text("g0000\tg0001\ng0002\tg0004\n")
    results, trials = run(**keys)
    own = results.plan.query("graph == 'edges' and control == 'real'")
    assert {trial.id for trial in trials} == set(own["trial_id"])


def test_precision_is_part_of_a_neural_trials_id(run, monkeypatch):
    run()
    monkeypatch.setattr(study_run, "choose_hardware", lambda device: Hardware(precision="mixed"))
    assert run()[1] == []  # only a study that asks for it gets the lower precision
    assert {trial.model_name for trial in run(precision="mixed")[1]} == {"gcn", "mlp"}


def test_each_split_draws_its_own_null_and_matrices_are_kept_on_request(run, tmp_path):
    results, _ = run()
    store = GraphStore(tmp_path / "out/store.zarr")
    assert set(store.graphs()) == set(results.graphs["stored_as"])
    assert store.matrices() == []
    rewired = results.graphs.query("control == 'rewired'")["stored_as"]
    assert len({tuple(store.graph(name).attrs["recipe"]["seed"]) for name in rewired}) == 3
    assert run(keep_matrices=True)[1] == []
    assert len(store.matrices()) == 3


def test_every_kind_of_graph_and_control_runs_in_a_study(run, tmp_path):
    (tmp_path / "sets.gmt").write_text("set\t\t" + "\t".join(f"g{n:04}" for n in range(9)))
    write_string_files(tmp_path, {f"P{n}": f"g{n:04}" for n in range(20)}, [("P0", "P1", 900)])
    graphs = [
        {"kind": "wgcna", "measure": "bicor", "network": "signed", "overlap": True},
        {"kind": "density", "measure": "dcor", "weighted": True},
        {"kind": "knn", "measure": "spearman", "k": 2},
        {"kind": "string", "path": str(tmp_path)},
        {"kind": "pathways", "path": str(tmp_path / "sets.gmt")},
    ]
    results, _ = run(
        graphs=graphs,
        controls=["empty", "random", "rewired", "permuted"],
        splits={"column": "part"},
        nodes={"count": "all"},
    )
    assert results.complete
    edges = results.verdicts.set_index("graph")["edges"]
    assert edges.drop("knn").to_dict() == {"wgcna": 19, "density": 19, "string": 1, "pathways": 36}
    assert results.verdicts.filter(like="edges_left").notna().sum().tolist() == [5, 5, 5]
    assert GraphStore(tmp_path / "out/store.zarr").matrices() == []
    assert "20 of 20 genes matched" in (tmp_path / "out/report.html").read_text()
