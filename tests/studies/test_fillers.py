"""The other samples of a new file may lead to its refusal, and never change a prediction."""

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench import InputError
from omicsbench.apply.fillers import TrainingValues
from support import run_here, shared_data

PATIENTS = 120


def tables(kind):
    """Of 160 patients and 60 genes, with an outcome that follows the first two genes."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(160, 60))
    values = {
        "logs": (7 + z).round(3),
        "counts": rng.poisson(np.exp(5 + z / 2) * rng.uniform(0.5, 2, (160, 1))),
        # A fifth of the patients have none.
        "mutations": (z > 1.3) * (np.arange(160) % 5 > 0)[:, None].astype(int),
    }[kind]
    data = pd.DataFrame(values).add_prefix("g").rename(index="s{}".format)
    outcome = 50 + 10 * (z[:, 0] + z[:, 1]) + rng.normal(size=160)
    return data, pd.DataFrame({"level": outcome}, data.index)


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """By the kind of data: a function that predicts, and new patients."""
    found = {}
    for kind in ("logs", "counts", "mutations"):
        data, samples = tables(kind)
        keys = {"samples": samples, "label": "level", "group": "none", "models": ["ridge"]}
        with run_here():
            out = tmp_path_factory.mktemp(kind)
            results = omicsbench.run(data[:PATIENTS], out, splits={"repeats": 1}, **keys)
        found[kind] = results, data[PATIENTS:].astype(float)
    return found


def predict(results, new):
    return omicsbench.predict(results, new, model="ridge").table.set_index("sample")["predicted"]


@pytest.mark.parametrize("kind", ["logs", "counts"])
@pytest.mark.parametrize("value", [0, -1, 0.5, 12, 999, -999, np.nan])
@pytest.mark.parametrize("sharing", [1, 3, 12])
def test_a_patient_gets_the_same_alone_and_among_others(studied, kind, value, sharing):
    results, new = studied[kind]
    new = new[:12].copy()
    new.iloc[:sharing, 0] = value
    together = predict(results, new)
    for row in (0, 11):
        alone = predict(results, new[row : row + 1])
        assert alone.item() == together.iloc[row]


@pytest.mark.parametrize("kind", ["logs", "counts"])
@pytest.mark.parametrize("filler", [0, -999, 999_999])
def test_a_value_that_is_ruled_out_is_a_gap(studied, kind, filler):
    results, new = studied[kind]
    filled = new[:5].copy()
    filled.iloc[0, 0] = filler
    pd.testing.assert_series_equal(
        predict(results, filled), predict(results, filled.mask(filled == filler))
    )


def test_a_deleted_gene_and_a_zero_that_the_study_had_too_are_no_gaps():
    training = TrainingValues(np.array([0, 4.0]), np.array([0.01, 0.01]), 0.01)
    values = np.array([[0, 0.5], [7, 0], [-30, -30]])
    found = training.rules_out(values, values - 7)
    assert found.tolist() == [[False, False], [False, True], [False, False]]


@pytest.mark.parametrize("kind", ["logs", "counts"])
@pytest.mark.parametrize("patients", [3, 40])
def test_a_file_whose_genes_were_filled_by_their_mean_is_refused(studied, kind, patients):
    results, new = studied[kind]
    filled = new.assign(**new.iloc[:, 10:].mean())[:patients]
    with pytest.raises(InputError, match="always the same, for 50 of the model's 60 genes"):
        predict(results, filled)


def test_a_layer_without_any_mutation_is_refused_unless_its_patients_are_few(studied):
    results, new = studied["mutations"]
    assert predict(results, new).notna().all()
    assert predict(results, 0 * new[:2]).notna().all()
    with pytest.raises(InputError, match="always the same, for 60 of the model's 60 genes"):
        predict(results, 0 * new[:10])


@pytest.mark.parametrize(
    "file",
    [
        "suite/tcga_blca/mutation.csv.gz",
        "suite/tcga_kirc/cnv.csv.gz",
        "suite/sepsis_aki/expression.csv.gz",
    ],
)
def test_real_patients_are_not_taken_for_fillers(file):
    values = (
        pd.read_csv(shared_data(file), index_col=0).sample(frac=1, random_state=0).to_numpy(float)
    )
    known, new = np.split(values, [2 * len(values) // 3])
    training = TrainingValues.of(known, np.zeros(len(known)))
    for size in (3, 10, len(new)):
        for start in range(0, len(new) - size + 1, size):
            assert training.stuck_genes(new[start : start + size]).mean() < 0.1
