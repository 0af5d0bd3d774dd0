"""The task of telling each patient's class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from omicsbase.errors import InputError, some
from omicsbench.core.calibration import PlattCalibrator, PlattScaling
from omicsbench.core.effects import Effects, cohens_d
from omicsbench.core.likelihoods import Likelihood, Logistic, State
from omicsbench.core.metrics import METRICS, Auroc, Brier, CalibrationError, LogLoss, Metric
from omicsbench.core.task import Calibrated, ColumnReader, LabelReader, LabelSource, Read, Task

_PLAUSIBLE_CLASSES = 20  # with more, the label may be a measurement


@dataclass(frozen=True)
class Classification(Task):
    """A label is a position in `classes`, and a prediction has each class's probability."""

    classes: tuple[str, ...]
    metric: Metric = field(default=METRICS["auroc"], compare=False)

    name = "classification"
    loss = "class-balanced cross-entropy"
    usual = ("auroc", "f1_macro")
    tie_breaker = LogLoss()
    concordance = Auroc()
    label_type = np.int64
    times = ()
    calibrator = PlattCalibrator()
    behaviour = ("calibration", "confusion", "roc")
    call_metrics = (Brier(), CalibrationError())

    @staticmethod
    def read_labels(reader: LabelReader[Read]) -> Read:
        return reader.classes()

    @classmethod
    def encode(cls, values: Sequence[object], source: LabelSource) -> tuple[Self, np.ndarray]:
        """The classes are in the source's order, or else sorted by name."""
        names = [str(value) for value in values]
        found = set(names)
        if len(found) < 2:
            raise InputError(
                f"the column {source.column!r} needs two or more classes among the measured "
                f"samples, and has {some(found) or 'none'}"
            )
        classes = [name for name in source.class_order if name in found] or sorted(found)
        position = {name: label for label, name in enumerate(classes)}
        labels = np.array([position[name] for name in names], cls.label_type)
        return cls(tuple(classes)), labels

    def state(self) -> dict[str, Any]:
        return super().state() | {"classes": list(self.classes)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(tuple(state["classes"]))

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

    def outcome_parts(self, labels: np.ndarray) -> list[np.ndarray]:
        return [self.targets(labels)]

    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return labels, np.full(len(labels), np.nan)

    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return whole

    def to_table(self, labels: np.ndarray, predictions: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "label": labels,
            "predicted": predictions.argmax(axis=1),
            "probabilities": predictions,
        }

    def from_table(self, column: ColumnReader) -> tuple[np.ndarray, np.ndarray]:
        return column("label"), column("probabilities").reshape(-1, len(self.classes))

    def likelihood(self, labels: np.ndarray) -> Likelihood:
        return Logistic(labels)

    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        return softmax(self.all_logits(scores), axis=1)

    def calibrated(
        self,
        raw: np.ndarray,
        calibration: State,
        prevalence: Mapping[str, float],
        times: Sequence[float],
    ) -> Calibrated:
        if not calibration:
            if prevalence:
                raise InputError(
                    "this kept model is not calibrated; delete it to have it fitted again"
                )
            return self._with_calls(raw, notes=[])
        platt = PlattScaling.from_state(calibration).for_prevalence(self.classes, prevalence)
        shares = zip(self.classes, platt.prevalence, strict=True)
        listed = ", ".join(f"{share:.1%} {name}" for name, share in shares)
        origin = "" if prevalence else ", as in the study; --prevalence states another"
        notes = [
            f"The probabilities are calibrated for {listed}{origin}.",
            "Each call is the likeliest class at those shares. The study's F1 and confusion matrix "
            "are of calls that weight the classes equally.",
        ]
        return self._with_calls(platt.apply(raw), notes)

    def _with_calls(self, probabilities: np.ndarray, notes: list[str]) -> Calibrated:
        likeliest = np.nan_to_num(probabilities).argmax(axis=1)
        calls = np.array(self.classes, object)[likeliest]
        calls[np.isnan(probabilities[:, 0])] = None
        headings = ["predicted", *(f"p_{name}" for name in self.classes)]
        return Calibrated(probabilities, headings, [calls, *probabilities.T], notes)

    def effects(self, labels: np.ndarray, z: np.ndarray) -> Effects:
        """Of the class that differs most from the rest. Of two classes, the higher one is named."""
        by_class = np.array([cohens_d(labels == label, z) for label in range(len(self.classes))])
        distinctness = by_class if len(self.classes) == 2 else np.abs(by_class)
        chosen = distinctness.argmax(axis=0)
        effect = by_class[chosen, np.arange(z.shape[1])]
        sides = np.where(effect < 0, "lower in ", "higher in ").astype(object)
        direction = sides + np.array(self.classes, object)[chosen]
        return Effects(direction, effect, "Cohen's d")

    def margin_weights(self, labels: np.ndarray) -> np.ndarray:
        """The true class's logit minus the mean logit. Classes count equally."""
        targets = self.targets(labels)
        sizes = targets.sum(axis=0)
        return (targets - 1 / self.logits) / (sizes[labels] * np.count_nonzero(sizes))[:, None]
