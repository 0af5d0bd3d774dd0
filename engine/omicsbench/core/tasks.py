"""The three tasks: classification, regression and survival."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from omicsbase.errors import InputError, some
from omicsbench.core.hazards import RiskSets, StepFunction, survival_probabilities
from omicsbench.core.likelihoods import LINK, Cox, Gaussian, Likelihood, Logistic, State
from omicsbench.core.metrics import METRICS, Auroc, Brier, CalibrationError, LogLoss, Metric
from omicsbench.core.regression_metrics import MeanSquaredError, RankConcordance
from omicsbench.core.survival_metrics import CoxLoss, HarrellC, SurvivalMetric
from omicsbench.core.task import Task

_PLAUSIBLE_CLASSES = 20
_MOST_BINS = 5
# Past the second, too few patients are still followed for a score to mean much.
_SCORED_QUANTILES, _SCORED_TIMES = (0.1, 0.8), 8


@dataclass(frozen=True)
class Classification(Task):
    """A label is a position in `classes`, and a prediction has each class's probability."""

    classes: tuple[str, ...]
    metric: Metric = field(default=METRICS["auroc"], compare=False)

    name, loss = "classification", "class-balanced cross-entropy"
    usual, tie_breaker, concordance = ("auroc", "f1_macro"), LogLoss(), Auroc()
    behaviour = ("calibration", "confusion", "roc")
    call_metrics = (Brier(), CalibrationError())

    @classmethod
    def encode(
        cls, column: str, names: Sequence[str], order: Sequence[str] = ()
    ) -> tuple[Self, np.ndarray]:
        """The task and the labels of patients with these classes, by name or else in `order`."""
        if len(found := set(names)) < 2:
            raise InputError(
                f"the column {column!r} needs two or more classes among the measured samples, "
                f"and has {some(found) or 'none'}"
            )
        classes = [name for name in order if name in found] or sorted(found)
        position = {name: label for label, name in enumerate(classes)}
        return cls(tuple(classes)), np.array([position[name] for name in names], np.int64)

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.classes

    @property
    def logits(self) -> int:
        return len(self.classes)

    def stratify(self, labels: np.ndarray, most_bins: int) -> np.ndarray:
        return labels

    def sizes(self, labels: np.ndarray) -> dict[str, int]:
        sizes = np.bincount(labels, minlength=len(self.classes))
        return dict(zip(self.classes, sizes.tolist(), strict=True))

    def lacking(self, labels: np.ndarray) -> str:
        absent = [name for name, size in self.sizes(labels).items() if not size]
        return f"patient of {some(absent)}" if absent else ""

    def too_few(self, counts: np.ndarray, least: int, unit: str) -> str:
        small = [name for name, count in zip(self.classes, counts, strict=True) if count < least]
        advice = "use classes to drop or merge small ones"
        if len(self.classes) > _PLAUSIBLE_CLASSES:
            advice = "is the label a measurement rather than a class?"
        return f"{least} {unit} per class, and there are fewer in {some(small)}; {advice}"

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[labels]

    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return labels, np.full(len(labels), np.nan)

    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return whole

    def likelihood(self, labels: np.ndarray) -> Likelihood:
        return Logistic(labels)

    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        return softmax(self.all_logits(scores), axis=1)

    def state(self) -> dict[str, Any]:
        return super().state() | {"classes": [*self.classes]}


