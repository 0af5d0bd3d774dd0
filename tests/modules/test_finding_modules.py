"""Modules against R's WGCNA, and against planted ones."""

import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from omicsbase import limits
from omicsgraph import GraphStore, InputError
from omicsgraph.modules.colours import colour
from omicsgraph.modules.detection import ModuleRecipe
from omicsgraph.modules.screening import Usable
from omicsgraph.modules.tree import average_linkage
from planted_modules import planted_modules
from support import TESTS, shared_data

IN_R = json.loads(gzip.decompress((TESTS / "oracles/modules.json.gz").read_bytes()))
GENES = pd.read_csv(TESTS / "oracles/module_genes.csv.gz")


def without(genes, missing):
    """`missing` counts the cells from 0, down the columns."""
    values = genes.to_numpy().flatten("F")
    values[missing] = np.nan
    return pd.DataFrame(values.reshape(genes.shape, order="F"), columns=genes.columns)


def with_gaps():
    return without(GENES.assign(g031=1.0), IN_R["with_gaps"]["missing"])


@pytest.mark.parametrize("case", IN_R["cases"], ids=lambda case: str([*case["settings"].values()]))
def test_the_modules_and_their_numbers_are_those_of_r(store, case):
    found = store.add_modules("m", GENES, **case["settings"])
    assert found.arrays["module"].tolist() == case["labels"]


@pytest.mark.parametrize("cohort", IN_R["public"])
def test_on_public_cohorts_too(store, cohort):
    genes = pd.read_csv(shared_data(f"suite/{cohort}/expression.csv.gz"), index_col=0)
    for network, power in (("signed", 12), ("unsigned", 6)):
        found = store.add_modules(network, genes, network=network, power=power)
        assert adjusted_rand_score(found.arrays["module"], IN_R["public"][cohort][network]) > 0.99


def test_eigengenes_membership_connectivity_and_traits_are_those_of_r(store):
    store.add_matrix("in_small_tiles", GENES, tile=150)
    found = store.add_modules("m", GENES, power=5)
    np.testing.assert_allclose(found.eigengenes(GENES), IN_R["eigengenes"], atol=1e-6)
    for name in ("kme", "k_total", "k_within"):
        np.testing.assert_allclose(found.arrays[name], IN_R[name], atol=1e-5)
    tested = found.traits(GENES, pd.DataFrame(IN_R["traits"])).groupby("statistic")
    correlations, cox = tested.get_group("r"), tested.get_group("hazard_ratio")
    np.testing.assert_allclose(correlations["estimate"], np.ravel(IN_R["r"]), atol=1e-6)
    np.testing.assert_allclose(correlations["p"], np.ravel(IN_R["p"]), rtol=1e-4)
    np.testing.assert_allclose(cox[["estimate", "low", "high", "p"]], IN_R["cox"], rtol=1e-4)


def test_with_missing_values_and_a_constant_gene_too(store):
    genes = with_gaps()
    in_r = IN_R["with_gaps"]
    found = store.add_modules("m", genes, network="signed", power=10)
    assert 1 < found.attrs["genes_left_out"] < 31
    assert found.to_pandas()["module"].tolist() == in_r["labels"]
    np.testing.assert_allclose(found.eigengenes(genes), in_r["eigengenes"], atol=1e-6)
    assert (found.preservation(genes, permutations=20)["z_summary"] > 2).all()
    assert set(found.subgraph(1).node) == set(genes.columns[found.arrays["module"] == 1])


@pytest.mark.parametrize("case", IN_R["with_bicor"])
def test_with_bicor_too(store, case):
    genes = with_gaps() if case["gaps"] else GENES.copy()
    genes.iloc[:2] += case["shift"]
    found = store.add_modules("m", genes, measure="bicor", **case["settings"])
    assert found.arrays["module"].tolist() == case["labels"]
    if case["shift"]:
        assert max(case["merged_by_pearson"]) < max(case["labels"])


@pytest.mark.parametrize("measure", ["spearman", "bicor"])
def test_two_extreme_patients_merge_no_modules_of_a_robust_measure(store, measure):
    genes, truth, _ = planted_modules()
    genes.iloc[:2] += 25
    found = store.add_modules("m", genes, measure=measure, power=6)
    assert adjusted_rand_score(found.arrays["module"], truth) > 0.95


