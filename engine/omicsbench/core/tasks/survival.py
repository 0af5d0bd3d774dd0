"""The task of predicting the time to an event, where follow-up may end before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from omicsbase.errors import InputError
from omicsbench.core.calibration import CoxCalibrator
from omicsbench.core.effects import Effects, cox_coefficients
from omicsbench.core.hazards import RiskSets, StepFunction, survival_probabilities
from omicsbench.core.likelihoods import LINK, Cox, Likelihood, State
from omicsbench.core.metrics import METRICS, Metric
from omicsbench.core.penalised import fit_penalised
from omicsbench.core.survival_metrics import CoxLoss, HarrellC, IntegratedBrier, SurvivalMetric
from omicsbench.core.task import (
    Calibrated,
    ColumnReader,
    LabelReader,
    LabelSource,
    Predictor,
    Read,
    Task,
)

_LEAST_EVENTS = 10  # a cohort with fewer is refused
# Past the second, too few patients are still followed for a score to mean much.
_SCORED_QUANTILES = (0.1, 0.8)
_SCORED_TIMES = 8  # evenly spaced between those quantiles of follow-up
# New patients' median time seems to have another unit if it lies beyond either of these.
_SHARE_OF_FIRST_TIME = 0.5
_MULTIPLE_OF_LAST_TIME = 6  # months in place of years are 12 times as many
_LEAST_ESTIMATOR_SLOPE = 1e-3  # which keeps the estimator's own order of the patients


@dataclass(frozen=True)
class Survival(Task):
    """A label is a time, and 1 for an event or 0 if censored.

    A prediction is a risk, as a log hazard ratio, and then the chance of outliving each of `times`.
    """

    times: tuple[float, ...]
    metric: Metric = field(default=METRICS["c_index"], compare=False)

    name = "survival"
    loss = "Cox's partial likelihood, with Efron's handling of ties,"
    usual = ("c_index", "uno_c")
    tie_breaker = CoxLoss()
    concordance = HarrellC()
    has_time = True
    calibrator = CoxCalibrator()
    behaviour = ()
    classes = ()
    rests_on_few = True  # those with an event

    @staticmethod
    def read_labels(reader: LabelReader[Read]) -> Read:
        return reader.times_and_events()

    @classmethod
    def encode(cls, values: Sequence[object], source: LabelSource) -> tuple[Self, np.ndarray]:
        labels = np.array(values, cls.label_type).reshape(-1, 2)
        events = int(labels[:, 1].sum())
        if events < _LEAST_EVENTS:
            raise InputError(
                f"survival needs {_LEAST_EVENTS} events, and the column {source.column!r} has "
                f"{events} among the measured samples"
            )
        if not np.ptp(labels[:, 0]):
            raise InputError(f"every sample has the same time in the column {source.time_column!r}")
        return cls.of(labels), labels

    @classmethod
    def of(cls, labels: np.ndarray) -> Self:
        """Its times say where predictions are scored, and nothing is fitted by them."""
        first, last = np.quantile(labels[:, 0], _SCORED_QUANTILES)
        times = np.linspace(first, last, _SCORED_TIMES)
        return cls(tuple(sorted({float(f"{time:.2g}") for time in times})))

    def state(self) -> dict[str, Any]:
        return super().state() | {"times": list(self.times)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(tuple(state["times"]))

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("risk", *(f"survival_{time:g}" for time in self.times))

    @property
    def metrics(self) -> list[Metric]:
        return [
            type(metric)(self.times) if isinstance(metric, SurvivalMetric) else metric
            for metric in super().metrics
        ]

    def stratify(self, labels: np.ndarray, most_bins: int) -> np.ndarray:
        return 1 - labels[:, 1].astype(int)

    def sizes(self, labels: np.ndarray) -> dict[str, int]:
        events = int(labels[:, 1].sum())
        return {"events": events, "censored": len(labels) - events}

    def lacking(self, labels: np.ndarray) -> str:
        times = labels[:, 0]
        is_event = labels[:, 1] > 0
        first = times[is_event].min(initial=np.inf)
        is_outlived = (times > first) | ((times == first) & ~is_event)
        return "" if is_outlived.any() else "event that another patient outlives"

    def too_few(self, counts: np.ndarray, least: int, unit: str) -> str:
        return f"{least} {unit} with an event, and there are {counts[0]}"

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """The log-rank scores. A gene's correlation with them is about Cox's score test."""
        _, expected = RiskSets(labels).loss_and_expected(np.zeros(len(labels)))
        return labels[:, 1:] - expected[:, None]

    def outcome_parts(self, labels: np.ndarray) -> list[np.ndarray]:
        from scipy.stats import rankdata  # slow to load, and reading results does without it

        return [rankdata(labels[:, :1], axis=0), labels[:, 1:]]

    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return labels[:, 1].astype(int), labels[:, 0]

    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return np.c_[measured, whole]

    def to_table(self, labels: np.ndarray, predictions: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "observed": labels[:, 0],
            "event": labels[:, 1] == 1,
            "prediction": predictions[:, 0],
            "probabilities": predictions[:, 1:],
        }

    def from_table(self, column: ColumnReader) -> tuple[np.ndarray, np.ndarray]:
        labels = np.c_[column("observed"), column("event")]
        survival = column("probabilities").reshape(-1, len(self.times))
        return labels, np.c_[column("prediction"), survival]

    def likelihood(self, labels: np.ndarray) -> Likelihood:
        return Cox(labels)

    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        risks = scores[:, 0] - state[f"{LINK}centre"]
        hazard = StepFunction(*state[f"{LINK}hazard"])
        return np.c_[risks, survival_probabilities(hazard, risks, np.array(self.times))]

    def estimator_labels(self, labels: np.ndarray) -> np.ndarray:
        """As scikit-survival takes them."""
        events_and_times = list(zip(labels[:, 1], labels[:, 0], strict=True))
        return np.array(events_and_times, [("event", bool), ("time", float)])

    def estimator_predictor(
        self, predict: Predictor, values: np.ndarray, labels: np.ndarray
    ) -> Predictor:
        """An estimator's risks have any scale, so a Cox model on them gives the survival."""
        cox = Cox(labels)
        risks = predict(values)
        spread = risks.std() or 1
        fitted = fit_penalised(cox, (risks - risks.mean()) / spread, np.ones(1))
        slope = max(fitted["coef_"].item(), _LEAST_ESTIMATOR_SLOPE) / spread
        link = cox.link(slope * risks)
        return lambda new_values: self.predictions(link, slope * predict(new_values))

    def calibrated(
        self,
        raw: np.ndarray,
        calibration: State,
        prevalence: Mapping[str, float],
        times: Sequence[float],
    ) -> Calibrated:
        """The user's table is at the stated times, and the metrics keep to the study's."""
        last_event = float(calibration[f"{LINK}hazard"][0, -1])
        if not all(0 <= time <= last_event for time in times):
            raise InputError(
                f"times must lie between 0 and the study's last event, at {last_event:g}"
            )
        scores = calibration["slope"] * raw[:, :1]
        stated = self.at(times) if times else self
        return Calibrated(
            predictions=self.predictions(calibration, scores),
            headings=stated.outputs,
            columns=list(stated.predictions(calibration, scores).T),
            notes=["A risk is the log hazard ratio against the study's average patient."],
        )

    def at(self, times: Sequence[float]) -> Self:
        middle = self.times[len(self.times) // 2]
        return replace(self, times=tuple(dict.fromkeys(times or [middle])))

    def doubts(self, labels: np.ndarray) -> list[str]:
        shortest = _SHARE_OF_FIRST_TIME * self.times[0]
        longest = _MULTIPLE_OF_LAST_TIME * self.times[-1]
        if shortest < np.median(labels[:, 0]) < longest:
            return []
        return [
            "These times seem to have another unit, and only the C-index ignores that; "
            "--time-factor converts them."
        ]

    def unscorable(self, labels: np.ndarray) -> dict[str, str]:
        if self.metric_named(IntegratedBrier.name).can_score(labels):
            return {}
        sentence = (
            f"There is no Brier score, because the study's reaches to the time {self.times[-1]:g}, "
            "and no patient here was followed for that long."
        )
        return {IntegratedBrier.name: sentence}

    def effects(self, labels: np.ndarray, z: np.ndarray) -> Effects:
        ratios = np.exp(cox_coefficients(labels, z))
        direction = np.where(ratios > 1, "higher with more risk", "higher with less risk")
        return Effects(direction, ratios, "hazard ratio per SD")
