from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import omicsbench
from model_support import RING, fit_model, patients
from omicsbench import InputError
from omicsbench.apply import attribution
from omicsbench.core.permutations import permuted_labels
from omicsbench.core.splits import Split
from omicsbench.core.tasks import Classification
from omicsbench.models.catalog import MODELS
from omicsbench.results.explanations import Explanation, read_explanations, write_explanation
from omicsbench.results.folder import ResultFolder
from support import cohort_from, make_tables, omicsbench_command, write_study

pytestmark = pytest.mark.usefixtures("trained")

RIDGE = {"C": 0.1, "l1_ratio": 0}
PLANTED = {f"g{number:04}" for number in range(6)}


def explained(tmp_path, tables, model, settings, **keys):
    study = write_study(tmp_path, tables, models={model: settings}, controls=[], **keys)
    omicsbench.run(study, tmp_path / "out")
    return omicsbench.explain(tmp_path / "out", model=model)


@pytest.mark.parametrize(
    ("model", "settings"), [("elastic_net", RIDGE), ("mlp", {"max_epochs": 1})]
)
def test_the_planted_genes_are_recovered(tmp_path, model, settings):
    genes = explained(tmp_path, make_tables(150, genes=300, effect=1.2), model, settings).genes
    assert set(genes["gene"][:6]) == PLANTED
    assert (genes["passes_null"][:5].all(), genes["passes_null"][6:].any()) == (True, False)
    assert (genes["stability"][:6] == 1).all()
    assert genes["null_importance"][0] < genes["importance"][5]
    assert "The genes behind" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("cohorts", [2, pytest.param(60, marks=pytest.mark.slow)])
def test_on_shuffled_labels_genes_pass_no_more_often_than_chance_allows(tmp_path, cohorts):
    passing = 0
    for seed in range(cohorts):
        data, samples = make_tables(80, genes=300, effect=1.2, seed=seed)
        samples["status"] = np.random.default_rng(seed).permutation(samples["status"])
        grid = {"C": [0.01, 1], "l1_ratio": 0}
        passing += (
            explained(tmp_path, (data, samples), "elastic_net", grid).genes["passes_null"].any()
        )
    print(f"{passing} of {cohorts} cohorts have a passing gene")
    assert passing <= 0.1 * cohorts


def test_edges_are_ranked_where_the_model_uses_them(tmp_path):
    data, samples = make_tables(300, genes=20, effect=0)
    sign = np.where(samples["status"] == "case", 1, -1)
    for gene in (0, 2, 4):
        data.iloc[:, gene + 1] = sign * data.iloc[:, gene] + 0.5 * data.iloc[:, gene + 1]
    (tmp_path / "ring.csv").write_text("".join(f"g{n:04},g{(n + 1) % 20:04}\n" for n in range(20)))
    keys = {"graphs": [{"kind": "edges", "path": "ring.csv"}], "nodes": {"count": "all"}}
    edges = explained(tmp_path, (data, samples), "graphlinear", RIDGE, **keys).edges
    passing = edges[edges["passes_null"]]
    assert sorted(passing["gene"] + passing["other_gene"]) == [
        "g0000g0001",
        "g0002g0003",
        "g0004g0005",
    ]


@pytest.mark.parametrize("model", ["elastic_net", "gcn", "gatv2", "sagn"])
def test_importances_add_up_to_the_margin_over_an_average_patient(model, monkeypatch):
    monkeypatch.setattr("omicsbench.models.training.fitted._STEPS", 200)
    test, graph = patients(6, 2), RING if MODELS[model].prior else None
    fitted = fit_model(model, patients(45, 0), patients(9, 1), max_epochs=5)
    genes, edges = attribution.importances(fitted, Classification(tuple("abc")), test, graph)

    def margin(values):
        logs = np.log(fitted.predict(values))
        return (logs[np.arange(6), test.labels] - logs.mean(axis=1)).mean()

    assert genes.sum() == pytest.approx(margin(test.values) - margin(0 * test.values), rel=0.1)
    assert len(set(edges.values())) == (RING.edge_count if graph else 0)


@pytest.mark.parametrize("labels", ["aabb" * 6, "ab" * 12], ids=["pure groups", "pairs"])
def test_permuted_labels_keep_groups_as_pure_or_as_mixed_as_they_were(labels):
    samples, groups = [f"s{n:02}" for n in range(24)], [f"p{n // 2}" for n in range(24)]
    cohort = cohort_from(samples, ["g"], np.zeros((24, 1)), labels, groups=groups)
    nulls = np.array(permuted_labels(cohort, [Split(0, np.arange(24), [], [])], 20, seed=0))
    assert len(np.unique(nulls, axis=0)) > 15
    assert ((nulls[:, ::2] == nulls[:, 1::2]) == (labels[0] == labels[1])).all()


def test_an_explanation_goes_when_its_trials_do(tmp_path):
    models = {"elastic_net": RIDGE}
    omicsbench.run(write_study(tmp_path, models=models), tmp_path / "out")
    ran = omicsbench_command("explain", tmp_path / "out")
    assert "passed the null" in ran.stdout
    with pytest.raises(InputError, match="give 19 to"):
        omicsbench.explain(tmp_path / "out", permutations=5)
    for seed, shown in ((0, True), (1, False)):
        omicsbench.run(
            write_study(tmp_path, make_tables(seed=seed), models=models), tmp_path / "out"
        )
        assert ("The genes behind" in (tmp_path / "out/report.html").read_text()) == shown


def test_an_explanation_goes_when_more_of_its_trials_finish(tmp_path):
    results = omicsbench.run(write_study(tmp_path, models={"elastic_net": RIDGE}), tmp_path / "out")
    folder, genes = ResultFolder(tmp_path / "out"), pd.DataFrame({"gene": ["g0000"]})
    explanation = Explanation("toy", "elastic_net", "none", 3, 19, *[genes] * 5)
    failed = results.trials.assign(status=["failed", "ok", "ok"])
    for earlier in (replace(results, trials=one) for one in (results.trials[1:], failed)):
        write_explanation(folder, earlier, explanation)
        assert [len(read_explanations(folder, one)) for one in (earlier, results)] == [1, 0]


def test_beside_a_strong_signal_the_ridge_lets_no_gene_of_noise_pass(tmp_path, trained):
    study = write_study(tmp_path, make_tables(patients=120, genes=400), models=["ridge"])
    genes = omicsbench.explain(omicsbench.run(study, tmp_path / "out").path).genes
    assert sorted(genes["gene"][genes["passes_null"]]) == [f"g000{number}" for number in range(6)]
