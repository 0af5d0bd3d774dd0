"""What is left of a signal, or of a gain, among patients of the same batch."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.core.arms import ArmKey
from omicsbench.core.confounder import DEPTH, OTHER
from omicsbench.core.estimate import Estimate, least_error
from omicsbench.results.answers import FEWEST_EXCEPTIONS, WithinBatches
from omicsbench.stats.arms import Arms
from omicsbench.stats.design import SHARED_GENES


class _Concordances(NamedTuple):
    """Of one arm. The first two are scores, as `Design` has them."""

    overall: np.ndarray
    within: np.ndarray  # NaN if no pair shares a batch
    exceptions: int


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
        crossed_levels = table.groupby([*table]).ngroup()
        crossed = within_batches(arms, key, " and ".join(table), crossed_levels, rival)
        # Crossed levels are small, so their lack of pairs says nothing.
        if crossed.exceptions >= FEWEST_EXCEPTIONS and crossed.vanishes:
            checks.append(crossed)
    return max(checks, key=_severity, default=None)


def _severity(check: WithinBatches) -> tuple[bool, bool, bool]:
    return check.vanishes, check.is_undecidable, not check.survives


def explaining_columns(arms: Arms, key: ArmKey, batches: pd.DataFrame) -> list[WithinBatches]:
    """Of the other columns, those within which the signal vanishes, from the most telling on."""
    checks = _within_each(arms, key, batches[batches["kind"] == OTHER])
    # A sample table has many, and any that bears on the outcome takes a little of a signal.
    explaining = [
        check
        for check in checks
        if check.exceptions >= FEWEST_EXCEPTIONS and check.vanishes and check.is_halved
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
    is_gain = rival is not None
    overall, within, exceptions = _concordances(arms, key, levels)
    inflation = SHARED_GENES
    if rival:
        of_rival = _concordances(arms, rival, levels)
        overall = overall - of_rival.overall
        within = within - of_rival.within
        inflation = arms.inflation(key, rival)
    if np.isnan(within[0]):
        return WithinBatches(column, overall[0], Estimate(), Estimate(), exceptions, is_gain)

    score = arms.design.estimate(within, inflation=inflation)
    # Both rest on the same fitted models, so their training adds nothing to the drop's variance.
    drop = arms.design.estimate(overall - within, inflation=1)
    # The exceptions carry these, however many patients there are.
    most_df = max(exceptions - 1, 1)
    error = max(score.standard_error, least_error(exceptions or 1))
    score = replace(score, df=min(score.df, most_df), standard_error=error)
    drop = replace(drop, df=min(drop.df, most_df))
    return WithinBatches(column, overall[0], score, drop, exceptions, is_gain)


def _concordances(arms: Arms, key: ArmKey, levels: pd.Series) -> _Concordances:
    design = arms.design
    metric = arms.task.concordance
    predictions = design.predictions(arms.by_key[key].chosen)
    overall = design.scores_of(predictions, metric)

    pooled, places = design.pooled(predictions)
    parts = design.held_out.parts
    samples = [parts[split].samples for split, by_seed in predictions.items() for _ in by_seed]
    batch = levels[np.concatenate(samples)].to_numpy()
    trial_and_batch = pooled.trial * (batch.max() + 1) + batch
    wins, pairs = metric.pairs_in_order(pooled._replace(trial=trial_and_batch))
    exceptions = _exceptions(arms, pooled.labels, places % design.patients, batch, pairs > 0)
    if not pairs.any():
        return _Concordances(overall, np.full_like(overall, np.nan), exceptions)

    share = wins.sum() / pairs.sum()
    departures = (wins - share * pairs) / pairs.sum()  # in which each pair counts for both patients
    within = design.as_score(share, departures, 2 * departures, places)
    return _Concordances(overall, within, exceptions)


def _exceptions(
    arms: Arms, labels: np.ndarray, units: np.ndarray, batch: np.ndarray, has_pair: np.ndarray
) -> int:
    """How many patients can tell signal from batch. Each array has an entry per prediction."""
    task = arms.task
    kinds = task.concordance.counted(labels)
    if task.classes:
        distinct = pd.DataFrame({"unit": units, "batch": batch, "kind": kinds}).drop_duplicates()
        counts = pd.crosstab(distinct["batch"].to_numpy(), distinct["kind"].to_numpy())
        return int(counts.to_numpy().sum() - counts.max(axis=1).sum())
    if all(task.lacking(labels[batch == level]) for level in np.unique(batch)):
        return 0
    return max(len(np.unique(units[(kinds >= 0) & has_pair])), 1)
