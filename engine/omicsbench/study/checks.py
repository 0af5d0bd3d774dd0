"""What could go wrong in a cohort's splits, found before any work."""

import numpy as np
from scipy.stats import chi2_contingency

from omicsbase.errors import InputError, counted, some
from omicsbench.core.cohort import Cohort
from omicsbench.core.splits import Split, without_relatives
from omicsbench.steps.combat import LEAST_PER_BATCH, estimable
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.gene_filter import too_sparse, varying
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.splits import names_a_patient

_CONFOUNDED_BELOW = 0.01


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
    if batches is not None:
        notes += _confounding(cohort, batches, spec.batch or "")
    return notes


def _batches(cohort: Cohort, column: str, names: list[str]) -> str:
    """Notes go into the report, so batches that stand for a patient are only counted."""
    members = (np.flatnonzero(cohort.layer.covariates.batches == name) for name in names)
    if any(names_a_patient(cohort, column, rows) for rows in members):
        return f"{len(names):,} of the batches"
    return some(names)


def _confounding(cohort: Cohort, batches: np.ndarray, column: str) -> list[str]:
    names, batch = np.unique(batches, return_inverse=True)
    counts = np.zeros((len(names), len(cohort.task.strata)))
    np.add.at(counts, (batch, cohort.strata()), 1)
    if (
        len(names) < 2
        or (test := chi2_contingency(counts, correction=False)).pvalue >= _CONFOUNDED_BELOW
    ):
        return []
    strength = np.sqrt(test.statistic / counts.sum() / (min(counts.shape) - 1))
    pure = names[(counts > 0).sum(axis=1) == 1].tolist()
    detail = f"; only one class in {_batches(cohort, column, pure)}" if pure else ""
    return [
        f"The label is confounded with the batch {column!r} (Cramér's V {strength:.2f}{detail}). "
        "ComBat then removes part of the class difference, and what it leaves of the batches may "
        "pass for one."
    ]
