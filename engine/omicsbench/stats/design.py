"""The one test, for every design and metric: the patient, or the group, is the unit.

A score is a vector: its value, each split's weighted departure from it, and each unit's influence
on it in each repeat. Any linear combination of scores, such as a difference or a slope, is then a
score too.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import inf, nan, sqrt

import numpy as np
import pandas as pd

from omicsbench.core.estimate import Estimate, least_error
from omicsbench.core.metrics import Metric, Pooled, classes_of
from omicsbench.stats.held_out import HeldOut

PredictionsBySplit = Mapping[int, Sequence[np.ndarray]]  # each seed's, for the test patients

# In cross-validation each patient also trains the models that judge the others, and arms with
# genes of their own may be lucky in those. The variance is multiplied by these.
SHARED_GENES, OWN_GENES = 2, 3
_LEAST_PATIENTS_OF_ONE_SPLIT, _LEAST_OF_A_KIND = 20, 3
_MOST_LEVERAGE = 0.5
_SMALL_PART_UNDER = 15  # patients or groups


class Design:
    """A cohort's test patients in `splits`. With `by_size`, a split weighs as many as it tests."""

    def __init__(
        self, metric: Metric, held_out: HeldOut, splits: Sequence[int], *, by_size: bool = False
    ) -> None:
        self.metric, self.held_out, self.splits = metric, held_out, [*splits]
        self.is_single, self.by_size = len(splits) == 1 and not by_size, by_size
        parts = {split: held_out.parts[split] for split in splits if split in held_out.parts}
        classes, kinds = defaultdict(set), defaultdict(set)
        for part in parts.values():
            own_kinds = np.where(metric.can_score(part.labels), metric.counted(part.labels), -1)
            about = part.groups, classes_of(part.labels), own_kinds
            for group, label, kind in np.transpose(about).tolist():
                classes[group].add(label)
                kinds[group].add(kind)
        units = sorted(classes)
        self.patients = len(units)
        # Units are drawn within these: all that have the same classes.
        self._strata = pd.factorize(pd.Series([frozenset(classes[one]) for one in units]))[0]
        counted = [kind for own in kinds.values() for kind in own if kind >= 0]
        counts = np.bincount(counted, minlength=1)  # each class's units, or the events
        self.rarest = int(counts.min())
        # Of a mean over classes, a unit sways its own terms, and at most as much of the others.
        most_kinds = max((len(own - {-1}) for own in kinds.values()), default=1)
        self._most_swayed = min(2 * max(most_kinds, 1) / len(counts), 1)

        self._has_small_parts = any(len(set(p.groups)) < _SMALL_PART_UNDER for p in parts.values())
        times_tested, self._places = np.zeros(len(units), int), {}
        for split, part in parts.items():
            own = np.searchsorted(units, part.groups)
            self._places[split] = times_tested[own] * len(units) + own
            times_tested[own] += 1
        self.repeats = int(times_tested.max(initial=1))
        self._split_of_place = np.zeros(self.repeats * len(units), int)
        for number, places in enumerate(self._places.values()):
            self._split_of_place[places] = number

    @property
    def untestable(self) -> str | None:
        """Why no difference can be tested, if so."""
        least = _LEAST_PATIENTS_OF_ONE_SPLIT if self.is_single else 2 * _LEAST_OF_A_KIND
        if self.patients < least or self.rarest < _LEAST_OF_A_KIND:
            rarest = f"{_LEAST_OF_A_KIND} {self.metric.counted_as}"
            return f"a test needs {least} test patients and {rarest}"
        return None

    @property
    def least_error(self) -> float:
        return least_error(self.rarest) * self._most_swayed

    @property
    def is_repeatable(self) -> bool:
        return not (self.is_single or self.by_size)

    @property
    def patients_of_cohort(self) -> int:
        """With those that only trained."""
        return max(self.held_out.patients, self.patients)

    def predictions(self, trials: pd.DataFrame) -> PredictionsBySplit:
        by_split = defaultdict(list)
        for split, trial in zip(trials["split"].tolist(), trials["trial_id"].tolist(), strict=True):
            by_split[split].append(self.held_out.predictions[trial])
        return by_split

    def scores(self, trials: pd.DataFrame, metric: Metric | None = None) -> np.ndarray:
        """The test score, averaged over each split's `trials` and then over the splits."""
        return self.scores_of(self.predictions(trials), metric)

    def scores_of(
        self, predictions: PredictionsBySplit, metric: Metric | None = None
    ) -> np.ndarray:
        metric, parts = metric or self.metric, self.held_out.parts
        usable = {s: own for s, own in predictions.items() if metric.can_score(parts[s].labels)}
        if not usable:
            return np.full(1 + len(self._places) + self.repeats * self.patients, nan)
        pooled, places = self.pooled(usable)
        by_trial, influence = metric.with_influence(pooled)
        if not self.is_single:
            # As in the jackknife. A fold's score leans to its own patients, which hides their pull.
            influence = influence / (1 - np.minimum(metric.leverage(pooled), _MOST_LEVERAGE))
        value = pooled.weights @ by_trial
        departures = pooled.shares * (by_trial - value)[pooled.trial]
        return self.as_score(value, departures, influence, places)

    def pooled(self, predictions: PredictionsBySplit) -> tuple[Pooled, np.ndarray]:
        """All the predictions in one, and where each one's influence goes in a score."""
        trials = [(split, one) for split, own in predictions.items() for one in own]
        sizes = np.array([len(one) for _, one in trials])
        weights = 1 / np.array([len(predictions[split]) for split, _ in trials])
        weights *= sizes if self.by_size else 1
        labels = np.concatenate([self.held_out.parts[split].labels for split, _ in trials])
        values = np.concatenate([one for _, one in trials]).astype(np.float64)
        trial = np.arange(len(sizes)).repeat(sizes)
        pooled = Pooled(labels, values, trial, weights / weights.sum(), self._has_small_parts)
        return pooled, np.concatenate([self._places[split] for split, _ in trials])

    def as_score(
        self, value: float, departures: np.ndarray, influence: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """From each prediction's part in its split's departure, and in its unit's influence."""
        by_split = np.bincount(self._split_of_place[places], departures, len(self._places))
        return np.r_[value, by_split, np.bincount(places, influence, self.repeats * self.patients)]

    def _by_repeat(self, scores: np.ndarray) -> np.ndarray:
        return scores[1 + len(self._places) :].reshape(self.repeats, -1)

    def influence(self, scores: np.ndarray) -> np.ndarray:
        """Each unit's, over all repeats."""
        return self._by_repeat(scores).sum(axis=0)

    def estimate(
        self, scores: np.ndarray, *, inflation: float = SHARED_GENES, unit: float = 1
    ) -> Estimate:
        """`unit` is what a change of 1 in a score makes of this combination."""
        value = round(float(scores[0]), 12)
        if np.isnan(value) or self.untestable:
            return Estimate(value, nan if np.isnan(value) else inf, 1)
        variances, degrees = self._between_patients(scores)
        variances *= 1 if self.is_single else inflation
        variances = np.r_[variances, self._between_fits(scores)]
        degrees = np.r_[degrees, max(len(self._places) - 1, 1)]
        if variances.sum() <= (least := unit * self.least_error) ** 2:
            return Estimate(value, least, self.rarest - 1)
        df = variances.sum() ** 2 / (variances**2 / degrees).sum()  # Satterthwaite's
        return Estimate(value, sqrt(variances.sum()), float(df))

    def _between_patients(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variance that comes from each stratum, and its degrees of freedom."""
        sizes = np.bincount(self._strata)
        degrees = np.maximum(sizes - 1, 1)
        return np.bincount(self._strata, self.influence(scores) ** 2) * sizes / degrees, degrees

    def _between_fits(self, scores: np.ndarray) -> float:
        """The variance between splits beyond what their test patients explain.

        A lucky fit moves all of a split's patients together, and more patients do not undo that.
        """
        if not self.is_repeatable or (splits := len(self._places)) < 2:
            return 0.0
        between_splits = (scores[1 : 1 + splits] ** 2).sum() * splits / (splits - 1)
        return max(between_splits - (self._by_repeat(scores) ** 2).sum(), 0)

    def share_left_by_repeats(self, scores: np.ndarray) -> float:
        """Of the standard error, the part that endless repeats would leave. NaN after only one."""
        by_repeat, total = self._by_repeat(scores), (self.influence(scores) ** 2).sum()
        if self.repeats < 2 or not total > 0:
            return nan if self.repeats < 2 else 1.0
        lasting = max(total - self.repeats * by_repeat.var(axis=0, ddof=1).sum(), 0)
        return sqrt(lasting / (total + self._between_fits(scores) / SHARED_GENES))

    def score_columns(self, scores: np.ndarray, metric: Metric | None = None) -> dict[str, float]:
        metric = metric or self.metric
        estimate = self.estimate(scores, unit=scores[0] if metric.has_unit else 1)
        return estimate.interval.columns(metric.name, *metric.bounds)
