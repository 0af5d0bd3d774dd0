import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import omicsbench
from omicsbench import InputError
from omicsbench.apply import prediction
from omicsbench.apply.model_file import read_model
from support import make_tables, omicsbench_command, run_here, write_study

RIDGE = {"C": 0.1, "l1_ratio": 0}


def logged(seed, patients=60):
    data, samples = make_tables(patients, genes=30, effect=1, seed=seed)
    names = {sample: f"{'sn'[seed > 0]}{sample[1:]}" for sample in data.index}
    return (data + np.linspace(5, 11, 30)).rename(index=names), samples.rename(index=names)


NEW, LABELS = logged(seed=1, patients=40)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    models = {"elastic_net": RIDGE, "svm": {"C": 0.001}, "graphlinear": RIDGE, "mlp": {}}
    models |= {
        "sagn": {"hidden": 4, "readout": "flatten"},
        "own": {"class": "sklearn.naive_bayes:GaussianNB"},
    }
    with run_here():
        omicsbench.run(
            write_study(folder, logged(seed=0), models=models, controls=[]), folder / "out"
        )
    return folder / "out"


def predict(out, data=NEW, model="elastic_net", **keys):
    return omicsbench.predict(out, data, model=model, **keys)


def test_the_refit_equals_a_scikit_learn_pipeline_on_the_whole_cohort(out):
    data, samples = logged(seed=0)
    peer = make_pipeline(
        StandardScaler(), SelectKBest(k=12), LogisticRegression(**RIDGE, class_weight="balanced")
    )
    peer.fit(data, samples["status"])
    found = predict(out, samples=LABELS)
    assert found.table.columns.tolist() == ["sample", "predicted", "p_case", "p_control"]
    np.testing.assert_allclose(
        found.table[["p_case", "p_control"]], peer.predict_proba(NEW), atol=1e-5
    )
    scores = found.scores.set_index("metric")
    assert scores.loc["f1_macro", "score"] == pytest.approx(
        metrics.f1_score(LABELS["status"], peer.predict(NEW), average="macro")
    )
    assert ((scores["low"] < scores["score"]) & (scores["score"] < scores["high"])).all()


@pytest.mark.parametrize("model", ["elastic_net", "svm", "graphlinear", "mlp", "sagn", "own"])
def test_no_call_depends_on_the_files_layout_or_on_other_patients(out, model):
    expected = predict(out, model=model).table.set_index("sample")
    assert (expected["predicted"] == LABELS["status"]).mean() > 0.6
    shuffled = NEW.sample(frac=1, axis=1, random_state=0).assign(extra=7.0, note="text")
    for data in (
        shuffled,
        NEW.T[::-1],
        NEW.T.rename_axis("symbol").reset_index(),
        NEW[7:8],
        NEW[::-3],
    ):
        table = predict(out, data, model).table.set_index("sample")
        pd.testing.assert_frame_equal(table, expected.loc[table.index], check_exact=True)


def test_a_network_trains_for_its_median_best_epoch_and_is_kept_as_plain_arrays(out, monkeypatch):
    first = predict(out, model="mlp")
    (path,) = (out / "models").glob("toy-mlp-*")
    epochs = omicsbench.load_results(out).trials.query("model == 'mlp'")["best_epoch"]
    assert read_model(path).settings["max_epochs"] == round(epochs.median())
    with np.load(path, allow_pickle=False) as arrays:
        assert all(array.dtype != object for array in arrays.values())
    monkeypatch.delattr(prediction, "refit")
    assert predict(out, model="mlp").table.equals(first.table)


def test_a_model_file_cannot_name_code_to_run(out, tmp_path):
    predict(out)
    with np.load(next((out / "models").glob("toy-elastic*"))) as arrays:
        about = arrays["about"].item().replace('"elastic_net"', '"os:getcwd"')
        np.savez(tmp_path / "named.npz", **{**arrays, "about": about})
        np.savez(tmp_path / "pickled.npz", **{**arrays, "about": np.array([print], object)})
    for name in ("named.npz", "pickled.npz"):
        with pytest.raises(InputError, match="is damaged"):
            read_model(tmp_path / name)


