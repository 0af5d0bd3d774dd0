"""Fewer genes, fewer patients, and a fixed list of genes."""

import numpy as np
import pytest

import omicsbench
from omicsbench.core.splits import repeated_splits, thinned
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.report.blocks import CohortView
from omicsbench.report.subsets import subset_statements
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.step import PreparationRules
from omicsbench.study.load import load_study
from support import built_in, cohort_from, make_tables, run_here, write_study


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Six of 80 genes tell the classes apart."""
    folder = tmp_path_factory.mktemp("subsets")
    (folder / "signature.txt").write_text("gene\nG0000\ng0003\ng0004\nBRCA1\n")
    models = {"ridge": {}, "signature": {"kind": "ridge", "nodes": {"genes": "signature.txt"}}}
    subsets = {"genes": [2, 6, 20, 1000], "patients": [0.1, 0.25], "models": ["ridge"]}
    tables = make_tables(patients=200, genes=80, effect=0.9)
    study = write_study(folder, tables, models=models, subsets=subsets)
    with run_here():
        return omicsbench.run(study, folder / "out")


def test_each_subset_has_its_paired_loss_and_is_never_recommended(results):
    rows = results.analyses["subsets"]
    assert rows["count"].tolist() == [2, 6, 20, 80, 13, 33, 133]
    scores = results.leaderboard.set_index("model")["score"]
    subsets = rows.dropna(subset="loss")
    np.testing.assert_allclose(subsets["loss"], scores["ridge"] - scores[subsets["subset"]])
    assert results.recommendations["model"][0] in ("ridge", "signature")
    assert scores.idxmax() == "ridge (6 genes)"


def test_it_names_the_smallest_panel_and_hands_it_over(results):
    panel, patients = subset_statements(CohortView(results, "toy"))
    assert panel.headline == "The smallest panel that loses under 0.02 has 6 genes."
    assert patients.headline.startswith("More patients would likely help")
    formula = omicsbench.formula(results, model="ridge (6 genes)").dropna(subset="scale")
    assert formula["term"].tolist() == [f"g000{number}" for number in range(6)]
    assert {"toy-subsets-of-genes", "toy-subsets-of-patients"} < set(results.figures)


def test_a_fixed_list_is_a_rival_and_names_what_the_data_lacks(results):
    trials = results.plan[results.plan["model"] == "signature"]
    genes = results.genes[results.genes["nodes"].isin(trials["nodes"])]
    assert set(genes["gene"]) == {"g0000", "g0003", "g0004"}
    assert "lacks 2 of the 5 genes listed for signature: 'gene', 'BRCA1'." in " ".join(
        results.manifest["cohorts"]["toy"]["notes"]
    )
    assert len(results.analyses["comparisons"]) == 1


@pytest.mark.parametrize(
    "text",
    [
        "g1\ng2\ng3",
        "\ufeffg1\r\n\r\n g2 \r\ng3\r\n",
        "g1, g2, g3\n",
        '# from a paper\n"g1",0.5\n"g2",-1\n"g3",2\n',
        "g1\t0.5\ng2\t1\ng3\t2\ng1\t4\n",
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "list.txt").write_text(text)
    study = load_study(write_study(tmp_path, nodes={"genes": "list.txt"}))
    assert study.nodes.genes == ["g1", "g2", "g3"]


def test_a_name_in_a_list_may_have_spaces_and_commas(tmp_path):
    (tmp_path / "list.txt").write_text('citric acid\n"2,3-butanediol"\n')
    study = load_study(write_study(tmp_path, nodes={"genes": "list.txt"}))
    assert study.nodes.genes == ["citric acid", "2,3-butanediol"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"nodes": {"genes": ["TP53", "MYC", "g0001"]}}, "lacks 2 of the 3 genes"),
        ({"nodes": {"genes": "absent.txt"}}, "absent.txt"),
        ({"nodes": {"genes": ["g0001"], "count": 5}}, "taken whole"),
        ({"subsets": {"patients": [50]}}, "patients"),
        ({"subsets": {}}, "give numbers of genes"),
        ({"subsets": {"genes": 5, "models": "forest"}}, "model 'forest'"),
    ],
)
def test_a_bad_list_or_subset_is_refused(tmp_path, keys, message):
    with pytest.raises(omicsbench.InputError, match=message):
        omicsbench.run(write_study(tmp_path, **keys), tmp_path / "out")


def test_fewer_patients_are_nested_and_stratified_and_keep_the_test_part():
    cohort = built_in("planted")
    split = repeated_splits(cohort, folds=5, repeats=1, seed=0)[0]
    quarter, half = (thinned(cohort, split, share, [0]) for share in (0.25, 0.5))
    assert set(quarter.train) < set(half.train) < set(split.train)
    assert half.test is split.test
    sizes = np.bincount(cohort.labels[split.train])
    assert np.bincount(cohort.labels[half.train]) == pytest.approx(sizes / 2, abs=0.5)


def test_the_patients_that_a_subset_leaves_out_teach_it_nothing():
    data, samples = make_tables(patients=60)

    def selected(values):
        cohort = cohort_from(tuple(data.index), data.columns, values, samples["status"])
        split = repeated_splits(cohort, folds=3, repeats=1, seed=0)[0]
        prepared = PreparedSplit(cohort, split, PreparationRules(), 0)
        return prepared.select(GeneSelection("anova", 5, patient_share=0.5)).data

    before = selected(data.to_numpy())
    is_used = data.index.isin([sample for part in before.samples.values() for sample in part])
    assert (~is_used).sum() == 20
    changed = np.where(is_used[:, None], data, 100 - data)
    assert selected(changed).content_hash == before.content_hash
