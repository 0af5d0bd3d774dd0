"""What could go wrong in a cohort's splits, found before any work."""

import numpy as np
from scipy.stats.contingency import association, chi2_contingency, crosstab

from omicsbase.errors import InputError, counted, some
from omicsbench.core.cohort import Cohort
from omicsbench.core.splits import Split, without_relatives
from omicsbench.io.formats.table import folded
from omicsbench.steps.combat import LEAST_PER_BATCH, estimable
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.gene_filter import too_sparse, varying
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.splits import names_a_patient

_CONFOUNDED_BELOW = 0.05


def group_notes(cohort: Cohort, splits: list[Split], *, as_published: bool) -> list[str]:
    """What the splits did about the groups. The published split stays as it is."""
    everyone, apart = len(cohort.samples), "; group: none treats the samples as independent"
    if as_published and (related := everyone - without_relatives(cohort, splits[0]).size):
        return [
            f"OgBench's split is kept as published, though {counted(related, 'sample')} in it "
            "belong with held-out ones, so its scores may be too good."
        ]
    if most := everyone - min(split.size for split in splits):
        return [
            f"Left out up to {counted(most, 'training or validation sample')} per split that "
            f"belong with held-out ones{apart}."
        ]
    if not cohort.groups:
        return []
    groups = f"The samples form {len(set(cohort.groups)):,} groups, which no split divides"
    return [f"{groups}{apart if cohort.found_groups else ''}."]


def check_splits(cohort: Cohort, splits: list[Split], spec: CohortSpec) -> list[str]:
    """Raises what would stop the study, and returns notes on the rest."""
    sparse = constant = 0
    unseen: set[str] = set()
    batches = cohort.layer.covariates.batches
    for split in splits:
        training = cohort.layer.rows(split.train)
        dense, varies = ~too_sparse(training.values, spec), varying(training.values)
        if (dense & varies).sum() < 2:
            raise InputError(
                f"fewer than two genes vary, and are measured in enough patients (max_missing), "
                f"among the training patients of split {split.number}"
            )
        sparse, constant = max(sparse, (~dense).sum()), max(constant, (dense & ~varies).sum())
        if batches is not None:
            unseen |= set(batches.tolist()) - set(estimable(batches[split.train]).tolist())
        # On one gene, which is enough for it to refuse covariates with too many terms.
        CovariateRegression.fit(training.take(training.genes[:1]), spec)
    if unseen and spec.unseen_batch == "refuse":
        raise InputError(
            f"some split has under {LEAST_PER_BATCH} training patients of the batch "
            f"{some(sorted(unseen))}, so its effect cannot be estimated; set unseen_batch: "
            "unadjusted to leave such samples as they are"
        )
    dropped = {
        f"were missing in over {spec.max_missing:.0%} of": sparse,
        "did not vary among": constant,
    }
    notes = [
        f"Left out up to {counted(count, 'gene')} per split that {why} its training patients."
        for why, count in dropped.items()
        if count
    ]
    if all(cohort.lacking(split.test) for split in splits):
        raise InputError("no test part has patients of every class, so none could be scored")
    if unseen:
        which = _batches(cohort, spec.batch or "", sorted(unseen))
        notes.append(f"Where training lacks a batch ({which}), it stays unadjusted.")
    for split in splits:
        if lacking := cohort.lacking(split.test):
            notes.append(
                f"The test part of {split.name} has no {some(lacking)}. It is reported apart, by "
                "recall, and left out of means and tests."
            )
    return notes + _confounding(cohort, spec.batch)


def _batches(cohort: Cohort, column: str, names: list[str]) -> str:
    """Notes go into the report, so batches that stand for a patient are only counted."""
    members = (np.flatnonzero(cohort.layer.covariates.batches == name) for name in names)
    if any(names_a_patient(cohort, column, rows) for rows in members):
        return f"{len(names):,} of the batches"
    return some(names)


def confounded_batches(cohort: Cohort) -> dict[str, np.ndarray]:
    """The columns of batches that go with the label, each with its levels as numbers."""
    patients, found = np.unique(cohort.group_numbers(), return_index=True)[1], {}
    for column, cells in cohort.batches.items():
        levels = np.unique(cells, return_inverse=True)[1]
        counts = crosstab(levels[patients], cohort.strata()[patients]).count
        if chi2_contingency(counts, correction=False).pvalue < _CONFOUNDED_BELOW:
            found[column] = levels
    return found


def _confounding(cohort: Cohort, adjusted: str | None) -> list[str]:
    """`adjusted` is the column that ComBat adjusts for."""
    notes = []
    for column, levels in confounded_batches(cohort).items():
        counts = crosstab(levels, cohort.strata()).count
        pure = counted(int(((counts > 0).sum(axis=1) == 1).sum()), "level")
        notes.append(
            f"The label is confounded with the batch {column!r} (Cramér's V "
            f"{association(counts):.2f}; only one class in {pure}), so the signal is also scored "
            "within its levels."
        )
        if adjusted and folded(column) == folded(adjusted):
            notes[-1] += " ComBat removes part of the class difference with it."
    return notes
