"""Reads the measurements of a table without labels, for a store."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from omicsbase.errors import InputError, some
from omicsbench.io.features import gene_columns, require_listed
from omicsbench.io.formats.files import read_table
from omicsbench.io.formats.orientation import gene_column
from omicsbench.io.join import Joined, join
from omicsbench.io.keys import Layout
from omicsbench.io.measurements import EMPTY, without_empty_samples
from omicsbench.io.names import SAMPLE_HEADING, listed_columns
from omicsbench.io.oddities import blank_markers, unlike_samples
from omicsbench.io.sample_table import read_sample_tables
from omicsgraph.measures.measurements import Measurements


class ReadMeasurements(NamedTuple):
    measurements: Measurements
    joined: Joined
    rows: list[int]  # those of `joined` that were measured
    others: list[int]  # its columns that hold no gene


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
    require_listed(keys, [*table.header, *joined.table.header, *joined.runs])
    rows, notes = [*range(len(joined.runs))], []
    numeric = sorted({*range(len(joined.table.header))} - joined.table.text - joined.id_columns)
    if numeric and table.samples is None and not table.scale:  # so no format vouches
        values, _ = joined.table.numbers(numeric)
        blank_markers(values)
        odd = set(np.flatnonzero(unlike_samples(values))) - listed_columns(keys.keep, joined.runs)
        rows = [row for row in rows if row not in odd]
        if names := some((joined.runs[row] for row in sorted(odd)), 12):
            notes.append(f"Left out {names}: unlike the samples; list any that is one under keep.")
    columns = gene_columns(joined, rows, keys, named)
    read, measured = without_empty_samples(joined, rows, columns.genes, keys, None)
    if empty := some(joined.runs[row] for row in sorted({*rows} - {*measured})):
        notes.append(f"Left out {empty}, {EMPTY}.")
    others = sorted(set(range(len(joined.table.header))).difference(columns.genes))
    read = replace(read, notes=(*read.notes, *notes, *columns.notes))
    return ReadMeasurements(read, joined, measured, others)
