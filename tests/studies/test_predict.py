import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit
from sklearn import metrics
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import omicsbench
from omicsbench import InputError
from omicsbench.apply import kept, prediction
from omicsbench.apply.choice import Choice
from omicsbench.apply.model_file import read_model
from omicsbench.apply.scale import ReferenceRanges, impossible_genes, sample_statistics
from support import make_tables, omicsbench_command, run_here, shared_data, write_study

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
    # Calibration scales and shifts the logits.
    line = stats.linregress(peer.decision_function(NEW), logit(found.table["p_control"]))
    assert line.rvalue == pytest.approx(1)
    scores = found.scores.set_index("metric")
    assert scores.loc["f1_macro", "score"] == pytest.approx(
        metrics.f1_score(LABELS["status"], found.table["predicted"], average="macro")
    )
    recalls = metrics.recall_score(LABELS["status"], found.table["predicted"], average=None)
    assert scores.loc[["sensitivity", "specificity"], "score"].tolist() == pytest.approx(recalls)
    assert ((scores["low"] < scores["score"]) & (scores["score"] < scores["high"])).all()
    is_case = (LABELS["status"] == "case").to_numpy()
    hits = int((found.table["predicted"][is_case] == "case").sum())
    exact = stats.binomtest(hits, int(is_case.sum())).proportion_ci()
    assert scores.loc["sensitivity", ["low", "high"]].tolist() == pytest.approx([*exact])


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
    assert read_model(path).fit.settings["max_epochs"] == round(epochs.median())
    with np.load(path, allow_pickle=False) as arrays:
        assert all(array.dtype != object for array in arrays.values())
    monkeypatch.delattr(kept, "refit")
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


@pytest.mark.parametrize(("filler", "patients"), [(np.nan, 40), (0, 40), (0, 1), (-999, 40)])
def test_a_gene_whose_values_are_ruled_out_counts_as_absent(out, filler, patients):
    new = NEW.assign(g0004=filler, g0005=filler)[:patients]
    found, absent = predict(out, new), predict(out, new.drop(columns=["g0004", "g0005"]))
    pd.testing.assert_frame_equal(found.table, absent.table)
    assert "Imputed 2 genes" in " ".join(found.notes)
    with pytest.raises(InputError, match=r"of the model's 12 genes|another scale"):
        predict(out, new.assign(g0000=filler, g0003=filler))


@pytest.mark.parametrize("filler", [11.5, NEW["g0029"], NEW["g0004"].mean()])
def test_a_gene_that_only_the_whole_file_shows_to_be_wrong_is_named_and_counted(out, filler):
    new = NEW.assign(g0004=filler, g0005=filler)
    assert "Used 2 genes whose values never vary, or" in " ".join(predict(out, new).notes)
    with pytest.raises(InputError, match=r"of the model's 12 genes|another scale"):
        predict(out, new.assign(g0000=filler, g0003=filler))


def test_a_sample_with_many_gaps_is_named(out):
    new = NEW.copy()
    new.iloc[3, :4] = np.nan
    assert "Many genes of 'n003' were imputed" in " ".join(predict(out, new).notes)


def test_a_rare_class_and_a_rare_mutation_are_not_impossible():
    marker, mutation = np.full((500, 1), (0.9 / 0.1) ** 0.5), np.array([[10.0]])
    assert not impossible_genes(marker, 0.1).any()
    assert not impossible_genes(mutation, 0.5).any()
    assert impossible_genes(marker, 0.5).all()


@pytest.mark.parametrize(
    "change", [np.exp2, np.log2, lambda x: x * 1000, lambda x: (x - x.mean()) / x.std()]
)
def test_data_on_another_scale_is_refused(out, change):
    with pytest.raises(InputError, match="on another scale"):
        predict(out, change(NEW))


def test_natural_logs_for_log2_are_refused_unless_called_another_batch(out):
    for data in (NEW * np.log(2), NEW[:4] * np.log(2), NEW + 1.5):
        with pytest.raises(InputError, match=r"on another scale.*--unadjusted"):
            predict(out, data)
    assert "lean to one class" in predict(out, NEW + 1.5, unadjusted=True).notes[-1]


def lies_beyond(cohort, labels, new):
    mean, sd = cohort.mean(axis=0), cohort.std(axis=0)
    ranges = ReferenceRanges.of(cohort, (cohort - mean) / sd, -mean / sd, np.asarray(labels))
    statistics = sample_statistics(new, (new - mean) / sd, ranges.weights)
    return ranges.most_lie_beyond(statistics, np.ones(len(new), bool))


@pytest.mark.parametrize(("patients", "genes"), [(20, 5), (48, 12), (20, 300), (200, 300)])
def test_the_scale_guard_passes_single_patients_and_a_rare_class(patients, genes):
    rng = np.random.default_rng(0)
    labels = (np.arange(patients + 300) % 10 == 0).astype(int)
    values = rng.normal(size=(len(labels), genes)) + 3 * labels[:, None]
    cohort, new = values[:patients], values[patients:]

    for sample in range(0, 300, 3):
        assert not lies_beyond(cohort, labels[:patients], new[[sample]])
    for label in (0, 1):
        assert not lies_beyond(cohort, labels[:patients], new[labels[patients:] == label])