@dataclass(frozen=True)
class Regression(Task):
    """A label is a number, and so is a prediction."""

    metric: Metric = field(default=METRICS["r2"], compare=False)

    name, loss = "regression", "the squared error"
    usual, tie_breaker, concordance = ("r2", "spearman"), MeanSquaredError(), RankConcordance()
    behaviour = ("agreement",)
    classes = ()
    prediction_type = np.float64  # an outcome may lie far from zero, and vary little

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("predicted",)

    def stratify(self, labels: np.ndarray, most_bins: int) -> np.ndarray:
        """Equal bins of the outcome. They steady each test part's variance, and so its R²."""
        bins = min(most_bins, _MOST_BINS)
        return np.argsort(np.argsort(labels, kind="stable")) * bins // len(labels)

    def sizes(self, labels: np.ndarray) -> dict[str, int]:
        return {}

    def lacking(self, labels: np.ndarray) -> str:
        return "" if len(set(labels.tolist())) > 1 else "two patients whose outcomes differ"

    def too_few(self, counts: np.ndarray, least: int, unit: str) -> str:
        return f"{least} {unit}, and there are {counts[0]}"

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None]

    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(labels), int), labels

    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return measured

    def likelihood(self, labels: np.ndarray) -> Likelihood:
        return Gaussian(labels)

    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        mean, sd = state[f"{LINK}scale"]
        return mean + sd * scores.astype(np.float64)


@dataclass(frozen=True)
class Survival(Task):
    """A label is a time, and 1 for an event or 0 if censored.

    A prediction is a risk, as a log hazard ratio, and then the chance of outliving each of `times`.
    """

    times: tuple[float, ...]
    metric: Metric = field(default=METRICS["c_index"], compare=False)

    name, loss = "survival", "Cox's partial likelihood, with Efron's handling of ties,"
    usual, tie_breaker, concordance = ("c_index", "uno_c"), CoxLoss(), HarrellC()
    behaviour = ("risk_groups",)
    classes = ()
    rests_on_few = True  # those with an event

    @classmethod
    def of(cls, labels: np.ndarray) -> Self:
        """Its times say where predictions are scored, and nothing is fitted by them."""
        first, last = np.quantile(labels[:, 0], _SCORED_QUANTILES)
        times = np.linspace(first, last, _SCORED_TIMES)
        return cls(tuple(sorted({float(f"{time:.2g}") for time in times})))

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("risk", *(f"survival_{time:g}" for time in self.times))

    @property
    def metrics(self) -> list[Metric]:
        return [
            type(one)(self.times) if isinstance(one, SurvivalMetric) else one
            for one in super().metrics
        ]

    def stratify(self, labels: np.ndarray, most_bins: int) -> np.ndarray:
        return 1 - labels[:, 1].astype(int)

    def sizes(self, labels: np.ndarray) -> dict[str, int]:
        events = int(labels[:, 1].sum())
        return {"events": events, "censored": len(labels) - events}

    def lacking(self, labels: np.ndarray) -> str:
        times, is_event = labels[:, 0], labels[:, 1] > 0
        first = times[is_event].min(initial=np.inf)
        is_outlived = (times > first) | ((times == first) & ~is_event)
        return "" if is_outlived.any() else "event that another patient outlives"

    def too_few(self, counts: np.ndarray, least: int, unit: str) -> str:
        return f"{least} {unit} with an event, and there are {counts[0]}"

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """The log-rank scores. A gene's correlation with them is about Cox's score test."""
        return labels[:, 1:] - RiskSets(labels).loss_and_expected(np.zeros(len(labels)))[1][:, None]

    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return labels[:, 1].astype(int), labels[:, 0]

    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return np.c_[measured, whole]

    def likelihood(self, labels: np.ndarray) -> Likelihood:
        return Cox(labels)

    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        risks = scores[:, 0] - state[f"{LINK}centre"]
        hazard = StepFunction(*state[f"{LINK}hazard"])
        return np.c_[risks, survival_probabilities(hazard, risks, np.array(self.times))]

    def state(self) -> dict[str, Any]:
        return super().state() | {"times": [*self.times]}


TASKS = (Classification.name, Regression.name, Survival.name)


def stored_task(state: Mapping[str, Any]) -> Task:
    if state["task"] == Classification.name:
        return Classification(tuple(state["classes"]))
    return Survival(tuple(state["times"])) if state["task"] == Survival.name else Regression()
