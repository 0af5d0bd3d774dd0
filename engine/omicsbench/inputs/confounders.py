"""Which of a cohort's possible confounders go with its outcome."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import kruskal
from scipy.stats.contingency import association, chi2_contingency, crosstab

from omicsbase.errors import counted
from omicsbench.core.cohort import Cohort
from omicsbench.core.confounder import BATCH, OTHER, Confounder
from omicsbench.core.metrics import classes_of
from omicsbench.io.formats.table import folded
from omicsbench.io.giveaways import restates_outcome

_CONFOUNDED_BELOW = 0.05  # the p-value of the association between its levels and the outcome


def confounders_to_check(cohort: Cohort) -> list[Confounder]:
    """Those within whose levels a signal is scored again."""
    associated = [found for found in cohort.confounders if _goes_with_outcome(cohort, found)]
    return [
        found
        for found in associated
        if found.kind != OTHER or not restates_outcome(found.levels, cohort.task, cohort.labels)
    ]


def confounding_notes(cohort: Cohort, adjusted: Sequence[str]) -> list[str]:
    """`adjusted` are the columns that ComBat adjusts for."""
    notes = []
    for found in cohort.confounders:
        if found.kind == OTHER or not _goes_with_outcome(cohort, found):
            continue
        subject = f"the batch {found.name!r}" if found.kind == BATCH else f"the {found.name}"
        if cohort.task.classes:
            counts = crosstab(found.levels, cohort.labels).count
            pure = counted(int(((counts > 0).sum(axis=1) == 1).sum()), "level")
            subject += f" (Cramér's V {association(counts):.2f}; only one class in {pure})"
        note = (
            f"The label is confounded with {subject}, so the signal is also scored within its "
            "levels."
        )
        if folded(found.name) in map(folded, adjusted):
            note += " ComBat removes part of the signal with it."
        notes.append(note)
    return notes


def _goes_with_outcome(cohort: Cohort, confounder: Confounder) -> bool:
    # Repeats are no further evidence, but a patient's tumour and normal tissue both count.
    kinds = np.c_[cohort.group_numbers(), confounder.levels, classes_of(cohort.labels)]
    rows = np.unique(kinds, axis=0, return_index=True)[1]
    labels = cohort.labels[rows]
    levels = confounder.levels[rows]
    if cohort.task.classes:
        counts = crosstab(levels, labels).count
        return chi2_contingency(counts, correction=False).pvalue < _CONFOUNDED_BELOW
    targets = cohort.task.targets(labels)[:, 0]
    by_level = [targets[levels == level] for level in np.unique(levels)]
    return len(by_level) > 1 and kruskal(*by_level).pvalue < _CONFOUNDED_BELOW
