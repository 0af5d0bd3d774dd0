"""Finds the features and the clinical variables that are the outcome under another name."""

from collections.abc import Mapping
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import pearsonr, rankdata

from omicsbase.errors import InputError, some
from omicsbench.core.scales import are_calls, are_whole
from omicsbench.core.task import Task
from omicsbench.io.formats.table import folded
from omicsbench.io.keys import ReadingKeys
from omicsbench.io.names import listed_columns
from omicsgraph.measures.measurements import Measurements

_AGREEMENT_OF_A_COPY = 0.9  # within every class
_CORRELATION_OF_A_COPY = 0.995  # of the ranks
# With fewer ways to deal out the rarest class, for each gene, a gene may match it by chance.
_LEAST_LABELLINGS_PER_GENE = 1000
_SAMPLES_TO_FIND_CODES = 40  # the first so many show which features have a few whole values

_SHARE_THAT_DEFINES = 0.85  # of the outcome's variance
_LEAST_KNOWN = 15  # a variable with fewer values is not judged
_MOST_LEAVES = 20  # of the tree that predicts the outcome from a variable
_FOLDS = 10  # by which that tree is cross-validated

# In 20 real cohorts, at most 76% of the genes move one way with any outcome.
_SHARE_IN_STEP = 0.9
_LEAST_GENES_IN_STEP = 50  # a smaller panel is not judged
_SIGNIFICANCE = 0.001  # of the correlation between the samples' means and the outcome
_MOST_GENES_TO_INSPECT = 2000  # evenly spaced among all


def require_no_copy_of_label(
    read: Measurements, task: Task, labels: np.ndarray, keys: ReadingKeys
) -> None:
    """Among mutations or low counts, a copy looks like any other feature."""
    classes, measured = task.to_columns(labels)
    found = _copies_of_classes(read.values, classes) | _copies_of_numbers(read.values, measured)
    copies = found - listed_columns(keys.keep, read.columns)
    if copies:
        raise InputError(
            f"the feature {some(read.columns[column] for column in sorted(copies))} all but equals "
            "the label; list it under ignore, or under keep if it is a measurement"
        )


def _copies_of_classes(values: np.ndarray, classes: np.ndarray) -> set[int]:
    labellings = comb(len(classes), int(np.bincount(classes).min()))
    if labellings < _LEAST_LABELLINGS_PER_GENE * values.shape[1]:
        return set()
    first = values[:_SAMPLES_TO_FIND_CODES]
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
    ranks = ranks - ranks.mean(axis=0)
    outcome_ranks = rankdata(numbers) - (len(numbers) + 1) / 2
    lengths = np.linalg.norm(ranks, axis=0) * np.linalg.norm(outcome_ranks)
    is_copy = np.abs(outcome_ranks @ ranks) > _CORRELATION_OF_A_COPY * lengths
    return set(np.flatnonzero(is_copy).tolist())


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
    outcomes = task.outcome_parts(labels)
    for name, cells in clinical.items():
        if folded(name) in map(folded, keys.allow_clinical):
            continue
        known = ~np.isnan(cells) if cells.dtype.kind == "f" else cells != ""
        shares = [_explained(cells[known], outcome[known]) for outcome in outcomes]
        # A cause of death says who died merely by being there.
        if not known.all():
            shares += [_explained(known, outcome) for outcome in outcomes]
        if max(shares) > _SHARE_THAT_DEFINES:
            raise InputError(
                f"the clinical variable {name!r} all but defines the outcome; leave it out or, if "
                "it is known before the outcome is, list it under allow_clinical too"
            )


def restates_outcome(levels: np.ndarray, task: Task, labels: np.ndarray) -> bool:
    """Whether the categories all but define the outcome, or follow from it."""
    shares = [_explained(levels, outcome) for outcome in task.outcome_parts(labels)]
    indicators = np.eye(levels.max() + 1)[levels]
    for column in labels.reshape(len(labels), -1).T:
        shares.append(_explained(column, indicators))
    return max(shares) > _SHARE_THAT_DEFINES


def _explained(cells: np.ndarray, outcome: np.ndarray) -> float:
    """The share of the outcome's variance that a small tree predicts."""
    from sklearn.tree import DecisionTreeRegressor

    if len(cells) < _LEAST_KNOWN or not outcome.var(axis=0).any():
        return 0
    if cells.dtype.kind == "f":
        terms = rankdata(cells)[:, None]
    else:
        terms = pd.get_dummies(cells).to_numpy()
    folds = np.argsort(np.lexsort((cells, *outcome.T))) % _FOLDS
    errors = 0.0
    for fold in range(_FOLDS):
        held = folds == fold
        tree = DecisionTreeRegressor(max_leaf_nodes=_MOST_LEAVES, random_state=0)
        predicted = tree.fit(terms[~held], outcome[~held]).predict(terms[held])
        errors += ((predicted.reshape(held.sum(), -1) - outcome[held]) ** 2).sum()
    return 1 - errors / len(cells) / outcome.var(axis=0).sum()
