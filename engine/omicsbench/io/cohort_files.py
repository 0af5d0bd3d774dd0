"""Reads a cohort from its files."""

from collections.abc import Sequence

import numpy as np

from omicsbase.errors import InputError, counted
from omicsbench.core.cohort import DATA, Cohort
from omicsbench.core.layer import Layer
from omicsbench.core.task import Classification
from omicsbench.io.clinical import gene_columns
from omicsbench.io.covariates import read_covariates
from omicsbench.io.formats.files import read_table, short_name
from omicsbench.io.formats.measurements import measurements_of
from omicsbench.io.formats.table import folded
from omicsbench.io.groups import find_groups
from omicsbench.io.id_map import read_id_map, split_ids
from omicsbench.io.join import Joined, join
from omicsbench.io.keys import ReadingKeys
from omicsbench.io.labels import assign_classes
from omicsbench.io.sample_table import read_sample_tables

MAX_SAMPLES, MAX_GENES = 100_000, 2_000_000


def read_cohort(
    spec: ReadingKeys, *, merge: str, split_column: str | None, class_order: Sequence[str]
) -> Cohort:
    """Untransformed, and in the order of the file. Features of one name are merged by `merge`."""
    source, label = spec.data, spec.label
    assert source is not None
    assert label is not None
    if folded(label) in map(folded, [spec.batch or "", *spec.covariates]):
        raise InputError(f"{label!r} is the label, so adjusting for it would give it away")
    used = [*spec.clinical_columns(), *filter(None, [split_column])]
    samples = read_sample_tables(spec)
    as_text = [*used, *(samples.columns if samples else ())]
    table = read_table(source, sheet=spec.sheet, as_text=as_text)
    joined = join(table, samples, spec, used)
    if len(joined.runs) > MAX_SAMPLES or len(joined.table.header) > MAX_GENES:
        raise InputError(f"a cohort may have {MAX_SAMPLES:,} samples and {MAX_GENES:,} features")
    labels, notes = _labels(joined, label, spec.classes)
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
    names, runs = [labels[row] or "" for row in rows], [joined.runs[row] for row in rows]
    task, encoded = Classification.encode(label, names, class_order)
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
    batch = {spec.batch: cells(spec.batch)} if spec.batch else {}
    covariates = read_covariates(runs, batch, {name: cells(name) for name in spec.covariates})
    read = measurements_of(joined.table.select_rows(rows), runs, genes, merge)
    notes += [*left_out, *clinical_notes, *read.notes]
    ids = {gene: own for gene, cell in joined.table.gene_ids.items() if (own := split_ids(cell))}
    if spec.id_map:
        ids, note = read_id_map(spec.id_map, read.columns)
        notes.append(note)
    return Cohort(
        tuple(runs),
        {DATA: Layer(tuple(read.columns), read.values, covariates, ids, joined.table.scale)},
        task,
        encoded,
        groups=tuple(groups) if groups else None,
        parts=tuple(cells(split_column)) if split_column else None,
        notes=tuple(notes),
        left_out=left_out,
    )


def _labels(
    joined: Joined, label: str, classes: dict[str, str] | None
) -> tuple[list[str | None], list[str]]:
    try:
        cells = joined.column(label)
    except InputError as error:
        elsewhere = ". If the labels are in another file, give it as samples"
        advice = "" if joined.described else elsewhere
        raise InputError(f"{error}{advice}".replace("?.", "?")) from None
    return assign_classes(cells, classes)
