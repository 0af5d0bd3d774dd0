"""Reads a cohort from its files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from omicsbench.cohorts.clinical import gene_columns
from omicsbench.cohorts.cohort import Cohort, Scaling
from omicsbench.cohorts.groups import find_groups
from omicsbench.cohorts.id_map import read_id_map, split_ids
from omicsbench.cohorts.join import Joined, join
from omicsbench.cohorts.labels import assign_classes
from omicsbench.cohorts.sample_table import read_sample_tables
from omicsbench.cohorts.spec import CohortFiles
from omicsbench.cohorts.traits import Traits
from omicsbench.cohorts.transform import choose_transform, transformed
from omicsgraph.errors import InputError, counted, some
from omicsgraph.formats.files import read_table, short_name
from omicsgraph.formats.measurements import Measurements, measurements_of
from omicsgraph.formats.table import folded

MAX_SAMPLES, MAX_GENES = 100_000, 2_000_000


def read_cohort(
    spec: CohortFiles, *, split_column: str | None = None, classes: Sequence[str] | None = None
) -> Cohort:
    """`classes` orders them otherwise than by name."""
    source = spec.data
    assert source is not None
    assert spec.label is not None
    if folded(spec.label) in map(folded, [spec.batch or "", *spec.covariates]):
        raise InputError(f"{spec.label!r} is the label, so adjusting for it would give it away")
    used = [*spec.clinical_columns(), *filter(None, [split_column])]
    samples = read_sample_tables(spec)
    table = read_table(
        source, sheet=spec.sheet, as_text=[*used, *(samples.columns if samples else ())]
    )
    joined = join(table, samples, spec, used)
    if len(joined.runs) > MAX_SAMPLES or len(joined.table.header) > MAX_GENES:
        raise InputError(f"a cohort may have {MAX_SAMPLES:,} samples and {MAX_GENES:,} features")
    labels, notes = _labels(joined, spec.label, spec.classes)
    if joined.table.features == "rows":  # where `ignore` may also name what is no sample
        spec = spec.model_copy(update={"ignore": [n for n in spec.ignore if n not in table.header]})
    genes, clinical_notes = gene_columns(joined, spec, used)

    measured = ~np.isnan(joined.table.values[:, genes]).all(axis=1)
    empty = [row for row in np.flatnonzero(~measured).tolist() if labels[row] is not None]
    if empty and (complaint := joined.table.select_rows(empty).first_word(genes)):
        raise InputError(complaint)
    data, listed = short_name(source), samples.name if samples else ""
    reasons = [
        f"of {data} with no row in {listed}"
        if joined.ids[row] is None
        else "whose label is blank or not among the classes"
        if labels[row] is None
        else None
        if measured[row]
        else "with no measured value"
        for row in range(len(joined.runs))
    ]
    rows = [row for row, reason in enumerate(reasons) if reason is None]
    kept_labels, runs = [labels[row] or "" for row in rows], [joined.runs[row] for row in rows]
    if len(found := set(kept_labels)) < 2:
        raise InputError(
            f"the column {spec.label!r} needs two or more classes among the measured samples, "
            f"and has {some(found) or 'none'}"
        )
    dropped = {f"of {listed} not found in {data}": joined.unmeasured}
    for run, reason in zip(joined.runs, reasons, strict=True):
        dropped.setdefault(reason or "", []).append(run)
    left_out = {
        f"Left out {counted(len(names), 'sample')} {why}.": names
        for why, names in dropped.items()
        if why and names
    }

    def cells(name: str) -> list[str]:
        whole = joined.column(name)
        return [whole[row] for row in rows]

    groups = find_groups(joined, rows, spec)
    if groups:
        notes.append(f"The samples form {len(set(groups)):,} groups, which no split divides.")
    traits = Traits.read(
        runs,
        {spec.batch: cells(spec.batch)} if spec.batch else {},
        {name: cells(name) for name in spec.covariates},
    )
    read = measurements_of(joined.table.select_rows(rows), runs, genes, spec.collapse or "mean")
    scaled, facts = _scaled(read, joined, spec)
    return Cohort.sorted(
        runs,
        scaled.columns,
        scaled.values,
        kept_labels,
        classes=[name for name in classes or () if name in found],
        parts=cells(split_column) if split_column else None,
        groups=groups,
        traits=traits,
        notes=(*notes, *left_out, *clinical_notes, *scaled.notes),
        left_out=left_out,
        **facts,
    )


def _labels(
    joined: Joined, label: str, classes: dict[str, str] | None
) -> tuple[list[str | None], list[str]]:
    try:
        cells = joined.column(label)
    except InputError as error:
        advice = (
            "" if joined.described else ". If the labels are in another file, give it as samples"
        )
        raise InputError(f"{error}{advice}".replace("?.", "?")) from None
    return assign_classes(cells, classes)


def _scaled(
    read: Measurements, joined: Joined, spec: CohortFiles
) -> tuple[Measurements, dict[str, Any]]:
    """With ids attached, features collapsed and values transformed; and the facts of that."""
    notes: list[str | None] = []
    ids = {gene: own for gene, cell in joined.table.gene_ids.items() if (own := split_ids(cell))}
    if spec.id_map:
        ids, note = read_id_map(spec.id_map, read.columns)
        notes.append(note)
    merged_into = {}
    if spec.collapse and ids:
        merged_into = {feature: ids[feature][0] for feature in read.columns if feature in ids}
        features = len(read.columns)
        read, ids = read.merged([merged_into.get(f, f) for f in read.columns], spec.collapse), {}
        notes.append(
            f"Collapsed {features:,} features to {len(read.columns):,}, by the {spec.collapse} of "
            "those with the same first id."
        )
    transform, note_on_scale = choose_transform(read.values, spec.transform, joined.table.scale)
    shares = {}
    if transform == "log_cpm":
        totals = np.nansum(read.values, axis=0)
        shares = dict(zip(read.columns, (totals / (totals.sum() or 1)).tolist(), strict=True))
    scaled = replace(
        read,
        values=transformed(read.values, transform),
        notes=(*read.notes, *filter(None, [*notes, note_on_scale])),
    )
    scaling = Scaling(transform, spec.collapse or "mean", merged_into, shares)
    return scaled, {"gene_ids": ids, "scaling": scaling}
