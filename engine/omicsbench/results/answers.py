"""What the statistics conclude, as codes and numbers. The report puts them into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple

from omicsbench.core.arms import ArmKey
from omicsbench.core.contrasts import Asked
from omicsbench.core.estimate import ALPHA, Estimate, Interval
from omicsbench.core.metrics import Metric
from omicsbench.core.plantings import LEAST_CARRIER_AUROC, WHOLE
from omicsbench.core.reasons import OF_A_BATCH, UNTESTED, Reason

# Only exceptions can tell signal from batch, and with fewer a failure to do so says nothing.
FEWEST_EXCEPTIONS = 10

Found = Mapping[str, bool]  # by planted effect; one that did not run or finish is absent


class Minimum(NamedTuple):
    """The fewest test patients that a test needs."""

    patients: int
    of_each_kind: int  # such as of each class, or with an event


class Advice(NamedTuple):
    """What an inconclusive difference still says, and what would settle it."""

    upper_bound: float
    more_repeats_help: bool
    patients_needed: int


class WithinBatches(NamedTuple):
    """What is left of a signal, or of a gain, among patients with the same level of a column."""

    column: str
    overall: float  # the concordance, such as the AUROC
    within: Estimate  # that over the pairs that share a split and a batch
    drop: Estimate
    # The patients whose batch is mostly of another class or, without classes, those with an event
    # or an outcome who were tested beside another of their batch.
    exceptions: int
    is_gain: bool = False  # of one arm over another, and no arm's own score
    does_as_well: bool = False  # whether the levels by themselves score as high as the arm
    has_remainder: bool = True  # whether a test of the remainders holds with the batches in it

    @property
    def _chance(self) -> float:
        return 0 if self.is_gain else 0.5

    @property
    def survives(self) -> bool:
        return self.within.interval.low > self._chance

    @property
    def is_halved(self) -> bool:
        return self.within.value - self._chance < (self.overall - self._chance) / 2

    @property
    def vanishes(self) -> bool:
        if not self.exceptions:
            return True
        if self.survives:
            return False
        least_drop, _ = self.drop.bounds(2 * ALPHA)
        is_lower = least_drop > 0
        if self.is_gain:
            # A real gain is often too small to be shown anew on the few pairs within batches.
            is_lower = is_lower and self.is_halved
        return is_lower or self.does_as_well

    @property
    def is_undecidable(self) -> bool:
        return self.exceptions < FEWEST_EXCEPTIONS and not self.survives

    @property
    def doubt(self) -> Reason | None:
        """What overrules a finding, if anything does. A signal must be shown anew, a gain not."""
        if self.vanishes:
            return Reason.BATCH
        if self.is_undecidable or not (self.has_remainder and (self.is_gain or self.survives)):
            return Reason.MAY_BE_BATCH
        return None


class RemainderScope(NamedTuple):
    patients: int  # that the test of the remainders had
    of_patients: int  # that were tested by the study


class Ranking(NamedTuple):
    """How well the models order the patients, where the deciding metric shows no signal."""

    arm: ArmKey  # that does it best
    concordance: Interval
    upper_bound: float  # of any arm's


@dataclass(frozen=True, eq=False)
class Answer:
    """A reason, and the evidence of the contrast that leads. Where there is none, it is blank."""

    asked: Asked
    reason: Reason
    arm: ArmKey | None = None
    score: Estimate = field(default_factory=Estimate)
    rival: ArmKey | None = None  # None for chance
    rival_score: float = nan
    gain: Estimate = field(default_factory=Estimate)  # over that rival
    over_controls: Mapping[str, Estimate] = field(default_factory=dict)
    p_holm: float = nan
    arms_tried: int = 0
    remainder: RemainderScope | None = None  # if that test gave the p
    advice: Advice | None = None
    batch: WithinBatches | None = None  # the one that leaves the least
    found: Found = field(default_factory=dict)
    unvouched: Sequence[str] = ()  # the graphs along which no model found the planted effect
    # Of the signal alone.
    other_columns: Sequence[WithinBatches] = ()  # within which it vanishes, and that may be biology
    ranking: Ranking | None = None


class Baseline(NamedTuple):
    """The best model without a prior, beside one with."""

    model: str
    score: float
    gain: Estimate  # of the other over it


class PositiveControl(NamedTuple):
    arm: ArmKey
    effect: str
    strength: float
    answer: Answer  # does the arm beat itself without its prior?
    carrier_auroc: float  # how well its predictions tell who has the effect
    error: str | None  # of a trial that failed

    @property
    def is_found(self) -> bool | None:
        if self.answer.reason == Reason.UNFINISHED:
            return None
        return self.answer.reason == Reason.AHEAD and self.carrier_auroc >= LEAST_CARRIER_AUROC


class Scope(NamedTuple):
    """What a verdict's model saw, on average over the splits."""

    genes: float = nan
    selector: str | None = None  # None if it saw all genes
    edges: float = nan
    edge_share: float = nan  # of the graph on all of the cohort's genes
    prediction_correlation: float = nan  # with those of the same model without the graph


@dataclass(frozen=True, eq=False)
class Verdict:
    """The answer on one model and graph, with what stands beside it."""

    arm: ArmKey
    answer: Answer
    scope: Scope = field(default_factory=Scope)
    edges_left: Mapping[str, float] = field(default_factory=dict)  # the share, by control
    baseline: Baseline | None = None

    @property
    def speaks_of_its_graph(self) -> bool:
        """Whether its gain was measured, and held within batches.

        To take nothing from a graph is a gain of 0 in a model that is known to take what is there.
        """
        if self.answer.reason == Reason.NOT_USED:
            return self.answer.found.get(WHOLE, False) and bool(self.answer.over_controls)
        return self.answer.reason not in UNTESTED | OF_A_BATCH


@dataclass(frozen=True, eq=False)
class Recommendation:
    reason: Reason
    arm: ArmKey | None = None
    simplest: ArmKey | None = None  # the best of the simple arms, which others must beat
    simplest_family: str = ""
    lead: float = nan  # of `arm` over that one
    scores: Mapping[str, Interval] = field(default_factory=dict)  # by metric, without optimism
    optimism: float = nan  # of the metric that decides


class CohortAnswers(NamedTuple):
    answers: list[Answer]  # the signal's first
    verdicts: list[Verdict]
    recommendation: Recommendation
    minimum: Minimum
    positive_controls: Sequence[PositiveControl] = ()


class Heterogeneity(NamedTuple):
    """How a gain differs between cohorts."""

    tau: float = nan
    i2: float = nan
    prediction_low: float = nan  # of the gain in a further cohort
    prediction_high: float = nan


@dataclass(frozen=True, eq=False)
class PooledVerdict:
    """One model and graph, over the independent cohorts that one metric scores."""

    metric: Metric
    arm: ArmKey
    mean_rank: float
    cohorts: int = 0
    answer: Answer | None = None  # None if no cohort speaks of the graph
    heterogeneity: Heterogeneity = field(default_factory=Heterogeneity)
