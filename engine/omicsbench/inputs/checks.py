"""What could go wrong in a cohort's splits, found before any work."""

import numpy as np

from omicsbase.errors import InputError, counted, some
from omicsbench.core.cohort import Cohort
from omicsbench.core.features import CLINICAL
from omicsbench.core.layer import Layer
from omicsbench.core.splits import Split, without_relatives
from omicsbench.inputs.confounders import confounding_notes
from omicsbench.steps.clinical import ClinicalEncoding
from omicsbench.steps.combat import LEAST_PER_BATCH, estimable
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.gene_filter import too_sparse, varying
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.layers import LayerKeys
from omicsbench.study.splits import names_a_patient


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
    notes = []
    for name, layer in cohort.omics.items():
        prefix = f"{name}: " if len(cohort.omics) > 1 else ""
        try:
            found = _check_layer(cohort, layer, splits, spec.of_layer(name))
        except InputError as error:
            raise InputError(f"{prefix}{error}") from None
        notes += [prefix + note for note in found]
    if clinical := cohort.layers.get(CLINICAL):
        fits = (ClinicalEncoding.fit(clinical.rows(split.train), spec) for split in splits)
        if idle := set(spec.clinical).difference(*(one.variables.tolist() for one in fits)):
            raise InputError(
                f"the clinical variable {some(sorted(idle))} does not vary, or has no two "
                "categories of several patients; leave it out"
            )
    if all(lacking := [cohort.lacking(split.test) for split in splits]):
        raise InputError(f"no test part could be scored; the first has no {lacking[0]}")
    notes += [
        f"The test part of {split.name} has no {lack}. It is left out of means and tests."
        for split, lack in zip(splits, lacking, strict=True)
        if lack
    ]
    adjusted = [batch for name in cohort.omics if (batch := spec.of_layer(name).batch)]
    return notes + confounding_notes(cohort, adjusted)


def _check_layer(cohort: Cohort, layer: Layer, splits: list[Split], keys: LayerKeys) -> list[str]:
    sparse = constant = 0
    unseen: set[str] = set()
    batches = layer.covariates.batches
    for split in splits:
        training = layer.rows(split.train)
        dense, varies = ~too_sparse(training.values, keys), varying(training.values)
        if (dense & varies).sum() < (2 if layer is cohort.layer else 1):
            raise InputError(
                f"fewer than two genes vary, and are measured in enough patients (max_missing), "
                f"among the training patients of split {split.number}"
            )
        sparse, constant = max(sparse, (~dense).sum()), max(constant, (dense & ~varies).sum())
        if batches is not None:
            unseen |= set(batches.tolist()) - set(estimable(batches[split.train]).tolist())
        # On one gene, which is enough for it to refuse covariates with too many terms.
        CovariateRegression.fit(training.take(training.genes[:1]), keys)
    if unseen and keys.unseen_batch == "refuse":
        advice = "set unseen_batch: unadjusted to leave such samples as they are"
        if _is_one_found_group(cohort, batches, unseen):
            advice = (
                "a batch's samples are so alike that they seem to be one patient's; if they are "
                f"not, set group to the patients' column or to none, and otherwise {advice}"
            )
        raise InputError(
            f"some split has under {LEAST_PER_BATCH} training patients of the batch "
            f"{some(sorted(unseen))}, so its effect cannot be estimated; {advice}"
        )
    dropped = {
        f"were missing in over {keys.max_missing:.0%} of": sparse,
        "did not vary among": constant,
    }
    notes = [
        f"Left out up to {counted(count, 'gene')} per split that {why} its training patients."
        for why, count in dropped.items()
        if count
    ]
    if unseen:
        # Notes go into the report, so batches that stand for a patient are only counted.
        members = (np.flatnonzero(batches == name) for name in unseen)
        is_private = any(names_a_patient(cohort, keys.batch or "", rows) for rows in members)
        which = f"{len(unseen):,} of the batches" if is_private else some(sorted(unseen))
        notes.append(f"Where training lacks a batch ({which}), it stays unadjusted.")
    return notes


def _is_one_found_group(cohort: Cohort, batches: np.ndarray | None, names: set[str]) -> bool:
    """Whether all the samples of one of these batches were taken for one patient's."""
    if not cohort.found_groups:
        return False
    members = (np.array(cohort.found_groups)[batches == name] for name in names)
    return any(len(own) > LEAST_PER_BATCH and len(set(own)) == 1 for own in members)
