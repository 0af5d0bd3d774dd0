import numpy as np
import pytest
import torch
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import LinearSVC

from model_support import GENES, RING, fit_model, patients, training_data
from omicsbench.core.metrics import LogLoss
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled
from omicsbench.models.model import TrialSize
from omicsbench.models.training.loop import Schedule, train
from omicsgraph import Graph


def test_the_unit_of_edge_weights_changes_nothing():
    def predictions(unit):
        graph = Graph(RING.node, RING.edge_index, np.arange(1, GENES, dtype=np.float32) * unit)
        fitted = fit_model("gcn", patients(30, 0), patients(9, 1), graph, max_epochs=2)
        return fitted.predict(patients(9, 2).values)

    np.testing.assert_array_equal(predictions(1), predictions(1000))


@pytest.mark.parametrize(("min_epochs", "patience"), [(1, 5), (40, 5)])
def test_patience_stops_training_and_the_best_epoch_is_restored(min_epochs, patience):
    validation = patients(15, 1, effect=0.5)
    fitted = fit_model(
        "mlp", patients(30, 0, effect=0.5), validation, min_epochs=min_epochs, patience=patience
    )
    scores = [(round(e["validation_auroc"], 9), -e["validation_log_loss"]) for e in fitted.curve]
    first_at_top = 1 + int(np.argmax([auroc for auroc, _ in scores]))
    assert len(scores) == max(min_epochs, first_at_top + patience)
    assert fitted.best_epoch == 1 + scores.index(max(scores))
    assert LogLoss().score(validation.labels, fitted.predict(validation.values)) == -max(scores)[1]


def test_resgcn_is_expected_to_take_the_further_steps_of_a_large_cohort():
    fitted = fit_model("resgcn", patients(160, 0), None, steps=2)
    assert fitted.state["norm.num_batches_tracked"] == 20
    model = MODELS["resgcn"]
    (settings,) = model.grid(steps=2).configurations()
    few, many = (model.seconds(TrialSize(count, GENES, 11), settings) for count in (8, 160))
    assert many == pytest.approx(10 * few)


class Prior(torch.nn.Module):
    """Ignores the genes, so it can only learn the class shares."""

    def __init__(self, start=(0.0, 0.0), finite_calls=np.inf):
        super().__init__()
        self.logits, self.calls_left = torch.nn.Parameter(torch.tensor(start)), finite_calls

    def forward(self, x, graph):
        self.calls_left -= 1
        return self.logits.expand(len(x), 2) * (1 if self.calls_left >= 0 else np.nan)


LOPSIDED = Labelled(np.zeros((40, 1), np.float32), (np.arange(40) < 4).astype(np.int64))


def test_classes_are_weighted_to_balance():
    fitted = train(Prior, training_data(LOPSIDED, LOPSIDED), Schedule(0.05, 60, 60, 60, 40))
    # Unweighted, the loss would fall to the entropy of 1 in 10, which is 0.33.
    assert fitted.curve[-1]["training_loss"] == pytest.approx(np.log(2), abs=1e-3)


def test_the_learning_rate_halves_every_fifty_epochs():
    schedule = Schedule(0.01, 110, 110, 110, 40)
    fitted = train(lambda: Prior((12.0, 0.0)), training_data(LOPSIDED, LOPSIDED), schedule)
    # So far from the optimum the gradient is constant, and each step lowers the loss by the rate.
    steps = -np.diff([epoch["training_loss"] for epoch in fitted.curve])
    np.testing.assert_allclose(steps[[49, 50, 99, 100]], [0.01, 0.005, 0.005, 0.0025], rtol=0.01)


def test_divergence_is_flagged_or_fails():
    schedule = Schedule(0.01, 9, 9, 9, 40)
    fitted = train(lambda: Prior(finite_calls=4), training_data(LOPSIDED, LOPSIDED), schedule)
    assert (fitted.flags, len(fitted.curve)) == (("diverged",), 2)
    with pytest.raises(FloatingPointError, match="diverged"):
        train(lambda: Prior(finite_calls=0), training_data(LOPSIDED, LOPSIDED), schedule)


@pytest.mark.parametrize("l1_ratio", [0, 0.5])
def test_elastic_net_meets_the_optimality_conditions(l1_ratio):
    values, _ = patients(60, 0, effect=1)
    labels, strength = (np.arange(60) % 3 == 0).astype(np.int64), 0.1
    fitted = fit_model("elastic_net", Labelled(values, labels), None, C=strength, l1_ratio=l1_ratio)
    w = fitted.state["coef_"][0]
    residual = (fitted.predict(values)[:, 1] - labels) * (30 / np.bincount(labels))[labels]
    gradient = strength * values.T @ residual + (1 - l1_ratio) * w
    np.testing.assert_allclose(gradient[w != 0], -l1_ratio * np.sign(w[w != 0]), atol=2e-3)
    assert (np.abs(gradient[w == 0]) <= l1_ratio).all()
    assert (w == 0).any() == (l1_ratio > 0)
    assert residual.mean() == pytest.approx(0, abs=1e-3)


def test_svm_equals_scikit_learns_calibrated_balanced_machine():
    values, labels = patients(60, 0, effect=1)
    labels = (labels == 0).astype(np.int64)
    fitted = fit_model("svm", Labelled(values, labels), None, C=0.1, balanced_calibration=False)
    peer = CalibratedClassifierCV(LinearSVC(C=0.1, class_weight="balanced")).fit(values, labels)
    np.testing.assert_allclose(fitted.predict(values), peer.predict_proba(values), atol=1e-3)
    balanced = fit_model("svm", Labelled(values, labels), None, C=0.1, balanced_calibration=True)
    assert balanced.predict(values)[:, 1].mean() > fitted.predict(values)[:, 1].mean()


def test_replicates_do_not_make_the_svm_sure_of_noise():
    rng, groups = np.random.default_rng(0), np.arange(180) % 60
    x = rng.normal(size=(60, 150))[groups] + 0.3 * rng.normal(size=(180, 150))

    def certainty(groups):
        data = training_data(Labelled(x, np.arange(180) % 2), groups=groups)
        fitted = MODELS["svm"].fit_one(data, {"C": 0.1, "balanced_calibration": True})
        return np.abs(fitted.predict(rng.normal(size=(500, 150))) - 0.5).mean()

    assert certainty(groups) < 0.1 < 0.25 < certainty(None)


@pytest.mark.parametrize("groups", [[0, 0, 0, 0, 1, 1, 2, 2], [0, 1, 2, 3] * 2, [0, 0, 1, 2] * 2])
def test_the_svm_is_fitted_on_few_or_mixed_groups(groups):
    labels = np.arange(8) // 4
    data = training_data(Labelled(patients(8, 0).values, labels), groups=np.array(groups))
    fitted = MODELS["svm"].fit_one(data, {"C": 0.1, "balanced_calibration": True})
    assert np.isfinite(fitted.predict(data.training.values)).all()