@pytest.mark.parametrize("case", IN_R["sparse_samples"], ids=lambda case: case["measure"])
def test_sparse_samples_and_genes_are_left_out_in_turn_as_in_r(store, case):
    genes = GENES.assign(g021=GENES["g021"].where(GENES.index == 4, 1.0))
    genes = without(genes, case["missing"])
    found = store.add_modules("m", genes, network="signed", power=10, measure=case["measure"])
    assert found.arrays["module"].tolist() == case["labels"]
    assert np.flatnonzero(~found.arrays["in_network"]).tolist() == case["genes_left_out"]
    assert (found.attrs["patients"], found.attrs["samples_left_out"]) == (74, 6)
    eigengenes = found.eigengenes(genes)
    assert np.flatnonzero(eigengenes["blue"].isna()).tolist() == case["samples_left_out"]
    np.testing.assert_allclose(eigengenes, np.array(case["eigengenes"], float), atol=1e-6)
    assert eigengenes.attrs["notes"] == [
        "Left out '0', '1', '2', '3', '4', '6', with half or more of the genes missing."
    ]


def test_samples_that_are_left_out_count_where_a_gene_may_move_as_in_r(store):
    settings = {"network": "unsigned", "power": 1}
    found = store.add_modules("m", GENES.reindex(range(150)), **settings)
    assert found.arrays["module"].tolist() == IN_R["with_empty_samples"]
    unpadded = store.add_modules("n", GENES, **settings)
    assert unpadded.arrays["module"].tolist() != IN_R["with_empty_samples"]
    with pytest.raises(InputError, match="other data or settings"):
        store.add_modules("m", GENES, **settings)


def test_a_gene_needs_four_values_as_in_r(store):
    genes = GENES[:5].copy()
    genes.iloc[:2, 0] = np.nan
    assert not store.add_modules("m", genes, power=6).arrays["in_network"][0]


def test_too_few_well_measured_samples_are_refused(store):
    genes = GENES[:7].copy()
    for sample in range(4):
        genes.iloc[sample, np.arange(400) % 4 != sample] = np.nan
    with pytest.raises(InputError, match="mostly measured; there are 3 and 400"):
        store.add_modules("m", genes)
    assert not store.path.exists()


def test_genes_that_are_seldom_measured_together_still_correlate(store):
    genes = planted_modules()[0]
    genes.iloc[:45, 0] = genes.iloc[55:, 1] = np.nan
    store.add_graph("g", genes)  # whose matrix has 0 there
    matrix = store.add_modules("m", genes).attrs["matrix"]
    assert store.submatrix(matrix, ["G0"], ["G1"]).squeeze() == pytest.approx(
        genes["G0"].corr(genes["G1"])
    )


