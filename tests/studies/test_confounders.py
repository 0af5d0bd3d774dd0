"""Outcomes that follow a batch or the depth alone, on real expression, and ones that do not."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import omicsbench
from omicsbench.core.scales import look_like_counts
from omicsbench.io.confounders import column_confounders
from omicsgraph import GraphStore
from support import omicsbench_command, shared_data

pytestmark = pytest.mark.usefixtures("trained")


@pytest.fixture(scope="module")
def logs():
    table = pd.read_csv(shared_data("suite/dlbcl_rchop/expression.csv.gz"), index_col=0)
    return table.iloc[:200, :400]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def signal(tmp_path):
    def signal(data, **columns):
        keys = {"label": "y", "models": ["ridge"], "splits": {"repeats": 2}, "group": "none"}
        samples = pd.DataFrame(columns, data.index)
        return omicsbench.run(data, tmp_path, samples=samples, **keys).answers.iloc[0]

    return signal


def classes(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < expit(log_odds), "case", "control")


def counts(rng, logs, reads):
    shares = 2 ** logs.clip(upper=logs.stack().quantile(0.8))
    rates = shares.mul(reads / shares.sum(axis=1), axis=0)
    return pd.DataFrame(rng.poisson(rates), logs.index, logs.columns)


def shifted(rng, logs, sites):
    return logs + 0.5 * logs.std().to_numpy() * rng.normal(size=(sites.max() + 1, 400))[sites]


def factor(logs):
    """The second principal component. The first is each sample's overall level."""
    z = (logs - logs.mean()) / logs.std()
    return np.linalg.svd(z, full_matrices=False)[0][:, 1] * len(logs) ** 0.5


@pytest.mark.parametrize(("reads", "ratio"), [(3000, 1.15), (300, 1.5)])
def test_cases_that_were_only_sequenced_deeper_give_no_signal(signal, logs, rng, reads, ratio):
    y = classes(rng, np.zeros(200))
    depths = reads * np.where(y == "case", ratio, 1) * rng.lognormal(0, 0.1, 200)
    answer = signal(counts(rng, logs, depths), y=y)
    assert answer["answer"] != "yes"
    if answer["p"] < 0.05:
        assert answer[["answer", "confounder"]].tolist() == ["confounded", "sequencing depth"]


def test_a_real_signal_in_shallow_counts_outlasts_a_difference_in_depth(signal, logs, rng):
    y = classes(rng, 4 * factor(logs))
    depths = 3000 * np.where(y == "case", 1.15, 1) * rng.lognormal(0, 0.1, 200)
    answer = signal(counts(rng, logs, depths), y=y)
    assert answer["answer"] == "yes"
    assert "The label goes with 'sequencing depth'" in answer["sentence"]


def test_an_outcome_that_follows_the_hospital_is_confounded(signal, logs, rng):
    sites = rng.integers(6, size=200)
    y = classes(rng, np.linspace(-3, 3, 6)[sites])
    answer = signal(shifted(rng, logs, sites), y=y, hospital=sites)
    assert answer[["answer", "confounder"]].tolist() == ["confounded", "hospital"]


@pytest.mark.parametrize("seed", range(4))
def test_thirty_sites_give_no_yes(signal, logs, seed):
    rng = np.random.default_rng(seed)
    sites = rng.integers(30, size=200)
    y = classes(rng, np.linspace(-2.5, 2.5, 30)[sites])
    assert signal(shifted(rng, logs, sites), y=y, site=sites)["answer"] != "yes"


def test_another_column_that_explains_the_signal_is_named_but_not_the_outcomes_twin(
    signal, logs, rng
):
    sites = rng.integers(6, size=200)
    y = classes(rng, np.linspace(-3, 3, 6)[sites])
    columns = {"ward": sites, "diagnosis": np.char.add(y, "s"), "sex": rng.choice(["f", "m"], 200)}
    answer = signal(shifted(rng, logs, sites), y=y, **columns)
    assert answer[["answer", "confounder"]].tolist() == ["yes", "ward"]
    assert "vanishes within the levels of 'ward'" in answer["sentence"]
    assert not any(name in answer["sentence"] for name in ("diagnosis", "sex"))


def test_a_column_that_only_goes_with_the_outcome_is_not_named(signal, logs, rng):
    y = classes(rng, 3 * factor(logs))
    answer = signal(logs, y=y, smoker=classes(rng, np.where(y == "case", 1.5, -1.5)))
    assert answer["answer"] == "yes"
    assert pd.isna(answer["confounder"])


@pytest.mark.parametrize(
    ("headings", "kind"),
    [
        (
            "hospital,Hospital ID,institution,clinic,lab,Flow cell,scan_date,tissue_source_site",
            "batch",
        ),
        ("tumor_site,hospital_no,hospital_days,clinical,label,birth_date", "other"),
    ],
)
def test_a_batch_is_known_by_its_whole_heading(headings, kind):
    described = pd.DataFrame({heading: [*"ab"] * 5 for heading in headings.split(",")})
    assert {found.kind for found in column_confounders(described, [])} == {kind}


def test_small_whole_numbers_are_counts_only_if_they_have_the_tail_of_reads(logs, rng):
    assert all(look_like_counts(counts(rng, logs, reads).to_numpy(float)) for reads in (300, 3000))
    others = {
        "rounded logs": logs.round().to_numpy(),
        "percentages": (100 * rng.beta(0.2, 0.6, (200, 400))).round(),
        "scores": rng.choice(4, (200, 400), p=[0.6, 0.2, 0.1, 0.1]),
        "copy numbers": 1 + rng.poisson(1, (200, 400)) + 20 * (rng.random((200, 400)) < 0.01),
        "mutations": rng.poisson(rng.exponential(0.1, (200, 1)), (200, 400)),
    }
    assert [name for name, values in others.items() if look_like_counts(1.0 * values)] == []


def test_a_store_finds_no_correlation_between_independent_genes_in_raw_counts(tmp_path, rng):
    rates = rng.lognormal(0, 0.7, (80, 1)) * rng.lognormal(5, 0.2, (80, 100))
    table = pd.DataFrame(rng.poisson(rates)).add_prefix("g").rename(index="s{}".format)
    table.to_csv(tmp_path / "counts.csv")
    means = {}
    for name, options in (("default", []), ("raw", ["--transform", "none"])):
        options += ["--features", "columns", "--name", name, "--store", tmp_path / "s.zarr"]
        done = omicsbench_command("store", "matrix", tmp_path / "counts.csv", *options)
        assert done.exit_code == 0, done.output
        matrix = GraphStore(tmp_path / "s.zarr").matrix(name).values[...]
        means[name] = matrix[np.triu_indices(100, 1)].mean()
    assert abs(means["default"]) < 0.03
    assert means["raw"] > 0.8
