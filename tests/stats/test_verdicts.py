from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from omicsbench.core.task import Classification
from omicsbench.report import sentences
from omicsbench.results.tables import ANSWERS
from omicsbench.stats.arms import ArmKey, collect_arms
from omicsbench.stats.design import Repeated
from omicsbench.stats.recommendation import recommend
from omicsbench.stats.verdicts import verdict_rows

TASK = Classification(("case", "control"))
SPLITS = 15
FAMILIES = {"gcn": "graph", "mlp": "neural", "elastic_net": "classical"}
# Mean 0 and SD 1, so a difference of d + s * WOBBLE has t = d / (s * sqrt(1/15 + 1/4)).
WOBBLE = (np.arange(SPLITS) - 7) / np.arange(SPLITS).std(ddof=1)


def trials(model, graph, control, test, **columns):
    usual = {"nodes": "", "settings": "", "status": "ok", "stored_as": "g"}
    usual |= {"validation_f1_macro": 0.5, "validation_log_loss": 0.5}
    key = {"model": model, "graph": graph, "control": control}
    return pd.DataFrame({"split": range(SPLITS), **key, "test_f1_macro": test, **usual, **columns})


def arms_of(*frames):
    table = pd.concat(frames, ignore_index=True)
    return collect_arms(table, Repeated(TASK.metric, range(SPLITS), 1 / 4, None), TASK)


def verdicts(*frames, edges=100):
    graphs = pd.DataFrame({"genes": 100, "edges": edges, "edges_left": 0.1}, index=["g"])
    return verdict_rows(arms_of(*frames), graphs, margin=0.02)


def gcn(graph="ppi", **scores):
    return [trials("gcn", graph, control, test) for control, test in scores.items()]


@pytest.mark.parametrize(
    ("scores", "verdict", "reason"),
    [
        ({"real": 0.9 + 0.02 * WOBBLE, "empty": 0.7, "rewired": 0.7}, "helps", "every control"),
        ({"real": 0.9 + 0.02 * WOBBLE, "empty": 0.7}, "helps", "(empty)"),
        ({"real": 0.9 + 0.02 * WOBBLE, "empty": 0.7, "rewired": 0.9}, "inconclusive", "shuffled"),
        ({"real": 0.8 + 0.02 * WOBBLE, "empty": 0.7, "rewired": 0.99}, "inconclusive", "shuffled"),
        ({"real": 0.6 + 0.02 * WOBBLE, "empty": 0.8, "rewired": 0.6}, "hurts", "no edges"),
        ({"real": 0.8 + 0.01 * WOBBLE, "empty": 0.8}, "no_difference", "equivalent"),
        ({"real": 1.0, "empty": 1.0}, "no_difference", "equivalent"),
        ({"real": 0.8 + 0.05 * WOBBLE, "empty": 0.8}, "inconclusive", "within the noise"),
        ({"real": 0.9, "rewired": 0.6}, "inconclusive", "no empty control"),
        ({"real": 0.49 + 0.01 * WOBBLE, "empty": 0.33}, "inconclusive", "chance"),
    ],
)
def test_each_rule(scores, verdict, reason):
    (row,) = verdicts(*gcn(**scores))
    assert row["verdict"] == verdict
    assert reason in row["reason"]


def test_a_graph_with_almost_no_edges_gets_no_verdict():
    (row,) = verdicts(*gcn(real=0.8, empty=0.8), edges=4)
    assert row["verdict"] == "inconclusive"
    assert "almost no edges" in row["reason"]


def test_holm_corrects_over_the_cohorts_rows():
    borderline = gcn(real=0.8 + 0.075 * WOBBLE, empty=0.7)
    (alone,) = verdicts(*borderline)
    beside, _ = verdicts(*borderline, *gcn("other", real=0.7 + 0.1 * WOBBLE, empty=0.7))
    assert (alone["verdict"], beside["verdict"]) == ("helps", "inconclusive")
    assert beside["p_holm"] == pytest.approx(2 * alone["p_holm"])


def test_a_control_that_lost_part_of_its_grid_gives_no_verdict():
    wide = [
        trials("gcn", "ppi", "real", 0.9, settings="wide"),
        trials("gcn", "ppi", "empty", np.nan, settings="wide", status="failed"),
    ]
    (row,) = verdicts(*gcn(real=0.9, empty=0.6), *wide)
    assert row["verdict"] == "inconclusive"
    assert "failed" in row["reason"]


@pytest.mark.parametrize("controls", [["empty"], []])
def test_an_unfinished_graph_gets_no_figures_from_other_splits(controls):
    status = ["ok"] * 2 + [None] * (SPLITS - 2)
    rows = verdicts(
        trials("gcn", "ppi", "real", 0.9, status=status),
        *gcn(**dict.fromkeys(controls, 0.6)),
        trials("mlp", "none", "real", 0.8),
    )
    table = ANSWERS[1].frame(rows, [TASK], controls).assign(cohort="toy")
    study, facts = SimpleNamespace(controls=controls), SimpleNamespace(task=TASK)
    manifest = SimpleNamespace(study=study, cohorts={"toy": facts})
    results = SimpleNamespace(verdicts=table, typed_manifest=manifest)
    (said,) = sentences.verdicts(results, "toy")
    assert said.detail == (
        "Trials failed or are missing, so the graph and its controls cannot be compared."
    )


def test_the_best_graph_free_model_stands_beside_the_verdict():
    rivals = [trials("mlp", "none", "real", 0.85), trials("elastic_net", "none", "real", 0.95)]
    (row,) = verdicts(*gcn(real=0.9, empty=0.6), *rivals)
    assert (row["verdict"], row["baseline"]) == ("helps", "elastic_net")
    assert row["vs_baseline"] == pytest.approx(-0.05)


def test_configurations_are_chosen_on_validation_over_seeds_and_never_on_test():
    def seeds(settings, validation, loss, test):
        columns = {"settings": settings, "validation_log_loss": loss}
        return [
            trials("mlp", "none", "real", t, validation_f1_macro=v, **columns)
            for v, t in zip(validation, test, strict=True)
        ]

    arms = arms_of(
        *seeds("lucky seed", (1.0, 0.4), 0.1, (1.0, 1.0)),
        *seeds("tied, higher loss", (0.8, 0.8), 0.5, (0.9, 0.9)),
        *seeds("tied, lower loss", (0.9, 0.7), 0.4, (0.5, 0.7)),
    )
    assert arms.by_key[ArmKey("mlp", "none", "real")].scores == pytest.approx([0.6] * SPLITS)


@pytest.mark.parametrize(
    ("linear", "mlp", "model"),
    [
        (0.8, 0.82 + 0.05 * WOBBLE, "elastic_net"),
        (0.8, 0.9 + 0.02 * WOBBLE, "mlp"),
        (0.5 + 0.05 * WOBBLE, 0.52 - 0.05 * WOBBLE, None),
    ],
)
def test_the_classical_model_is_recommended_unless_beaten(linear, mlp, model):
    arms = arms_of(
        trials("elastic_net", "none", "real", linear), trials("mlp", "none", "real", mlp)
    )
    assert recommend(arms, FAMILIES, None).get("model") == model