@given(genes=st.integers(2, 60), seed=st.integers(0, 999))
def test_the_tree_is_scipys(genes, seed):
    pairs = np.random.default_rng(seed).random(genes * (genes - 1) // 2) ** 4
    np.testing.assert_allclose(average_linkage(squareform(pairs)), linkage(1 - pairs, "average"))
    tied = average_linkage(squareform(pairs.round(1)).astype(np.float32))
    assert is_valid_linkage(tied)
    assert is_monotonic(tied)


def test_the_colours_are_those_of_r():
    assert [*map(colour, range(41))] == IN_R["colours"]
    assert [colour(435), colour(436), colour(871)] == ["gold1", "turquoise.1", "turquoise.2"]


@pytest.mark.parametrize("measure", ["pearson", "spearman", "bicor", "dcor"])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_planted_modules_are_recovered(store, measure, missing):
    genes, truth, factors = planted_modules()
    genes = genes.mask(np.random.default_rng(0).random(genes.shape) < missing)
    found = store.add_modules(
        "m", genes.assign(constant=1.0, empty=np.nan), measure=measure, power=6
    )
    assert adjusted_rand_score(found.arrays["module"], [*truth, 0, 0]) > 0.95
    assert (np.corrcoef(found.eigengenes(genes).T, factors.T).diagonal(3) > 0.97).all()


def test_noise_has_no_module(store):
    found = store.add_modules("m", planted_modules(sizes=(), loose=300)[0], power=6)
    assert (found.colours, set(found.to_pandas()["colour"]), len(found.hubs())) == ([], {"grey"}, 0)
    with pytest.raises(InputError, match="no module was found"):
        found.enrich("sets.gmt")


def test_the_order_of_genes_and_patients_changes_nothing(store):
    shuffled = GENES.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    one, other = (
        store.add_modules(name, genes).to_pandas().set_index("gene").sort_index()
        for name, genes in (("a", GENES), ("b", shuffled))
    )
    pd.testing.assert_frame_equal(one, other, atol=1e-5)


def test_the_power_and_the_matrices_are_those_of_a_graph(store):
    graph, found = store.add_graph("g", GENES, overlap=True), store.add_modules("m", GENES)
    assert len(store.matrices()) == 2
    assert found.attrs["soft_threshold"] == graph.attrs["soft_threshold"]


def test_a_taken_name_and_a_damaged_entry_are_refused(store):
    first = store.add_modules("m", GENES)
    assert store.add_modules("m", GENES).attrs == first.attrs
    with pytest.raises(InputError, match="other data or settings"):
        store.add_modules("m", GENES, deep_split=4)
    (store.path / "modules/m/module/c/0").unlink()
    with pytest.raises(InputError, match="damaged"):
        store.modules("m")


def test_modules_of_version_1_serve_where_they_cannot_differ(tmp_path):
    store = GraphStore(shutil.copytree(TESTS / "fixtures/modules-v1.zarr", tmp_path / "s"))
    stored = store.info("m")
    genes = planted_modules((14, 10), 6, 40)[0]
    assert store.add_modules("m", genes, min_size=8).attrs == stored
    with pytest.raises(InputError, match="choose another name"):
        store.add_modules("m", genes[1:], min_size=8)


@pytest.mark.parametrize("measure", ["spearman", "bicor"])
def test_modules_that_version_1_merged_by_another_measure_do_not(store, monkeypatch, measure):
    with monkeypatch.context() as earlier:
        earlier.setattr(ModuleRecipe, "version", 1)
        store.add_modules("m", GENES, measure=measure)
    with pytest.raises(InputError, match="from an earlier omicsbench"):
        store.add_modules("m", GENES, measure=measure)
    store.remove("m")
    assert store.add_modules("m", GENES, measure=measure).attrs["recipe"]["version"] == 2
    assert len(store.matrices()) == 2


def test_modules_of_version_1_keep_the_sparse_sample_that_they_were_found_in(store, monkeypatch):
    genes = planted_modules()[0]
    genes.iloc[0, 20:] = np.nan
    everything = Usable(np.ones(100, bool), np.ones(200, bool))
    with monkeypatch.context() as earlier:
        earlier.setattr(ModuleRecipe, "version", 1)
        earlier.setattr("omicsgraph.modules.detection.screen", lambda values: everything)
        store.add_modules("m", genes)
    eigengenes = store.modules("m").eigengenes(genes)
    assert (eigengenes.isna().sum().sum(), eigengenes.attrs["notes"]) == (0, [])
    with pytest.raises(InputError, match="from an earlier omicsbench"):
        store.add_modules("m", genes)


def test_the_store_holds_nothing_of_a_patient(store):
    genes = planted_modules(patients=77)[0]
    genes.iloc[0, 20:] = np.nan
    found = store.add_modules("m", genes)
    assert not any({76, 77} & {*array.shape} for array in found.arrays.values())
    files = [path for path in store.path.rglob("*") if path.is_file()]
    assert not any(b"patient0" in path.read_bytes() for path in files)


def test_a_genome_that_cannot_fit_is_refused_before_any_work(store, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 10**9)
    with pytest.raises(InputError, match=r"20,000 genes, which need 2\.0 GB"):
        store.add_modules("m", pd.DataFrame(np.tile(np.eye(4), 5000)))
    assert not store.path.exists()


def test_raw_counts_are_pointed_out(store):
    with pytest.warns(UserWarning, match="raw counts"):
        store.add_modules("m", np.exp2(planted_modules()[0]).round())
