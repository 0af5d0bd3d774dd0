"""What `explain` says of each gene and gene set, and the names under which genes appear."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

import omicsbench
from omicsbench.apply.enrichment import enriched_sets
from omicsbench.apply.explanation import gene_effects
from omicsbench.core.tasks import Classification, Regression, Survival
from omicsbench.inputs.gene_sets import Membership
from support import make_tables, omicsbench_command, write_study

RNG = np.random.default_rng(0)
Z = stats.zscore(RNG.normal(size=(90, 3)))
SCORE = Z[:, 0] - 2 * Z[:, 1]


def test_hazard_ratios_are_those_of_statsmodels():
    labels = np.c_[RNG.exponential(np.exp(-SCORE)).round(1), RNG.random(90) < 0.7]
    found = gene_effects(Survival((1.0,)), labels, 3 * Z + 5)
    fits = (PHReg(labels[:, 0], Z[:, [gene]], labels[:, 1]).fit() for gene in range(3))
    assert found["effect"].tolist() == pytest.approx([np.exp(one.params[0]) for one in fits])
    assert found["direction"][:2].tolist() == ["higher with more risk", "higher with less risk"]


def test_correlations_are_those_of_scipy():
    found = gene_effects(Regression(), SCORE, Z)
    assert found["effect"].tolist() == pytest.approx([stats.pearsonr(z, SCORE)[0] for z in Z.T])
    assert found["direction"][:2].tolist() == ["rises with the outcome", "falls with the outcome"]


def test_cohens_d_follows_from_students_t_and_names_the_class():
    labels = (SCORE > 0.5).astype(int)
    found, sizes = gene_effects(Classification(("low", "high")), labels, Z), np.bincount(labels)
    t = stats.ttest_ind(Z[labels == 1], Z[labels == 0]).statistic
    assert found["effect"].tolist() == pytest.approx(np.abs(t) * np.sqrt((1 / sizes).sum()))
    assert found["direction"][:2].tolist() == ["higher in high", "higher in low"]
    three = np.arange(90) % 3
    lowered = gene_effects(Classification(tuple("abc")), three, Z - 3 * (three == 2)[:, None])
    assert set(lowered["direction"]) == {"lower in c"}


def test_gene_sets_get_fishers_test_among_the_measured_genes_with_a_gene_counted_once():
    symbols = {f"probe{n}": f"G{n // 2}" for n in range(200)}
    members = [Membership("file", "first", f"probe{n}") for n in range(20)]
    members += [Membership("file", "second", f"probe{n}") for n in range(16, 60)]
    ranking = [f"probe{n}" for n in (*range(12), 30, 150, 170, 190, 198)]
    nulls = [RNG.permutation([*symbols]).tolist() for _ in range(19)]
    found = enriched_sets([ranking, *nulls], 10, members, symbols)
    assert found[["measured", "listed"]].to_numpy().tolist() == [[10, 6], [22, 1]]
    tables = ([[6, 4], [4, 86]], [[1, 9], [21, 69]])
    assert found["p"].tolist() == pytest.approx(
        [stats.fisher_exact(one, "greater").pvalue for one in tables]
    )
    assert found["passes_null"].tolist() == [True, False]
    assert not enriched_sets([ranking] * 20, 10, members, symbols)["passes_null"].any()


def test_genes_appear_under_their_symbols_and_their_pathway_is_found(tmp_path, trained):
    data, samples = make_tables(100, genes=200, effect=1.5)
    symbols = [f"SYM{number}" for number in range(200)]
    pd.DataFrame({"probe": data.columns, "symbol": symbols}).to_csv(
        tmp_path / "ids.csv", index=False
    )
    sets = {"planted": symbols[:7], "other": symbols[100:130]}
    (tmp_path / "sets.gmt").write_text("".join("\t".join([n, "", *sets[n]]) + "\n" for n in sets))
    keys = {
        "models": {"ridge": {}, "graphlinear": {"C": 1, "l1_ratio": 0}},
        "gene_sets": "sets.gmt",
    }
    study = write_study(tmp_path, (data, samples), {"id_map": "ids.csv"}, controls=[], **keys)
    results = omicsbench.run(study, tmp_path / "out")
    for table in (results.genes, results.analyses["hubs"]):
        assert table["symbol"].tolist() == [f"SYM{int(gene[1:])}" for gene in table["gene"]]

    printed = omicsbench_command("explain", tmp_path / "out", "--model", "ridge").stdout
    assert ("SYM0 " in printed, "higher in case" in printed, "g0000" in printed) == (
        True,
        True,
        False,
    )
    (folder,) = (tmp_path / "out/explanations").iterdir()
    genes, found = (pd.read_csv(folder / name) for name in ("genes.csv", "gene_sets.csv"))
    assert genes.set_index("symbol")["direction"]["SYM4"] == "higher in control"
    assert (genes["passes_null"] == (genes["importance"] > genes["needed"])).all()
    assert found["gene_set"][found["passes_null"]].tolist() == ["planted"]
    assert "toy-neighbourhood" in omicsbench.load_results(tmp_path / "out").figures


def test_all_that_was_dropped_is_named_in_a_file_and_not_in_the_report(tmp_path, trained):
    data, samples = make_tables()
    data = data.assign(g0010=1.0, g0011=np.where(np.arange(48) < 4, data["g0011"], np.nan))
    samples.loc["s007", "status"] = ""
    study = write_study(tmp_path, (data.assign(Total=9.5), samples.drop("s003")), models=["ridge"])
    omicsbench.run(study, tmp_path / "out")
    dropped = pd.read_csv(tmp_path / "out/dropped.csv").set_index("name")
    assert dropped["what"].to_dict() == dict.fromkeys(["s003", "s007"], "sample") | dict.fromkeys(
        ["Total", "g0010", "g0011"], "feature"
    )
    assert dropped["reason"]["g0010"] == "constant among the training patients, in 3 of 3 splits"
    page = (tmp_path / "out/report.html").read_text()
    assert ("names the 3 features and 2 samples" in page, "s007" in page) == (True, False)


def test_the_methods_say_enough_to_repeat_the_study(tmp_path, trained):
    data, samples = make_tables(classes=("G1", "G2", "G3"))
    pd.DataFrame({"probe": data.columns, "symbol": data.columns}).to_csv(
        tmp_path / "ids.csv", index=False
    )
    (tmp_path / "sets.gmt").write_text("\t".join(["all", "", *data.columns]) + "\n")
    cohort = {"classes": {"G1": "low", "G2": "low", "G3": "high"}, "id_map": "ids.csv"}
    study = write_study(tmp_path, (data, samples), cohort, gene_sets="sets.gmt")
    omicsbench.run(study, tmp_path / "out")
    text = (tmp_path / "out/report.html").read_text().partition('<h2 id="methods">')[2]
    for expected in (
        "the column status",
        "low (32; from G1 and G2)",
        "Gene ids came from ids.csv",
        "Gene sets came from sets.gmt",
        "C 0.1 or 1.0; l1_ratio 0.5",
        "Kipf TN, Welling M.",
    ):
        assert expected in text
    assert str(tmp_path) not in text
