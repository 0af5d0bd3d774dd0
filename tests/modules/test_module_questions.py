"""Traits, gene sets, hubs and other cohorts."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from omicsgraph import GraphStore, InputError
from planted_modules import planted_modules

GENES, TRUTH, FACTORS = planted_modules()
EVENTS = np.arange(100) % 3 > 0
TIMES = np.random.default_rng(0).exponential(np.exp(-FACTORS[:, 0]))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return GraphStore(tmp_path_factory.mktemp("modules") / "s").add_modules("m", GENES, power=6)


def traits(found, columns, genes=GENES, **keys):
    return found.traits(genes, pd.DataFrame(columns, genes.index), **keys)


def write_sets(path, sets):
    path.write_text("".join("\t".join([name, "", *own]) + "\n" for name, own in sets.items()))
    return path


def test_each_kind_of_trait_finds_its_module_whatever_the_order_of_the_rows(found):
    kinds = pd.cut(FACTORS[:, 2], [-9, -0.5, 0.5, 9], labels=["low", "middle", "high"])
    columns = {"os_days": TIMES, "os_event": EVENTS, "dose": FACTORS[:, 1], "kind": kinds}
    table = found.traits(GENES, pd.DataFrame(columns, GENES.index)[::-1])
    assert table.query("fdr < 0.001")[["colour", "trait", "level"]].to_numpy().tolist() == [
        ["turquoise", "os_days", "os_event"],
        ["blue", "dose", ""],
        ["brown", "kind", "high"],
        ["brown", "kind", "low"],
    ]
    dose = table.query("colour == 'brown' and trait == 'dose'").iloc[0]
    peer = stats.pearsonr(found.eigengenes(GENES)["brown"], FACTORS[:, 1])
    assert dose[["estimate", "p", "low", "high"]].tolist() == pytest.approx(
        [*peer, *peer.confidence_interval()]
    )


@pytest.mark.parametrize(
    ("time", "event", "codes"),
    [
        ("OS.time", "OS", (0, 1)),
        ("OS_MONTHS", "OS_STATUS", ("0:LIVING", "1:DECEASED")),
        ("time", "status", ("Alive", "Dead")),
    ],
)
def test_survival_columns_are_told_by_their_names(found, time, event, codes):
    table = traits(found, {time: TIMES, event: np.array(codes)[EVENTS.astype(int)]})
    expected = traits(found, {"t": TIMES, "e": EVENTS}, survival=[("t", "e")])
    assert table["estimate"].tolist() == pytest.approx(expected["estimate"].tolist())
    assert expected["low"][0] > 1.5


@pytest.mark.parametrize(("event", "cells"), [("os_event", EVENTS + 1), ("os_censored", ~EVENTS)])
def test_an_event_in_doubt_is_not_guessed(found, event, cells):
    columns = {"os_days": TIMES, event: cells, "dose": FACTORS[:, 1]}
    table = traits(found, columns)
    assert set(table["trait"]) == {"dose"}
    assert "not clear which" in table.attrs["notes"][0]
    with pytest.raises(InputError, match="TIME,EVENT,VALUE"):
        traits(found, columns, survival=[("os_days", event)])
    assert traits(found, columns, survival=[("os_days", event, cells[1])])["low"][0] > 1.5


@pytest.mark.parametrize("fault", ["none", "outliers", "replicates"])
@pytest.mark.slow
def test_on_noise_no_trait_is_significant_more_often_than_its_rate(found, fault):
    rng, genes, claims = np.random.default_rng(0), GENES.copy(), []
    patient = np.arange(100) // (4 if fault == "replicates" else 1)
    genes.iloc[:] = genes.to_numpy()[patient] + rng.normal(0, 0.1, genes.shape)
    genes.iloc[0] += 50 * (fault == "outliers")
    for _ in range(60):
        columns = {"skewed": rng.lognormal(0, 2, 100), "site": rng.choice([*"abcdefgh"], 100)}
        columns |= {"os_days": rng.exponential(size=100), "os_event": rng.random(100) < 0.5}
        columns = {name: cells[patient] for name, cells in columns.items()}
        table = traits(found, columns, genes, groups=pd.Series(patient, genes.index))
        claims.append((table["fdr"] < 0.05).any())
    assert sum(claims) <= stats.binom.ppf(0.95, 60, 0.05)


def test_enrichment_is_fishers_test_against_the_networks_genes(found, tmp_path):
    sets = {"immune": [*GENES.columns[60:80], "G0", "G199", "unmeasured"]}
    sets |= {"tiny": ["G1", "G2"], "loose": GENES.columns[150:160]}
    table = found.enrich(write_sets(tmp_path / "sets.gmt", sets))
    assert table[["colour", "gene_set", "shared"]].to_numpy().tolist() == [
        ["turquoise", "immune", 1],
        ["blue", "immune", 20],
    ]
    p = stats.fisher_exact([[20, 2], [25, 153]], "greater").pvalue
    assert table.loc[1, ["p", "fdr", "fold"]].tolist() == pytest.approx(
        [p, 3 * 2 * p, 20 / 45 / (22 / 200)], rel=1e-9, abs=0
    )


def test_two_files_of_gene_sets_with_one_name_are_refused(found, tmp_path):
    (tmp_path / "other").mkdir()
    first = write_sets(tmp_path / "sets.gmt", {"immune": GENES.columns[60:80]})
    second = write_sets(tmp_path / "other/sets.gmt", {"immune": GENES.columns[:20]})
    with pytest.raises(InputError, match="two files of gene sets have the name"):
        found.enrich([first, second])


def test_the_probes_of_one_gene_count_once(found, tmp_path):
    ids = {probe: f"S{number // 5}" for number, probe in enumerate(GENES)}
    path = write_sets(tmp_path / "sets.gmt", {"set": ["S0", "S1", "S37", "S38", "S39"]})
    (row,) = found.enrich(path, ids=ids).itertuples()
    assert (row.module_genes, row.set_genes, row.genes) == (12, 5, "S0 S1")
    with pytest.raises(InputError, match="do they need an id map"):
        found.enrich(path)


def test_random_gene_sets_are_enriched_no_more_often_than_the_rate(found, tmp_path):
    rng, claims = np.random.default_rng(0), 0
    for _ in range(60):
        sets = {str(n): rng.choice(GENES.columns, rng.integers(5, 80), False) for n in range(40)}
        claims += (found.enrich(write_sets(tmp_path / "sets.gmt", sets))["fdr"] < 0.05).any()
    assert claims <= stats.binom.ppf(0.95, 60, 0.05)


def test_a_new_cohort_gets_eigengenes_from_the_genes_that_it_has(found):
    genes, _, factors = planted_modules(seed=1)
    new = found.eigengenes(3 * genes.iloc[:, :108].iloc[:, ::-2] + 7)
    assert (np.corrcoef(new.iloc[:, :2].T, factors[:, :2].T).diagonal(2) > 0.97).all()
    assert new["brown"].isna().all()
    assert "54 of the network's 200 genes" in new.attrs["notes"][0]
    with pytest.raises(InputError, match="none of the modules' genes"):
        found.eigengenes(genes.rename(columns=str.lower))


def test_a_new_cohorts_sparse_sample_bears_on_no_answer(found):
    genes, _, factors = planted_modules(seed=1)
    genes = genes.iloc[:, ::3].copy()  # genes that all its samples lack count against none
    genes.iloc[0, 10:] = np.nan
    rest = genes[1:]
    eigengenes = found.eigengenes(genes)
    assert eigengenes.iloc[0].isna().all()
    pd.testing.assert_frame_equal(eigengenes[1:], found.eigengenes(rest))
    samples = pd.DataFrame({"dose": factors[:, 1]}, genes.index)
    groups = pd.Series(np.arange(100) // 2, genes.index)
    tested = found.traits(genes, samples, groups=groups)
    pd.testing.assert_frame_equal(tested, found.traits(rest, samples, groups=groups))
    assert set(tested["samples"]) == {99}
    preserved = found.preservation(genes, permutations=5)
    pd.testing.assert_frame_equal(preserved, found.preservation(rest, permutations=5))
    assert "Left out 'patient000'" in preserved.attrs["notes"][1]


def test_only_a_module_that_holds_is_preserved(found):
    genes = planted_modules(seed=1)[0]
    genes.loc[:, TRUTH == 2] = np.random.default_rng(0).normal(size=(100, 45))
    table = found.preservation(genes).set_index("colour")
    assert (table["z_summary"] > 5).tolist() == [True, False, True]
    assert (table["p"] < 0.05).tolist() == [True, False, True]
    pairs = genes.loc[:, TRUTH == 3].corr().to_numpy()[np.triu_indices(30, 1)]
    assert table.loc["brown", "correlation"] == pytest.approx(pairs.mean(), abs=1e-5)


def test_a_cohort_with_other_modules_preserves_none(found):
    rng, tables = np.random.default_rng(0), []
    for seed in range(20):
        genes = planted_modules(seed=seed)[0].set_axis(rng.permutation(GENES.columns), axis=1)
        tables.append(found.preservation(genes, permutations=59, seed=seed))
    table = pd.concat(tables)
    assert (table["p"] <= 0.05).sum() <= stats.binom.ppf(0.95, 60, 0.05)
    assert table["z_summary"].mean() == pytest.approx(0, abs=0.3)


def test_hubs_follow_their_module_most_closely_and_are_joined_by_their_overlap(found):
    hubs = found.hubs(3)
    assert set(hubs.query("colour == 'blue'")["gene"]) <= set(GENES.columns[60:75])
    edges = found.subgraph("blue", top=3, threshold=0).to_pandas()
    assert {*edges["source"], *edges["target"]} == set(hubs.query("module == 2")["gene"])
    adjacency = GENES.corr().clip(0) ** 6 - np.eye(200)
    for one, other, weight in edges.itertuples(index=False):
        direct, k = adjacency.loc[one, other], adjacency[[one, other]].sum().min()
        assert weight == pytest.approx(
            (adjacency[one] @ adjacency[other] + direct) / (k + 1 - direct), rel=1e-5
        )
