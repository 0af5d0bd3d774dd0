"""A formula gives the numbers of `predict`, with pandas alone."""

import numpy as np
import pandas as pd
import pytest

import omicsbench
from outcomes import LABELS, layered_study, layered_tables
from support import omicsbench_command, run_here


def by_the_table(formula, layers, samples):
    """As its column `how` says. The sum for each thing that it gives."""
    means = formula[formula["term"] == "(covariate means)"]
    sums = {}
    for gives, rows in formula.dropna(subset="weight").groupby("gives"):
        total = rows["weight"][rows["term"] == "(intercept)"].item()
        for _, row in rows.dropna(subset="scale").iterrows():
            if pd.notna(row.get("variable")):
                x = clinical_term(row, rows, samples)
            else:
                data = layers[row["layer"]] if isinstance(layers, dict) else layers
                x = adjusted(gene(row, rows, data), row, means, samples)
            z = (x.fillna(row["fill"]) - row["centre"]) / row["scale"]
            total = total + row["weight"] * z.clip(-row["clip"], row["clip"])
        sums[gives] = total
    return pd.DataFrame(sums)


def clinical_term(row, rows, samples):
    x = samples[row["variable"]]
    if row["transform"] == "indicator":
        known = rows["level"][rows["variable"] == row["variable"]]
        return (x == row["level"]).astype(float).where(x.isin(known))
    if row["transform"] == "log2":
        return np.log2(x.clip(row["start"]))
    return x.clip(row["start"], row["end"]) if row["transform"] == "ramp" else x


def gene(row, rows, data):
    def value(of):
        has_features = pd.notna(of.get("features"))
        return data[of["features"].split(";")].mean(axis=1) if has_features else data[of["term"]]

    if row["transform"] != "log_cpm":
        return value(row)
    counted = rows.dropna(subset="share")
    values = pd.DataFrame({of["term"]: value(of) for _, of in counted.iterrows()})
    total = values.sum(axis=1) / (values.notna() @ counted["share"].to_numpy())
    return np.log2(1e6 * value(row) / total + 1)


def adjusted(x, row, means, samples):
    for column in row.filter(like="slope ").dropna().index:
        x = x - row[column] * (
            samples[column.removeprefix("slope ")] - means[column].item()
        ).fillna(0)
    if "factor site=A" in row:
        batches = "site=" + samples["site"]
        x = x * ("factor " + batches).map(row) + ("offset " + batches).map(row)
    return x.astype(float)


def written(results, folder, *options):
    done = omicsbench_command("formula", results.path, "-o", folder / "formula.csv", *options)
    assert done.exit_code == 0, done.output
    return pd.read_csv(folder / "formula.csv")


@pytest.mark.parametrize("task", LABELS)
def test_with_layers_clinical_terms_gaps_and_outliers(tmp_path, task):
    layers, samples = layered_tables(130, age=1, cnv=0.5)
    samples["psa"] = np.exp(layers["rna"]["g00"] - 7).round(2)
    samples["stage"] = samples["stage"].replace("", np.nan)
    layers["rna"].iloc[120, 0] = np.nan
    layers["rna"].iloc[121, 1] = 16
    old = {name: table[:110] for name, table in layers.items()}
    new = {name: table[110:] for name, table in layers.items()}
    models = {"ridge": {}, "elastic_net": {"C": 0.1, "l1_ratio": 0.5}}
    cohort = {"clinical": ["age", "stage", "psa"]}
    with run_here():
        study = layered_study(task, (old, samples), cohort, models=models)
        results = omicsbench.run(study, tmp_path / "out")

    for model in ("ridge + clinical", "elastic_net", "clinical"):
        predicted = omicsbench.predict(results, new, samples=samples, model=model).table
        formula = written(results, tmp_path, "--model", model)  # which predict has kept
        ((gives, found),) = by_the_table(formula, new, samples[110:]).items()
        if task == "classification":
            assert gives == "log odds of case"
            np.testing.assert_allclose(1 / (1 + np.exp(-found)), predicted["p_case"], atol=1e-6)
            continue
        np.testing.assert_allclose(found, predicted[gives], atol=1e-5)
        baselines = formula[formula["term"] == "(baseline survival)"]
        assert len(baselines) == (task == "survival") * (len(predicted.columns) - 2)
        for row in baselines.itertuples():
            expected = predicted[f"survival_{row.time:g}"]
            np.testing.assert_allclose(row.survival ** np.exp(found), expected, atol=1e-6)


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    """Three classes, in counts of probes that are merged, and adjusted for an age and a site."""
    folder = tmp_path_factory.mktemp("counts")
    rng = np.random.default_rng(0)
    ids = pd.Index([f"s{number:03}" for number in range(100)], name="sample")
    classes = np.arange(100) % 3
    samples = pd.DataFrame({"kind": np.array([*"xyz"])[classes]}, ids)
    samples["age"] = rng.normal(60, 10, 100).round()
    samples["site"] = rng.choice(["A", "B"], 100)
    rates = 300 * np.exp(
        0.5 * (np.arange(60) // 4 == classes[:, None]) + rng.normal(0, 0.3, (100, 60))
    )
    data = pd.DataFrame(rng.poisson(rates), ids).add_prefix("probe")
    symbols = pd.DataFrame({"probe": data.columns, "symbol": [f"G{n // 2}" for n in range(60)]})
    symbols.to_csv(folder / "ids.csv", index=False)
    cohort = {"name": "toy", "data": data[:90], "samples": samples, "label": "kind"}
    cohort |= {
        "covariates": ["age"],
        "batch": "site",
        "id_map": folder / "ids.csv",
        "collapse": "mean",
    }
    models = {"ridge": {"nodes": {"count": 8}}, "forest": {"trees": 10}}
    study = {"cohorts": [cohort], "splits": {"folds": 3, "repeats": 1}, "models": models}
    with run_here():
        results = omicsbench.run(study, folder / "out")
    return results, data[90:], samples[90:]


def test_with_counts_probes_covariates_batches_and_a_prevalence(counts):
    results, data, samples = counts
    keys = {"model": "ridge", "prevalence": {"x": 0.1}}
    formula = omicsbench.formula(results, **keys)
    assert (formula["weight"][formula["gives"] == "score of x"] != 0).sum() == 1 + 8
    odds = np.exp(by_the_table(formula, data, samples))
    predicted = omicsbench.predict(results, data, samples=samples, **keys).table
    np.testing.assert_allclose(odds.div(odds.sum(axis=1), axis=0), predicted.iloc[:, 2:], atol=1e-6)


def test_another_model_names_the_nearest_linear_one_and_no_input_is_replaced(counts, tmp_path):
    results, _, _ = counts
    done = omicsbench_command(
        "formula", results.path, "-o", tmp_path / "f.csv", "--model", "forest"
    )
    assert (done.exit_code, [*tmp_path.iterdir()]) == (2, [])
    assert "The linear model that comes nearest is ridge" in " ".join(done.output.split())
    (tmp_path / "data.csv").write_text("sample,g1\n")
    done = omicsbench_command("formula", results.path, "-o", tmp_path / "data.csv")
    assert (done.exit_code, (tmp_path / "data.csv").read_text()) == (2, "sample,g1\n")
