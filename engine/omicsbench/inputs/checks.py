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

_LEAST_GRAPH_GENES = 2  # of the first layer, whose genes are the nodes of graphs
_LEAST_OTHER_GENES = 1  # of any further layer


def group_notes(cohort: Cohort, splits: list[Split], *, as_published: bool) -> list[str]:
    """What the splits did about the groups. The published split stays as it is."""
    samples = len(cohort.samples)
    advice = "; group: none treats the samples as independent"
    if as_published:
        related = samples - without_relatives(cohort, splits[0]).size
        if related:
            return [
                f"OgBench's split is kept as published, though {counted(related, 'sample')} in it "
                "belong with held-out ones, so its scores may be too good."
            ]
    most_left_out = samples - min(split.size for split in splits)
    if most_left_out:
        return [
            f"Left out up to {counted(most_left_out, 'training or validation sample')} per split "
            f"that belong with held-out ones{advice}."
        ]
    if not cohort.groups:
        return []
    note = f"The samples form {len(set(cohort.groups)):,} groups, which no split divides"
    if cohort.found_groups:
        note += advice
    return [f"{note}."]


def check_splits(cohort: Cohort, splits: list[Split], spec: CohortSpec) -> list[str]:
    """Raises what would stop the study, and returns notes on the rest."""
    notes = []
    adjusted_for = []
    for name, layer in cohort.omics.items():
        keys = spec.of_layer(name)
        prefix = f"{name}: " if len(cohort.omics) > 1 else ""
        try:
            layer_notes = _check_genes(cohort, layer, splits, keys)
            layer_notes += _check_batches(cohort, layer, splits, keys)
        except InputError as error:
            raise InputError(f"{prefix}{error}") from None
        notes += [prefix + note for note in layer_notes]
        if keys.batch:
            adjusted_for.append(keys.batch)
    if CLINICAL in cohort.layers:
        _check_clinical(cohort.layers[CLINICAL], splits, spec)
    notes += _check_test_parts(cohort, splits)
    return notes + confounding_notes(cohort, adjusted_for)


def _check_genes(cohort: Cohort, layer: Layer, splits: list[Split], keys: LayerKeys) -> list[str]:
    """Each training part must keep enough genes, and be able to fit the covariates."""
    least_genes = _LEAST_GRAPH_GENES if layer is cohort.layer else _LEAST_OTHER_GENES
    most_sparse = 0
    most_constant = 0
    for split in splits:
        training = layer.rows(split.train)
        is_sparse = too_sparse(training.values, keys)
        varies = varying(training.values)
        if (~is_sparse & varies).sum() < least_genes:
            raise InputError(
                f"fewer than two genes vary, and are measured in enough patients (max_missing), "
                f"among the training patients of split {split.number}"
            )
        most_sparse = max(most_sparse, is_sparse.sum())
        most_constant = max(most_constant, (~is_sparse & ~varies).sum())
        # On one gene, which is enough for it to refuse covariates with too many terms.
        CovariateRegression.fit(training.take(training.genes[:1]), keys)
    count_by_reason = {
        f"were missing in over {keys.max_missing:.0%} of": most_sparse,
        "did not vary among": most_constant,
    }
    return [
        f"Left out up to {counted(count, 'gene')} per split that {reason} its training patients."
        for reason, count in count_by_reason.items()
        if count
    ]


def _check_batches(cohort: Cohort, layer: Layer, splits: list[Split], keys: LayerKeys) -> list[str]:
    """A batch is unseen if some training part has too few of its patients."""
    batches = layer.covariates.batches
    if batches is None:
        return []
    unseen: set[str] = set()
    for split in splits:
        unseen |= set(batches.tolist()) - set(estimable(batches[split.train]).tolist())
    if not unseen:
        return []
    rows_by_batch = [np.flatnonzero(batches == name) for name in unseen]
    if keys.unseen_batch == "refuse":
        advice = "set unseen_batch: unadjusted to leave such samples as they are"
        if any(_is_one_found_group(cohort, rows) for rows in rows_by_batch):
            advice = (
                "a batch's samples are so alike that they seem to be one patient's; if they are "
                f"not, set group to the patients' column or to none, and otherwise {advice}"
            )
        raise InputError(
            f"some split has under {LEAST_PER_BATCH} training patients of the batch "
            f"{some(sorted(unseen))}, so its effect cannot be estimated; {advice}"
        )
    # Notes go into the report, so batches that stand for a patient are only counted.
    is_private = any(names_a_patient(cohort, keys.batch or "", rows) for rows in rows_by_batch)
    which = f"{len(unseen):,} of the batches" if is_private else some(sorted(unseen))
    return [f"Where training lacks a batch ({which}), it stays unadjusted."]


def _is_one_found_group(cohort: Cohort, rows: np.ndarray) -> bool:
    """Whether a batch has samples enough, which were all taken for one patient's."""
    if not cohort.found_groups:
        return False
    groups = {cohort.found_groups[row] for row in rows}
    return len(rows) > LEAST_PER_BATCH and len(groups) == 1


def _check_clinical(clinical: Layer, splits: list[Split], spec: CohortSpec) -> None:
    """Each variable must be of use in some split."""
    unused = set(spec.clinical)
    for split in splits:
        encoding = ClinicalEncoding.fit(clinical.rows(split.train), spec)
        unused -= set(encoding.variables.tolist())
    if unused:
        raise InputError(
            f"the clinical variable {some(sorted(unused))} does not vary, or has no two "
            "categories of several patients; leave it out"
        )


def _check_test_parts(cohort: Cohort, splits: list[Split]) -> list[str]:
    lacking_by_split = [cohort.lacking(split.test) for split in splits]
    if all(lacking_by_split):
        raise InputError(f"no test part could be scored; the first has no {lacking_by_split[0]}")
    return [
        f"The test part of {split.name} has no {lacking}. It is left out of means and tests."
        for split, lacking in zip(splits, lacking_by_split, strict=True)
        if lacking
    ]
