"""Reads a cohort from its files, or only the measurements for a store."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted, some
from omicsbench.core.cohort import DATA, Cohort
from omicsbench.core.layer import Layer
from omicsbench.core.scales import are_whole
from omicsbench.core.task import Classification
from omicsbench.io.covariates import read_covariates
from omicsbench.io.descriptions import descriptions
from omicsbench.io.features import gene_columns, require_listed
from omicsbench.io.formats.files import read_table
from omicsbench.io.formats.orientation import gene_column
from omicsbench.io.formats.table import folded
from omicsbench.io.groups import given_groups
from omicsbench.io.id_map import read_id_map, split_ids
from omicsbench.io.join import Joined, join
from omicsbench.io.keys import Layout, ReadingKeys
from omicsbench.io.labels import assign_classes
from omicsbench.io.measurements import measurements_of
from omicsbench.io.names import SAMPLE_HEADING, listed_columns
from omicsbench.io.oddities import blank_markers, empty_samples, unlike_samples
from omicsbench.io.sample_table import read_sample_tables
from omicsbench.io.sources import short_name
from omicsgraph.measures.measurements import Measurements

MAX_SAMPLES, MAX_GENES = 100_000, 2_000_000

_AGREEMENT_OF_A_COPY = 0.9  # within every class
_EMPTY = "with no measured value, or next to none"


class ReadCohort(NamedTuple):
    cohort: Cohort  # untransformed, in the order of the file, with the groups that the study gives
    described: pd.DataFrame  # all that its files say of each sample, but for its measurements


class ReadMeasurements(NamedTuple):
    measurements: Measurements
    joined: Joined
    rows: list[int]  # those of `joined` that were measured
    others: list[int]  # its columns that hold no gene


def read_cohort(
    keys: ReadingKeys, *, merge: str | None, split_column: str | None, class_order: Sequence[str]
) -> ReadCohort:
    """Features of one name are merged by `merge`."""
    source, label = keys.data, keys.label
    assert source is not None
    assert label is not None
    if folded(label) in map(folded, [keys.batch or "", *keys.covariates]):
        raise InputError(f"{label!r} is the label, so adjusting for it would give it away")
    used = [*keys.clinical_columns(), *filter(None, [split_column])]
    samples = read_sample_tables(keys)
    table = read_table(keys, used, samples and samples.frame)
    joined = join(table, samples, keys, used)
    require_listed(keys, table, joined.table)
    if len(joined.runs) > MAX_SAMPLES or len(joined.table.header) > MAX_GENES:
        raise InputError(f"a cohort may have {MAX_SAMPLES:,} samples and {MAX_GENES:,} features")
    labels, notes = _labels(joined, label, keys.classes)
    labelled = [row for row, one in enumerate(labels) if one is not None]
    Classification.encode(label, [labels[row] or "" for row in labelled], class_order)
    genes, column_notes = gene_columns(joined, labelled, keys, used)
    read, rows = _without_empty_samples(joined, labelled, genes, keys, merge)

    data, listed = short_name(source), samples.name if samples else ""
    unlisted = {row for row, sample in enumerate(joined.ids) if sample is None}
    dropped = {f"of {listed} not found in {data}": joined.unmeasured} | {
        why: [joined.runs[row] for row in sorted(own)]
        for why, own in {
            f"of {data} with no row in {listed}": unlisted,
            "whose label is blank or not among the classes": {*range(len(labels))}
            - {*labelled, *unlisted},
            _EMPTY: {*labelled} - {*rows},
        }.items()
    }
    left_out = {
        f"Left out {counted(len(n), 'sample')} {why}.": n for why, n in dropped.items() if n
    }
    notes += [*left_out, *column_notes, *read.notes]

    def cells(name: str) -> list[str]:
        whole = joined.column(name)
        return [whole[row] for row in rows]

    task, encoded = Classification.encode(label, [labels[row] or "" for row in rows], class_order)
    _require_no_copy_of_label(read, encoded, keys)
    batch = {keys.batch: cells(keys.batch)} if keys.batch else {}
    covariates = read_covariates(read.rows, batch, {name: cells(name) for name in keys.covariates})
    ids = {gene: own for gene, cell in joined.table.gene_ids.items() if (own := split_ids(cell))}
    if keys.id_map:
        ids, note = read_id_map(keys.id_map, read.columns)
        notes.append(note)
    groups = given_groups(joined, rows, keys)
    cohort = Cohort(
        tuple(read.rows),
        {DATA: Layer(tuple(read.columns), read.values, covariates, ids, joined.table.scale)},
        task,
        encoded,
        groups=tuple(groups) if len(set(groups)) < len(groups) else None,
        parts=tuple(cells(split_column)) if split_column else None,
        notes=tuple(notes),
        samples_by_note=left_out,
    )
    others = sorted(set(range(len(joined.table.header))).difference(genes))
    return ReadCohort(cohort, descriptions(joined, rows, others, label))


def read_measurements(keys: Layout, used: Sequence[str] | None = ()) -> ReadMeasurements:
    """A table without labels. `used` are the traits that are asked for, and None is all of them."""
    samples, named = read_sample_tables(keys), [*keys.clinical_columns(), *(used or ())]
    table = read_table(keys, named, samples and samples.frame)
    if not ((side := keys.features or table.features) or samples):
        raise InputError(
            f"say where {keys.data} has its genes: --features rows or --features columns"
        )
    if side == "columns" and not (keys.sample_id or table.ordered or samples):
        keys = keys.model_copy(update={"sample_id": table.header[gene_column(table)]})
    every = [*samples.frame] if samples and used is None else []
    joined = join(table, samples, keys, [*named, *filterfalse(SAMPLE_HEADING.fullmatch, every)])
    require_listed(keys, table, joined.table)
    rows, notes = [*range(len(joined.runs))], []
    is_turned = joined.table.features == "rows"
    if is_turned and table.samples is None and not table.scale:  # so no format vouches
        values, _ = joined.table.numbers(range(1, len(joined.table.header)))
        blank_markers(values)
        odd = set(np.flatnonzero(unlike_samples(values))) - listed_columns(keys.keep, joined.runs)
        rows = [row for row in rows if row not in odd]
        if names := some((joined.runs[row] for row in sorted(odd)), 12):
            notes.append(f"Left out {names}: unlike the samples; list any that is one under keep.")
    genes, column_notes = gene_columns(joined, rows, keys, named)
    read, measured = _without_empty_samples(joined, rows, genes, keys, None)
    if empty := some(joined.runs[row] for row in sorted({*rows} - {*measured})):
        notes.append(f"Left out {empty}, {_EMPTY}.")
    others = sorted(set(range(len(joined.table.header))).difference(genes))
    read = replace(read, notes=(*read.notes, *notes, *column_notes))
    return ReadMeasurements(read, joined, measured, others)


def _without_empty_samples(
    joined: Joined, rows: list[int], genes: list[int], keys: Layout, merge: str | None
) -> tuple[Measurements, list[int]]:
    merge = merge or ("mean" if keys.gene_id or keys.header_row else None)
    read = measurements_of(joined.table.take(rows), [joined.runs[r] for r in rows], genes, merge)
    if not (empty := empty_samples(read.values)).any():
        return read, rows
    if empty.all():
        raise InputError(f"{joined.table.origin} has no measured value")
    rows = np.array(rows)[~empty].tolist()
    return replace(read, rows=[joined.runs[row] for row in rows], values=read.values[~empty]), rows


def _labels(
    joined: Joined, label: str, classes: dict[str, str] | None
) -> tuple[list[str | None], list[str]]:
    try:
        cells = joined.column(label)
    except InputError as error:
        elsewhere = ". If the labels are in another file, give it as samples"
        advice = elsewhere if joined.described.empty else ""
        raise InputError(f"{error}{advice}".replace("?.", "?")) from None
    labels, notes = assign_classes(cells, classes)
    return [one if sample else None for one, sample in zip(labels, joined.ids, strict=True)], notes


def _require_no_copy_of_label(read: Measurements, labels: np.ndarray, keys: Layout) -> None:
    """Among mutations or low counts, a copy looks like any other feature."""
    if comb(len(labels), int(np.bincount(labels).min())) < 1000 * len(read.columns):
        return  # so few samples that a gene may match by chance
    first = read.values[:40]
    few_values = (np.diff(np.sort(first, axis=0), axis=0) > 0).sum(axis=0) <= labels.max()
    coded = pd.DataFrame(read.values).loc[:, few_values & are_whole(first).all(axis=0)]
    usual = coded.groupby(labels).transform("median")
    agreement = (coded == usual).groupby(labels).mean().min()
    is_copy = coded.columns[(agreement >= _AGREEMENT_OF_A_COPY) & (usual.nunique() > 1)]
    if copies := set(is_copy) - listed_columns(keys.keep, read.columns):
        raise InputError(
            f"the feature {some(read.columns[column] for column in sorted(copies))} all but equals "
            "the label; list it under ignore, or under keep if it is a measurement"
        )