def test_the_scale_guard_notices_unlogged_values_of_a_centred_cohort():
    (cohort, samples), (new, _) = make_tables(genes=12), make_tables(genes=12, seed=1)
    found = [
        lies_beyond(cohort.to_numpy(), samples["status"], one.to_numpy()) for one in (new, 2**new)
    ]
    assert found == [False, True]


@pytest.mark.parametrize("genes", [50, 300])
def test_natural_logs_show_in_real_log_ratios_and_one_class_does_not(genes):
    folder = shared_data("cohorts/brca_er")
    data = pd.read_csv(folder / "expression.csv.gz", index_col=0).sample(frac=1, random_state=0)
    labels = pd.read_csv(folder / "samples.csv", index_col=0)["er_status"][data.index].to_numpy()
    values = SelectKBest(k=genes).fit(data[:400], labels[:400]).transform(data)
    new = values[400:]
    files = [new, new[labels[400:] == "negative"], new * np.log(2), new / np.log(2)]
    assert [lies_beyond(values[:400], labels[:400], one) for one in files] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("taken", "blocks"),
    [
        ([("regions",), ("products",), ("pooled",), ()], ["pooled", "products", "regions"]),
        ([("regions", "pooled"), (), (), ()], []),
    ],
)
def test_blocks_that_stand_in_for_each_other_are_all_offered_to_the_refit(taken, blocks):
    assert Choice.final_blocks(SimpleNamespace(best_trials=lambda: {"blocks": taken})) == blocks


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """A study of families, whose genes have numbers for names."""
    folder, (data, samples) = tmp_path_factory.mktemp("numbered"), logged(seed=0)
    tables = data.set_axis(range(1, 31), axis=1), samples.assign(family=np.arange(60) % 30)
    study = write_study(folder, tables, {"group": "family"}, models={"elastic_net": RIDGE})
    with run_here():
        omicsbench.run(study, folder / "out")
    return folder / "out"


def test_numbers_for_both_genes_and_samples_need_the_side_named(numbered, tmp_path):
    new = NEW.set_axis(range(1, 31), axis=1)
    expected = predict(numbered, new).table["p_case"].tolist()
    new.set_axis(range(1, 41)).T.rename_axis("entrez").to_csv(file := tmp_path / "turned.csv")
    with pytest.raises(InputError, match="--features rows or --features columns"):
        predict(numbered, file)
    for option in (["--features", "rows"], ["--gene-id", "entrez"]):
        option += ["--model", "elastic_net", "-o", tmp_path / "p.csv"]
        omicsbench_command("predict", numbered, "--data", file, *option)
        assert pd.read_csv(tmp_path / "p.csv")["p_case"].tolist() == pytest.approx(
            expected, abs=1e-5
        )
        (tmp_path / "p.csv").unlink()
    with pytest.raises(InputError, match="none of the model's genes in its rows"):
        predict(numbered, new, features="rows", gene_id="3")


def test_new_samples_are_grouped_as_the_studys_were(numbered, monkeypatch):
    monkeypatch.setattr(prediction, "external_scores", lambda _, test, *__: len(set(test.groups)))
    monkeypatch.setattr(prediction, "shortfall", lambda *_: None)
    new, families = NEW.set_axis(range(1, 31), axis=1), LABELS.assign(family=np.arange(40) % 10)
    assert predict(numbered, new, samples=families).scores == 10
    assert predict(numbered, new, samples=families, group="none").scores == 40
    assert "give --group" in " ".join(predict(numbered, new, samples=LABELS).notes)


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
        np.testing.assert_allclose(again["p_case"], found.table["p_case"], atol=0.2)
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


def ridge_study(folder, tables, **cohort):
    with run_here():
        study = write_study(folder, tables, cohort, models={"ridge": {}}, graphs=[])
        omicsbench.run(study, folder / "out")
    return folder / "out"


def test_a_gene_that_lacks_some_of_its_merged_features_is_named(tmp_path):
    symbols = pd.Series([f"G{n // 3}" for n in range(30)], NEW.columns.rename("id"), name="symbol")
    symbols.to_csv(tmp_path / "map.csv")
    out = ridge_study(tmp_path, logged(seed=0), id_map="map.csv", collapse="mean")
    assert "only some" not in " ".join(predict(out, model="ridge").notes)
    notes = predict(out, NEW.drop(columns="g0004"), "ridge").notes
    assert "merged into 1 gene, whose values may be off: 'G1'." in " ".join(notes)


@pytest.mark.parametrize("lowest", [0, 1])
def test_a_clinical_variable_in_other_codes_is_refused(tmp_path, lowest):
    (data, samples), is_male = logged(seed=0), np.arange(60) % 3 == 0
    out = ridge_study(tmp_path, (data, samples.assign(sex=lowest + is_male)), clinical=["sex"])
    predict(out, model="ridge + clinical", samples=LABELS.assign(sex=lowest + is_male[:40]))
    with pytest.raises(InputError, match="codes of 'sex' are one off"):
        predict(out, model="ridge + clinical", samples=LABELS.assign(sex=1 - lowest + is_male[:40]))
