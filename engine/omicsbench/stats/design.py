"""The one test, for every design and metric: the patient, or the group, is the unit.

A score is a vector: its value, each split's weighted departure from it, and each unit's influence
on it in each repeat. Any linear combination of scores, such as a difference or a slope, is then a
score too.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf, nan, sqrt

import numpy as np
import pandas as pd

from omicsbench.core.estimate import Estimate, least_error
from omicsbench.core.metrics import Metric, Pooled, classes_of
from omicsbench.results.answers import Minimum
from omicsbench.stats.held_out import HeldOut, HeldOutPart

PredictionsBySplit = Mapping[int, Sequence[np.ndarray]]  # each seed's, for the test patients

# In cross-validation each patient also trains the models that judge the others, so the variance is
# multiplied by this.
SHARED_GENES: float = 2
# And by this between arms that select their genes differently, since one may be lucky in those.
OWN_GENES: float = 3
# Equal scores from different predictions may differ in the last bits.
DIGITS = 12

# The variance within a class cannot be told from fewer of its patients.
_LEAST_OF_A_KIND = 3
# One split has only its own test patients to show how they vary.
_LEAST_PATIENTS_OF_ONE_SPLIT = 20
# So that the jackknife's enlargement at most doubles a patient's influence.
_MOST_LEVERAGE = 0.5
# The outcomes of fewer patients or groups may happen to hardly vary, which R² divides by.
_SMALL_PART_UNDER = 15

_UNCOUNTED = -1  # the kind of a patient whom a score does not rest on, such as a censored one


class Design:
    """A cohort's test patients in `splits`. With `by_size`, a split weighs as many as it tests."""

    def __init__(
        self, metric: Metric, held_out: HeldOut, splits: Sequence[int], *, by_size: bool = False
    ) -> None:
        self.metric = metric
        self.held_out = held_out
        self.splits = [*splits]
        self.by_size = by_size
        self.is_single = len(splits) == 1 and not by_size
        parts = {split: held_out.parts[split] for split in splits if split in held_out.parts}
        self._has_small_parts = any(
            len(set(part.groups)) < _SMALL_PART_UNDER for part in parts.values()
        )
        units = self._describe_units(parts)
        self._place_units(parts, units)

    def _describe_units(self, parts: Mapping[int, HeldOutPart]) -> list[int]:
        """Counts the tested groups by their kinds, and returns their numbers in order."""
        classes = defaultdict(set)
        kinds = defaultdict(set)
        for part in parts.values():
            can_score = self.metric.can_score(part.labels)
            part_kinds = np.where(can_score, self.metric.counted(part.labels), _UNCOUNTED)
            by_sample = np.transpose([part.groups, classes_of(part.labels), part_kinds])
            for group, label, kind in by_sample.tolist():
                classes[group].add(label)
                if kind != _UNCOUNTED:
                    kinds[group].add(kind)
        units = sorted(classes)
        self.patients = len(units)
        # Units are drawn within these: all that have the same classes.
        self._strata, _ = pd.factorize(pd.Series([frozenset(classes[unit]) for unit in units]))

        counted = [kind for of_unit in kinds.values() for kind in of_unit]
        counts = np.bincount(counted, minlength=1)  # each class's units, or the events
        self.rarest = int(counts.min())
        # Of a mean over classes, a unit sways its own terms, and at most as much of the others.
        most_kinds = max(map(len, kinds.values()), default=1)
        self._most_swayed = min(2 * most_kinds / len(counts), 1)
        return units

    def _place_units(self, parts: Mapping[int, HeldOutPart], units: list[int]) -> None:
        """Gives each test sample its place among a score's influences: by repeat, then by unit."""
        times_tested = np.zeros(len(units), int)
        self._places = {}
        for split, part in parts.items():
            tested = np.searchsorted(units, part.groups)
            self._places[split] = times_tested[tested] * len(units) + tested
            times_tested[tested] += 1
        self.repeats = int(times_tested.max(initial=1))
        self._split_of_place = np.zeros(self.repeats * len(units), int)
        for number, places in enumerate(self._places.values()):
            self._split_of_place[places] = number

    @cached_property
    def tested(self) -> HeldOutPart:
        """Each tested sample once, in the order in which they were first tested."""
        parts = [self.held_out.parts[split] for split in self._places]
        samples = np.concatenate([part.samples for part in parts])
        first = ~pd.Index(samples).duplicated()
        labels = np.concatenate([part.labels for part in parts])
        groups = np.concatenate([part.groups for part in parts])
        return HeldOutPart(labels[first], groups[first], samples[first].tolist())

    def by_sample(self, by_split: Mapping[int, np.ndarray]) -> np.ndarray:
        """For each of `tested`, the mean of its rows in the splits."""
        samples = np.concatenate([self.held_out.parts[split].samples for split in by_split])
        means = pd.DataFrame(np.concatenate([*by_split.values()])).groupby(samples).mean()
        return means.loc[self.tested.samples].to_numpy()

    @property
    def minimum(self) -> Minimum:
        patients = _LEAST_PATIENTS_OF_ONE_SPLIT if self.is_single else 2 * _LEAST_OF_A_KIND
        return Minimum(patients, _LEAST_OF_A_KIND)

    @property
    def untestable(self) -> bool:
        """Whether the patients are too few to test any difference."""
        return self.patients < self.minimum.patients or self.rarest < self.minimum.of_each_kind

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
        metric = metric or self.metric
        usable = {
            split: by_seed
            for split, by_seed in predictions.items()
            if metric.can_score(self.held_out.parts[split].labels)
        }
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
        splits = [split for split, by_seed in predictions.items() for _ in by_seed]
        by_trial = [values for by_seed in predictions.values() for values in by_seed]
        sizes = np.array([len(values) for values in by_trial])
        weights = 1 / np.array([len(predictions[split]) for split in splits])
        if self.by_size:
            weights *= sizes
        labels = np.concatenate([self.held_out.parts[split].labels for split in splits])
        values = np.concatenate(by_trial).astype(np.float64)
        trial = np.arange(len(sizes)).repeat(sizes)
        pooled = Pooled(labels, values, trial, weights / weights.sum(), self._has_small_parts)
        return pooled, np.concatenate([self._places[split] for split in splits])

    def as_score(
        self, value: float, departures: np.ndarray, influence: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """From each prediction's part in its split's departure, and in its unit's influence."""
        by_split = np.bincount(self._split_of_place[places], departures, len(self._places))
        by_place = np.bincount(places, influence, self.repeats * self.patients)
        return np.r_[value, by_split, by_place]

    def _by_repeat(self, scores: np.ndarray) -> np.ndarray:
        return scores[1 + len(self._places) :].reshape(self.repeats, -1)

    def influence(self, scores: np.ndarray) -> np.ndarray:
        """Each unit's, over all repeats."""
        return self._by_repeat(scores).sum(axis=0)

    def estimate(
        self, scores: np.ndarray, *, inflation: float = SHARED_GENES, unit: float = 1
    ) -> Estimate:
        """`unit` is what a change of 1 in a score makes of this combination."""
        value = round(float(scores[0]), DIGITS)
        if np.isnan(value):
            return Estimate(value, nan, 1)
        if self.untestable:
            return Estimate(value, inf, 1)
        variances, degrees = self._between_patients(scores)
        if not self.is_single:
            variances *= inflation
        variances = np.r_[variances, self._between_fits(scores)]
        degrees = np.r_[degrees, max(len(self._places) - 1, 1)]
        floor = unit * self.least_error
        if variances.sum() <= floor**2:
            return Estimate(value, floor, self.rarest - 1)
        df = variances.sum() ** 2 / (variances**2 / degrees).sum()  # Satterthwaite's
        return Estimate(value, sqrt(variances.sum()), float(df))

    def _between_patients(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variance that comes from each stratum, and its degrees of freedom."""
        sizes = np.bincount(self._strata)
        degrees = np.maximum(sizes - 1, 1)
        squares = np.bincount(self._strata, self.influence(scores) ** 2)
        return squares * sizes / degrees, degrees

    def _between_fits(self, scores: np.ndarray) -> float:
        """The variance between splits beyond what their test patients explain.

        A lucky fit moves all of a split's patients together, and more patients do not undo that.
        """
        splits = len(self._places)
        if not self.is_repeatable or splits < 2:
            return 0.0
        between_splits = (scores[1 : 1 + splits] ** 2).sum() * splits / (splits - 1)
        return max(between_splits - (self._by_repeat(scores) ** 2).sum(), 0)

    def share_left_by_repeats(self, scores: np.ndarray) -> float:
        """Of the standard error, the part that endless repeats would leave. NaN after only one."""
        if self.repeats < 2:
            return nan
        total = (self.influence(scores) ** 2).sum()
        if not total > 0:
            return 1.0
        between_repeats = self._by_repeat(scores).var(axis=0, ddof=1).sum()
        lasting = max(total - self.repeats * between_repeats, 0)
        return sqrt(lasting / (total + self._between_fits(scores) / SHARED_GENES))

    def score_columns(self, scores: np.ndarray, metric: Metric | None = None) -> dict[str, float]:
        metric = metric or self.metric
        estimate = self.estimate(scores, unit=scores[0] if metric.has_unit else 1)
        return estimate.interval.columns(metric.name, *metric.bounds)
