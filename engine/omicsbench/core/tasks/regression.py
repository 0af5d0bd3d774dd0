"""The task of predicting a measurement."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from omicsbase.errors import InputError
from omicsbench.core.effects import Effects
from omicsbench.core.likelihoods import LINK, Gaussian, Likelihood, State
from omicsbench.core.metrics import METRICS, Metric
from omicsbench.core.regression_metrics import MeanSquaredError, RankConcordance
from omicsbench.core.task import ColumnReader, LabelReader, LabelSource, Read, Task

_LEAST_PATIENTS = 15  # a smaller cohort is refused
_MOST_BINS = 5  # of the outcome, which splits keep in proportion


@dataclass(frozen=True)
class Regression(Task):
    """A label is a number, and so is a prediction."""

    metric: Metric = field(default=METRICS["r2"], compare=False)

    name = "regression"
    loss = "the squared error"
    usual = ("r2", "spearman")
    tie_breaker = MeanSquaredError()
    concordance = RankConcordance()
    behaviour = ("agreement",)
    classes = ()
    times = ()
    prediction_type = np.float64  # an outcome may lie far from zero, and vary little

    @staticmethod
    def read_labels(reader: LabelReader[Read]) -> Read:
        return reader.numbers()

    @classmethod
    def encode(cls, values: Sequence[object], source: LabelSource) -> tuple[Self, np.ndarray]:
        task = cls()
        labels = np.array(values, cls.label_type)
        if len(labels) < _LEAST_PATIENTS or task.lacking(labels):
            raise InputError(
                f"a regression needs {_LEAST_PATIENTS} samples whose outcomes vary, and "
                f"{source.column!r} has {len(set(values)):,} different numbers for {len(values):,}"
            )
        return task, labels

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

    def outcome_parts(self, labels: np.ndarray) -> list[np.ndarray]:
        from scipy.stats import rankdata  # slow to load, and reading results does without it

        return [rankdata(self.targets(labels), axis=0)]

    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(labels), int), labels

    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return measured

    def to_table(self, labels: np.ndarray, predictions: np.ndarray) -> dict[str, np.ndarray]:
        return {"observed": labels, "prediction": predictions[:, 0]}

    def from_table(self, column: ColumnReader) -> tuple[np.ndarray, np.ndarray]:
        return column("observed"), column("prediction")[:, None]

    def likelihood(self, labels: np.ndarray) -> Likelihood:
        return Gaussian(labels)

    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        mean, sd = state[f"{LINK}scale"]
        return mean + sd * scores.astype(np.float64)

    def score_unit(self, state: State) -> float:
        _, sd = state[f"{LINK}scale"]
        return float(sd)

    def effects(self, labels: np.ndarray, z: np.ndarray) -> Effects:
        correlations = z.T @ (labels - labels.mean()) / (len(z) * labels.std())
        direction = np.where(correlations > 0, "rises with the outcome", "falls with the outcome")
        return Effects(direction, correlations, "correlation")
