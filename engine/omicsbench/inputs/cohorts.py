"""Loads a cohort: reads its files, scales its layers, and finds its confounders and groups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from omicsbase.errors import InputError
from omicsbench.core.cohort import Cohort
from omicsbench.core.confounder import BATCH, Confounder
from omicsbench.core.features import DATA
from omicsbench.datasets.planted import planted
from omicsbench.io.cohort_files import read_cohort
from omicsbench.io.confounders import column_confounders, depth_confounder
from omicsbench.io.giveaways import require_no_telling_level
from omicsbench.io.relatives import find_relatives
from omicsbench.steps.preparation import Scaling, scale
from omicsbench.steps.transform import require_one_scale
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.layers import CohortFiles


class LoadedCohort(NamedTuple):
    cohort: Cohort  # scaled and sorted
    scalings: dict[str, Scaling]  # of each omics layer


def load_cohort(spec: CohortSpec, split_column: str | None = None) -> LoadedCohort:
    dataset = spec.built_in
    if dataset is None:
        return _from_files(spec, split_column, ())
    if dataset.files is None:
        cohort = planted()
        _, scaling, _ = scale(cohort.layer, CohortFiles(transform="none"))
        return LoadedCohort(cohort.sorted(), {DATA: scaling})
    given = spec.model_fields_set & CohortFiles.model_fields.keys()
    overrides = {key: getattr(spec, key) for key in given}
    files = dataset.files(spec.as_published)
    keys = CohortFiles.model_validate(files.keys).model_copy(update=overrides)
    cohort, scalings = _from_files(keys, None, () if keys.classes else dataset.classes)
    cohort = replace(cohort, notes=(*cohort.notes, *files.notes), leak=files.leak)
    return LoadedCohort(cohort, scalings)


def _from_files(
    keys: CohortFiles, split_column: str | None, class_order: Sequence[str]
) -> LoadedCohort:
    keys_by_layer = {name: keys.of_layer(name) for name in keys.layer_names}
    cohort, described = read_cohort(
        {name: (layer_keys, layer_keys.collapse) for name, layer_keys in keys_by_layer.items()},
        split_column=split_column,
        class_order=class_order,
    )
    layers = cohort.layers.copy()
    scalings = {}
    notes = [*cohort.notes]
    for name, layer_keys in keys_by_layer.items():
        prefix = f"{name}: " if len(keys_by_layer) > 1 else ""
        try:
            if layer_keys.transform == "auto":
                require_one_scale(cohort.samples, layers[name].values)
            layers[name], scalings[name], layer_notes = scale(layers[name], layer_keys)
            if layer_keys.transform == "auto" and scalings[name].transform.method != "log_cpm":
                require_no_telling_level(layers[name].values, cohort.task, cohort.labels)
        except InputError as error:
            raise InputError(f"{prefix}{error}") from None
        notes += [prefix + note for note in layer_notes]
    confounders = _confounders(cohort, described, keys)
    cohort = replace(cohort, layers=layers, notes=tuple(notes), confounders=confounders).sorted()
    if not keys.ungrouped:
        batches = [found.name for found in confounders if found.kind == BATCH]
        unfit = [*batches, *filter(None, [split_column])]
        cohort = _with_found_groups(cohort, described.loc[[*cohort.samples]], unfit, keys)
    return LoadedCohort(cohort, scalings)


def _confounders(raw: Cohort, described: pd.DataFrame, keys: CohortFiles) -> tuple[Confounder, ...]:
    batches = [batch for name in raw.omics if (batch := keys.of_layer(name).batch)]
    found = [*column_confounders(described, batches)]
    for name, layer in raw.omics.items():
        title = f"sequencing depth of {name}" if len(raw.omics) > 1 else "sequencing depth"
        # The results know each by its name alone.
        title += " in the counts" if title in described else ""
        found += filter(None, [depth_confounder(title, layer)])
    return tuple(found)


def _with_found_groups(
    cohort: Cohort, described: pd.DataFrame, batches: list[str], keys: CohortFiles
) -> Cohort:
    values = [layer.values for layer in cohort.omics.values()]
    found, findings = find_relatives(values, described, batches, max(cohort.task.logits, 2))
    given = cohort.groups or cohort.samples
    if len(set(zip(found, given, strict=True))) == len(set(found)):  # the given groups hold them
        return cohort
    return replace(
        cohort,
        groups=cohort.groups if keys.group or keys.group_pattern else found,
        found_groups=found,
        notes=(*cohort.notes, *findings),
        samples_by_note=cohort.samples_by_note | findings,
    )