def test_a_few_missing_genes_are_imputed_and_many_refused(out):
    found = predict(out, NEW.drop(columns="g0000"))
    assert "Imputed 1 gene that the file lacks: 'g0000'." in found.notes
    filled = predict(out, NEW.assign(g0000=logged(seed=0)[0]["g0000"].mean()))
    np.testing.assert_allclose(found.table["p_case"], filled.table["p_case"], atol=1e-6)
    with pytest.raises(InputError, match=r"lacks \d+ of the model's 12 genes"):
        predict(out, NEW.iloc[:, 6:])
    with pytest.raises(InputError, match="none of the model's genes"):
        predict(out, NEW.rename(columns=str.upper))


@pytest.mark.parametrize(
    "change", [np.exp2, np.log2, lambda x: x * 1000, lambda x: (x - x.mean()) / x.std()]
)
def test_data_on_another_scale_is_refused(out, change):
    with pytest.raises(InputError, match="on another scale"):
        predict(out, change(NEW))


def test_the_command_leaves_an_unusable_sample_blank_and_spares_other_files(out, tmp_path):
    data = NEW.rename(index={"n000": "=1+1"})
    data.loc["n001"], data.loc["n002"] = 2 ** data.loc["n001"], np.nan
    data.to_csv(file := tmp_path / "new.csv")
    for _ in range(2):
        ran = omicsbench_command(
            "predict", out, "--model", "mlp", "--data", file, "-o", tmp_path / "calls.csv"
        )
    assert (ran.exit_code, ran.stdout.count("No prediction for")) == (1, 2)
    calls = pd.read_csv(tmp_path / "calls.csv")
    assert calls["sample"][0] == "'=1+1"
    assert calls["predicted"].isna().tolist() == [False, True, True, *[False] * 37]
    assert (
        "holds no predictions"
        in omicsbench_command("predict", out, "--data", file, "-o", file).stderr
    )


def test_changed_inputs_are_refused_and_moved_ones_found_by_the_study(out, tmp_path):
    moved = shutil.copytree(out.parent, tmp_path / "moved", ignore=shutil.ignore_patterns("models"))
    assert len(predict(moved / "out", study=moved / "study.yaml").table) == 40
    (logged(seed=0)[0] + 0.001).to_csv(moved / "data.csv")
    with pytest.raises(InputError, match="the data of toy changed"):
        predict(moved / "out", model="svm", study=moved / "study.yaml")


def test_new_patients_go_through_the_cohorts_whole_preparation(tmp_path, trained):
    def counts(seed):
        data, samples = make_tables(80, genes=600, effect=2, seed=seed)
        rng = np.random.default_rng(seed)
        samples = samples.assign(site=rng.choice(["x", "y"], 80), age=rng.uniform(20, 80, 80))
        data.iloc[:, :3] += (4.0 * (samples["site"] == "x") + 0.1 * samples["age"] - 7).to_numpy()[
            :, None
        ]
        rates = np.exp(0.5 * data + np.r_[[5] * 590, [-2] * 10]).mul(
            rng.uniform(0.2, 5, 80), axis=0
        )
        return pd.DataFrame(rng.poisson(rates), data.index, data.columns), samples

    pd.DataFrame(
        {"probe": [f"g{n:04}" for n in range(100)], "symbol": [f"G{n // 3}" for n in range(100)]}
    ).to_csv(tmp_path / "ids.csv", index=False)
    cohort = {"batch": "site", "covariates": "age", "id_map": "ids.csv", "collapse": "sum"}
    omicsbench.run(
        write_study(tmp_path, counts(0), cohort, models={"elastic_net": RIDGE}), tmp_path / "out"
    )
    data, samples = counts(1)
    found = predict(tmp_path / "out", data, samples=samples)
    assert found.scores["score"][0] > 0.85
    for other in (data * 3, data.assign(extra=10**9), data.iloc[:, :560]):
        again = predict(tmp_path / "out", other, samples=samples).table
        np.testing.assert_allclose(again["p_case"], found.table["p_case"], atol=0.1)
    with pytest.raises(InputError, match="the model adjusts for 'age'"):
        predict(tmp_path / "out", data)
    with pytest.raises(InputError, match=r"had no site 'z'.*--unadjusted"):
        predict(tmp_path / "out", data, samples=samples.assign(site="z"))
    assert (
        len(
            predict(tmp_path / "out", data, samples=samples.assign(site="z"), unadjusted=True).table
        )
        == 80
    )
