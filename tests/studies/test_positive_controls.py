"""The effects that a study plants along its graphs, and what its answers make of them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import omicsbench
from omicsbench.core.plantings import carriers
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.planting import plant
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.report import sentences
from omicsbench.report.headlines import headlines
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.load import load_study
from outcomes import LABELS, layered_study, outcome_table
from support import make_tables, shared_data

pytestmark = pytest.mark.usefixtures("trained")

GENES = 420
NETWORK = nx.random_regular_graph(4, GENES - 1, seed=0)
NETWORK = nx.convert_node_labels_to_integers(NETWORK, first_label=1)
NETWORK.add_node(0)
BLIND = {"resgcn": {"steps": 5, "coherence": False}}


def study_of(folder, task="classification", seed=1, **keys):
    """The outcome follows the one gene that has no edge. Seed 0 takes a term in vain."""
    data, _ = make_tables(patients=150, genes=GENES, effect=0, seed=seed)
    samples = outcome_table(4 * data["g0000"].to_numpy(), np.random.default_rng(seed), data.index)
    edges = pd.DataFrame(data.columns.to_numpy()[np.array(NETWORK.edges)])
    edges.to_csv(folder / "ppi.csv", index=False, header=False)
    graphs = [{"kind": "edges", "name": "ppi", "path": str(folder / "ppi.csv")}]
    keys = {"graphs": graphs, "models": ["ridge", "graphridge"]} | keys
    return layered_study(task, (data, samples), **keys)


def first_split(study):
    (inputs,) = read_inputs(load_study(study))
    return Fitter(inputs, 0, SELECTORS).prepare(inputs.splits[0]), inputs.networks["ppi"]


@pytest.mark.parametrize("task", LABELS)
def test_the_effect_is_the_formula_in_half_of_the_patients_under_a_shuffled_outcome(tmp_path, task):
    real, graph = first_split(study_of(tmp_path, task))
    z, split = real.first_layer.copy(), real.split
    planted, strength = plant(real, graph, "whole")
    np.testing.assert_array_equal(real.first_layer, z)

    mixed = z + 0.3 * z @ nx.to_numpy_array(NETWORK, range(GENES)) / 4
    mixed = (mixed - mixed[split.train].mean(axis=0)) / mixed[split.train].std(axis=0)
    carries = (planted.first_layer != z).any(axis=1)
    assert (strength, 0.35 < carries.mean() < 0.65) == (0.3, True)
    np.testing.assert_allclose(planted.first_layer[carries], mixed[carries], atol=1e-4)

    before, after = (one.cohort.labels[split.test] for one in (real, planted))
    np.testing.assert_array_equal(np.sort(after, axis=0), np.sort(before, axis=0))
    np.testing.assert_array_equal(carriers(real.cohort.task, after), carries[split.test])
    assert abs(roc_auc_score(carries, z[:, 0]) - 0.5) < 0.15  # with the real outcome, over 0.9


def test_the_harder_effect_lies_in_a_hundred_connected_genes(tmp_path):
    real, graph = first_split(study_of(tmp_path))
    planted, strength = plant(real, graph, "part")
    altered = np.flatnonzero(abs(planted.first_layer - real.first_layer).max(axis=0) > 1e-4)
    assert (strength, len(altered), nx.is_connected(NETWORK.subgraph(altered))) == (0.6, 100, True)


@pytest.mark.parametrize("task", LABELS)
def test_a_model_that_finds_the_effect_can_say_no(tmp_path, task):
    study = study_of(tmp_path, task, models={"ridge": {}, "graphridge": {}} | BLIND)
    results = omicsbench.run(study, tmp_path / "out")
    found = results.verdicts.set_index("model")["found_whole"].to_dict()
    assert found == {"graphridge": "yes", "resgcn": "no"}
    assert results.answers["answer"].tolist()[1] == "no"
    _, on_graph, _ = headlines(results, "toy")
    assert (on_graph.kind, "would have found an effect" in on_graph.detail) == ("no", True)
    reason = results.verdicts.set_index("model")["reason"]["resgcn"]
    assert reason.endswith("this speaks of the model and not of the graph")


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"models": {"ridge": {}} | BLIND}, "missed_planted"),
        ({"positive_controls": False}, "not_used"),
    ],
)
def test_without_such_a_model_the_question_stays_open(tmp_path, keys, reason):
    results = omicsbench.run(study_of(tmp_path, **keys), tmp_path / "out")
    assert results.answers["reason_code"].tolist()[1] == reason
    assert headlines(results, "toy")[1].kind == "inconclusive"
    assert results.planted.empty == ("positive_controls" in keys)


@pytest.mark.parametrize(("models", "kind"), [(["graphridge"], "no_gain"), (BLIND, "inconclusive")])
def test_the_pooled_headline_needs_such_a_model_too(tmp_path, models, kind):
    studies = [study_of(tmp_path, seed=seed, models=models, margin=0.1) for seed in range(3)]
    cohorts = [
        study["cohorts"][0] | {"name": name} for name, study in zip("abc", studies, strict=True)
    ]
    results = omicsbench.run(studies[0] | {"cohorts": cohorts}, tmp_path / "out")
    assert [statement.kind for statement in sentences.pooled_in_short(results)] == [kind]


def test_in_real_tumours_graphridge_finds_the_effect_along_string(tmp_path):
    folder = shared_data("suite/tcga_kirc")
    cohort = {"name": "kirc", "label": "stage_group"}
    cohort |= {"data": folder / "expression.csv.gz", "samples": folder / "samples.csv"}
    network = {"kind": "edges", "path": shared_data("networks/string_700.tsv.gz")}
    keys = {"models": ["graphridge"], "controls": ["empty"], "splits": {"folds": 3, "repeats": 1}}
    results = omicsbench.run({"cohorts": [cohort], "graphs": [network], **keys}, tmp_path)
    whole = results.positive_controls.set_index("effect").loc["whole"]
    assert (whole["found"], whole["carrier_auroc"] > 0.95) == ("yes", True)
    assert whole["score"] - whole["difference"] == pytest.approx(0.5, abs=0.15)  # with no edges
