"""What is left of a signal, or of a gain, among patients of the same batch."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.core.confounder import DEPTH, OTHER
from omicsbench.core.estimate import ALPHA, Estimate, least_error
from omicsbench.core.tasks import Classification
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.design import OWN_GENES, SHARED_GENES

# Only these can tell signal from batch: the patients whose batch is mostly of another class or,
# without classes, those with an event or an outcome who were tested beside another of their batch.
_FEWEST_EXCEPTIONS = 10


class WithinBatches(NamedTuple):
    column: str
    overall: float  # the concordance, such as the AUROC
    within: Estimate  # that over the pairs that share a split and a batch
    drop: Estimate
    exceptions: int
    is_gain: bool = False  # of one arm over another, and no arm's own score
    does_as_well: bool = False  # whether the levels by themselves score as high as the arm

    @property
    def survives(self) -> bool:
        return self.within.interval.low > self._chance

    @property
    def is_halved(self) -> bool:
        return self.within.value - self._chance < (self.overall - self._chance) / 2

    @property
    def _chance(self) -> float:
        return 0 if self.is_gain else 0.5

    @property
    def vanishes(self) -> bool:
        is_lower = self.drop.bounds(2 * ALPHA)[0] > 0
        # A real gain is often too small to be shown anew on the few pairs within batches.
        is_lower &= not self.is_gain or self.is_halved
        return not self.exceptions or ((is_lower or self.does_as_well) and not self.survives)

    @property
    def is_undecidable(self) -> bool:
        return self.exceptions < _FEWEST_EXCEPTIONS and not self.survives

    @property
    def is_in_doubt(self) -> bool:
        return self.vanishes or self.is_undecidable


def worst_batch(
    arms: Arms, key: ArmKey, batches: pd.DataFrame | None, rival: ArmKey | None = None
) -> WithinBatches | None:
    """Of the batches and depths in `batches`, the one that leaves the least, if there is any."""
    if batches is None:
        return None
    batches = batches[batches["kind"] != OTHER]
    checks = _within_each(arms, key, batches, rival)
    if len(checks) > 1:
        # Within the levels of one column, a model can still score by another.
        table = batches.pivot(index="sample", columns="column", values="level")
        crossed = table.groupby([*table]).ngroup()
        check = within_batches(arms, key, " and ".join(table), crossed, rival)
        # Crossed levels are small, so their lack of pairs says nothing.
        if check.exceptions >= _FEWEST_EXCEPTIONS and check.vanishes:
            checks.append(check)
    return max(
        checks, key=lambda one: (one.vanishes, one.is_undecidable, not one.survives), default=None
    )


def explaining_columns(arms: Arms, key: ArmKey, batches: pd.DataFrame) -> list[WithinBatches]:
    """Of the other columns, those within which the signal vanishes, from the most telling on."""
    checks = _within_each(arms, key, batches[batches["kind"] == OTHER])
    # A sample table has many, and any that bears on the outcome takes a little of a signal.
    explaining = [
        check
        for check in checks
        if check.exceptions >= _FEWEST_EXCEPTIONS and check.vanishes and check.is_halved
    ]
    return sorted(explaining, key=lambda check: check.within.value)


def _within_each(
    arms: Arms, key: ArmKey, batches: pd.DataFrame, rival: ArmKey | None = None
) -> list[WithinBatches]:
    checks = []
    for (column, kind), levels in batches.set_index("sample").groupby(["column", "kind"])["level"]:
        check = within_batches(arms, key, column, levels, rival)
        # Depths have an order, so they can be scored even where few pairs share one.
        if kind == DEPTH and rival is None:
            check = check._replace(does_as_well=_concordance_of(levels, arms) >= check.overall)
        checks.append(check)
    return checks


def _concordance_of(levels: pd.Series, arms: Arms) -> float:
    """Of ordered levels as predictions, each in the direction that suits the outcome."""
    parts = arms.design.held_out.parts.values()
    labels = np.concatenate([part.labels for part in parts])
    ordered = levels[np.concatenate([part.samples for part in parts])].to_numpy(float)
    directions = np.sign((ordered - ordered.mean()) @ arms.task.targets(labels))
    return float(arms.task.concordance.score(labels, np.outer(ordered, directions)))


def within_batches(
    arms: Arms, key: ArmKey, column: str, levels: pd.Series, rival: ArmKey | None = None
) -> WithinBatches:
    """Of the arm's score, or of its gain over `rival`. `levels` numbers each sample's batch."""
    design, inflation, is_gain = arms.design, SHARED_GENES, rival is not None
    overall, within, exceptions = _concordances(arms, key, levels)
    if rival:
        rivals_overall, rivals_within, _ = _concordances(arms, rival, levels)
        overall, within = overall - rivals_overall, within - rivals_within
        if arms.by_key[key].selections != arms.by_key[rival].selections:
            inflation = OWN_GENES
    if np.isnan(within[0]):
        return WithinBatches(column, overall[0], Estimate(), Estimate(), exceptions, is_gain)
    # Both rest on the same fitted models, so their training adds nothing to the drop's variance.
    estimates = (
        design.estimate(within, inflation=inflation),
        design.estimate(overall - within, inflation=1),
    )
    # The exceptions carry these, however many patients there are.
    score, drop = (replace(one, df=min(one.df, max(exceptions - 1, 1))) for one in estimates)
    score = replace(score, standard_error=max(score.standard_error, least_error(exceptions or 1)))
    return WithinBatches(column, overall[0], score, drop, exceptions, is_gain)


def _concordances(arms: Arms, key: ArmKey, levels: pd.Series) -> tuple[np.ndarray, np.ndarray, int]:
    """The scores overall and within batches, and the number of exceptions."""
    design, parts = arms.design, arms.design.held_out.parts
    predictions = design.predictions(arms.by_key[key].chosen)
    pooled, places = design.pooled(predictions)
    samples = np.concatenate([parts[s].samples for s, own in predictions.items() for _ in own])
    batch = levels[samples].to_numpy()
    metric, cells = arms.task.concordance, pooled.trial * (batch.max() + 1) + batch
    overall = design.scores_of(predictions, metric)
    wins, pairs = metric.pairs_in_order(pooled._replace(trial=cells))
    units = pd.DataFrame({"unit": places % design.patients, "batch": batch})
    units["kind"] = metric.counted(pooled.labels)
    if isinstance(arms.task, Classification):
        counts = pd.crosstab(*units.drop_duplicates()[["batch", "kind"]].to_numpy().T)
        exceptions = int(counts.to_numpy().sum() - counts.max(axis=1).sum())
    elif all(arms.task.lacking(pooled.labels[batch == one]) for one in np.unique(batch)):
        exceptions = 0
    else:
        exceptions = max(units["unit"][(units["kind"] >= 0) & (pairs > 0)].nunique(), 1)
    if not pairs.any():
        return overall, np.full_like(overall, np.nan), exceptions
    share = wins.sum() / pairs.sum()
    departures = (wins - share * pairs) / pairs.sum()  # in which each pair counts for both patients
    return overall, design.as_score(share, departures, 2 * departures, places), exceptions
