"""Finds the features and the clinical variables that are the outcome under another name."""

from collections.abc import Mapping
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import pearsonr, rankdata

from omicsbase.errors import InputError, some
from omicsbench.core.scales import are_calls, are_whole
from omicsbench.core.task import Task
from omicsbench.core.tasks import Regression, Survival
from omicsbench.io.formats.table import folded
from omicsbench.io.keys import ReadingKeys
from omicsbench.io.names import listed_columns
from omicsgraph.measures.measurements import Measurements

_AGREEMENT_OF_A_COPY = 0.9  # within every class
_CORRELATION_OF_A_COPY = 0.995
_SHARE_THAT_DEFINES, _LEAST_KNOWN, _MOST_LEAVES, _FOLDS = 0.85, 15, 20, 10
# In 20 real cohorts, at most 76% of the genes move one way with any outcome.
_SHARE_IN_STEP, _LEAST_GENES_IN_STEP, _SIGNIFICANCE = 0.9, 50, 0.001
_MOST_GENES_TO_INSPECT = 2000


def require_no_copy_of_label(
    read: Measurements, task: Task, labels: np.ndarray, keys: ReadingKeys
) -> None:
    """Among mutations or low counts, a copy looks like any other feature."""
    classes, measured = task.to_columns(labels)
    found = _copies_of_classes(read.values, classes) | _copies_of_numbers(read.values, measured)
    if copies := found - listed_columns(keys.keep, read.columns):
        raise InputError(
            f"the feature {some(read.columns[column] for column in sorted(copies))} all but equals "
            "the label; list it under ignore, or under keep if it is a measurement"
        )


def _copies_of_classes(values: np.ndarray, classes: np.ndarray) -> set[int]:
    if comb(len(classes), int(np.bincount(classes).min())) < 1000 * values.shape[1]:
        return set()  # so few samples that a gene may match by chance
    first = values[:40]
    few_values = (np.diff(np.sort(first, axis=0), axis=0) > 0).sum(axis=0) <= classes.max()
    coded = pd.DataFrame(values).loc[:, few_values & are_whole(first).all(axis=0)]
    usual = coded.groupby(classes).transform("median")
    agreement = (coded == usual).groupby(classes).mean().min()
    return set(coded.columns[(agreement >= _AGREEMENT_OF_A_COPY) & (usual.nunique() > 1)])


def _copies_of_numbers(values: np.ndarray, numbers: np.ndarray) -> set[int]:
    """By ranks, so that a logarithm or another unit hides none."""
    if np.isnan(numbers).all():
        return set()
    ranks = np.nan_to_num(pd.DataFrame(values).rank(pct=True).to_numpy(), nan=0.5)
    ranks, own = ranks - ranks.mean(axis=0), rankdata(numbers) - (len(numbers) + 1) / 2
    lengths = np.linalg.norm(ranks, axis=0) * np.linalg.norm(own)
    return set(np.flatnonzero(np.abs(own @ ranks) > _CORRELATION_OF_A_COPY * lengths).tolist())


def require_no_telling_level(values: np.ndarray, task: Task, labels: np.ndarray) -> None:
    """Logged or estimated counts get no correction for depth, nor intensities for loading."""
    if values.shape[1] < _LEAST_GENES_IN_STEP or are_calls(values):
        return
    classes, measured = task.to_columns(labels)
    outcomes = pd.get_dummies(classes).assign(measured=measured).rank()
    genes = pd.DataFrame(values[:, :: values.shape[1] // _MOST_GENES_TO_INSPECT + 1])
    if not ((genes < 0) | (genes > 1)).any(axis=None):  # shares, such as betas, hold no depth
        return
    centred = (genes - genes.mean()).fillna(0)
    levels = centred.mean(axis=1).rank()
    for _, outcome in outcomes.loc[:, outcomes.nunique() > 1].items():
        slopes = np.sign((outcome - outcome.mean()) @ centred)
        share = slopes[slopes != 0].value_counts(normalize=True).max()
        if share > _SHARE_IN_STEP and pearsonr(levels, outcome).pvalue < _SIGNIFICANCE:
            raise InputError(
                f"{share:.0%} of the features move one way with the outcome, as when its samples "
                "differ in depth or loading; normalise them, or set transform: to log_cpm for "
                "counts that are not logged or, if the shift is real, to log2 or none"
            )


def require_no_defining_variable(
    clinical: Mapping[str, np.ndarray], task: Task, labels: np.ndarray, keys: ReadingKeys
) -> None:
    outcomes = _outcomes(task, labels)
    for name, cells in clinical.items():
        if folded(name) in map(folded, keys.allow_clinical):
            continue
        known = ~np.isnan(cells) if cells.dtype.kind == "f" else cells != ""
        shares = [_explained(cells[known], one[known]) for one in outcomes]
        # A cause of death says who died merely by being there.
        shares += [_explained(known, one) for one in outcomes if not known.all()]
        if max(shares) > _SHARE_THAT_DEFINES:
            raise InputError(
                f"the clinical variable {name!r} all but defines the outcome; leave it out or, if "
                "it is known before the outcome is, list it under allow_clinical too"
            )


def restates_outcome(levels: np.ndarray, task: Task, labels: np.ndarray) -> bool:
    """Whether the categories all but define the outcome, or follow from it."""
    shares = [_explained(levels, outcome) for outcome in _outcomes(task, labels)]
    indicators = np.eye(levels.max() + 1)[levels]
    for column in labels.reshape(len(labels), -1).T:
        shares.append(_explained(column, indicators))
    return max(shares) > _SHARE_THAT_DEFINES


def _outcomes(task: Task, labels: np.ndarray) -> list[np.ndarray]:
    """Each part of the outcome that a variable could give away, as [patients, any]."""
    if isinstance(task, Survival):
        return [rankdata(labels[:, :1], axis=0), labels[:, 1:]]
    targets = task.targets(labels)
    return [rankdata(targets, axis=0) if isinstance(task, Regression) else targets]


def _explained(cells: np.ndarray, outcome: np.ndarray) -> float:
    """The share of the outcome's variance that a small tree predicts."""
    from sklearn.tree import DecisionTreeRegressor

    if len(cells) < _LEAST_KNOWN or not outcome.var(axis=0).any():
        return 0
    x = rankdata(cells)[:, None] if cells.dtype.kind == "f" else pd.get_dummies(cells).to_numpy()
    folds, errors = np.argsort(np.lexsort((cells, *outcome.T))) % _FOLDS, 0.0
    for held in (folds == fold for fold in range(_FOLDS)):
        tree = DecisionTreeRegressor(max_leaf_nodes=_MOST_LEAVES, random_state=0)
        predicted = tree.fit(x[~held], outcome[~held]).predict(x[held])
        errors += ((predicted.reshape(held.sum(), -1) - outcome[held]) ** 2).sum()
    return 1 - errors / len(cells) / outcome.var(axis=0).sum()
