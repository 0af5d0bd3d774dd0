import pytest

import omicsbench
from omicsbench import InputError
from omicsbench.study.load import load_study
from support import write_study

RATES = {"lr": {"min": 1e-4, "max": 0.1, "log": True}}
MODELS = {
    "gatv2": {"hidden": {"min": 4, "max": 16}, "heads": [2, 4]},
    "mlp": {"dropout": {"min": 0, "max": 0.5}},
    "elastic_net": {"C": {"min": 0.001, "max": 10, "log": True}},
    "svm": {},
}


def drawn(samples, **search):
    study = {"cohorts": "planted", "search": {"samples": samples, **search}, "training": RATES}
    models = load_study(study | {"models": MODELS}).models
    return {name: model.configurations for name, model in models.items()}


def test_every_model_gets_the_budget_unless_its_grid_is_smaller():
    assert [len(set(map(repr, own))) for own in drawn(30).values()] == [30, 30, 30, 4]


def test_a_larger_budget_keeps_the_earlier_samples():
    few, many = drawn(3), drawn(40)
    assert all(many[name][:3] == few[name] for name in MODELS)
    assert drawn(3, seed=1)["mlp"] != few["mlp"]


def test_samples_fill_their_ranges_and_are_valid():
    models = drawn(400)
    assert {one["hidden"] for one in models["gatv2"]} == {4, 6, 8, 10, 12, 14, 16}
    assert all(one["hidden"] % one["heads"] == 0 for one in models["gatv2"])
    rates = [one["lr"] for one in models["mlp"]]
    assert 1e-4 <= min(rates) < max(rates) <= 0.1
    assert sum(rate < 1e-3 for rate in rates) == pytest.approx(400 / 3, abs=30)


def test_raising_the_budget_trains_only_the_new_samples(tmp_path, trained):
    models = {
        "knn": {
            "class": "sklearn.neighbors:KNeighborsClassifier",
            "n_neighbors": {"min": 1, "max": 9},
        }
    }
    for samples in (2, 5):
        study = write_study(tmp_path, models=models, search={"samples": samples})
        assert omicsbench.run(study, tmp_path / "out").complete
    assert len(trained) == 5 * 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"search": None, "training": RATES}, "lr is a range, which needs search"),
        ({"search": None, "models": MODELS}, "hidden is a range, which needs search"),
        ({"models": {"mlp": {"dropout": {"min": 0.5, "max": 0.1}}}}, "with min below max"),
        ({"models": {"mlp": {"dropout": {"min": 0, "max": 2}}}}, "expected less than 1"),
        ({"models": {"mlp": {"dropout": {"min": 0, "max": 0.5, "log": True}}}}, "a min above 0"),
        ({"models": {"mlp": {"hidden": {"min": 4, "max": 8}}}}, "a range needs two numbers"),
    ],
)
def test_a_bad_range_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load_study({"cohorts": "planted", "search": {"samples": 3}, **keys})
