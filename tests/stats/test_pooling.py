import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from omicsbench.core.estimate import Estimate
from omicsbench.core.overlap import share_patients
from omicsbench.stats.pooling import pool, standings
from support import TESTS, cohort_from, make_tables

METAFOR = json.loads((TESTS / "oracles/pooling.json").read_text())


@pytest.mark.parametrize("case", METAFOR)
def test_pooling_equals_metafor_unless_that_is_narrower_than_a_fixed_effect(case):
    mean, spread = pool([*map(Estimate, case["values"], case["errors"])])
    assert (mean.value, spread.tau, spread.i2) == pytest.approx(
        (case["mean"], case["tau"], case["i2"]), abs=1e-5
    )
    if np.ptp(case["interval"]) < case["fixed_width"]:
        assert np.ptp(mean.interval) == pytest.approx(case["fixed_width"])
    else:
        ours = (*mean.interval[1:], mean.p, spread.prediction_low, spread.prediction_high)
        assert ours == pytest.approx((*case["interval"], case["p"], *case["prediction"]), abs=1e-5)


def test_the_heterogeneity_always_solves_paule_and_mandels_equation():
    rng = np.random.default_rng(0)
    for cohorts in rng.integers(2, 60, 300):
        values, errors = rng.normal(0, 0.1, cohorts), rng.uniform(0.001, 0.05, cohorts)
        mean, spread = pool([*map(Estimate, values, errors)])
        q = ((values - mean.value) ** 2 / (errors**2 + spread.tau**2)).sum()
        assert q == pytest.approx(cohorts - 1, abs=1e-4) or q < cohorts - 1


def test_cohorts_that_agree_exactly_still_leave_doubt():
    mean, spread = pool([Estimate(0.01, 0.02)] * 4)
    assert mean.interval == pytest.approx((0.01, 0.01 - 0.0196, 0.01 + 0.0196), abs=1e-5)
    assert spread.tau == 0


def test_a_pooled_bound_is_as_cautious_as_those_of_its_cohorts():
    plain, cautious = (pool([Estimate(0, 0.01, 99, caution)] * 4)[0] for caution in (1, 1.5))
    assert cautious.upper_bound == pytest.approx(1.5 * plain.upper_bound)
    assert cautious.interval == plain.interval


def test_models_are_ranked_in_the_cohorts_that_count():
    scores = {"a": [0.9, 0.8, 0.7, 1], "b": [0.6, 0.6, 0.7, np.nan], "copy": [0.1, 0.2, 0.3, 1]}
    board = pd.DataFrame(scores, pd.Index([*"wxyz"], name="model")).reset_index()
    board = board.melt("model", var_name="cohort", value_name="score")
    table = standings(board.assign(graph="none", control="real", splits=5), ["a", "b"])
    ranks = table.groupby("model")["mean_rank"].first()
    assert ranks.tolist() == pytest.approx([1.75, 2.25, 2, np.nan], nan_ok=True)


def test_a_model_that_lacks_splits_gets_no_rank():
    board = pd.DataFrame({"model": [*"xyz"], "score": [0.9, 0.8, 0.7], "splits": [1, 5, 5]})
    table = standings(board.assign(cohort="a", graph="none", control="real"), ["a"])
    assert table["mean_rank"].tolist() == pytest.approx([np.nan, 1, 2], nan_ok=True)


@pytest.mark.parametrize(
    ("names", "seed", "genes", "shared"),
    [
        ("s{}", 0, "g", True),
        ("s{}", 1, "g", False),  # the same numbering, of other patients
        ("s{}", 1, "protein", False),
        ("TCGA-A{}-7", 1, "protein", True),
    ],
)
def test_cohorts_share_patients_if_ids_and_values_say_so(names, seed, genes, shared):
    def cohort(seed, prefix):
        data, samples = make_tables(seed=seed)
        ids = tuple(map(names.format, range(len(data))))
        return cohort_from(ids, prefix + data.columns, data.to_numpy(), samples["status"].tolist())

    assert share_patients(cohort(0, "g"), cohort(seed, genes)) == shared


def test_cohorts_share_patients_if_any_of_their_layers_agree():
    (data, samples), (other, _) = make_tables(), make_tables(seed=1)
    rna, cnv = (
        cohort_from(tuple(data.index), data.columns, one.to_numpy(), samples["status"].tolist())
        for one in (data, other)
    )
    assert share_patients(replace(rna, layers={"rna": rna.layer, "cnv": cnv.layer}), cnv)
