"""Turns a table with its genes in rows into one with its samples in rows."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

import numpy as np

from omicsbase.errors import InputError, some
from omicsbench.io.formats.table import RawTable, is_counter, is_row_numbers
from omicsgraph.measures.measurements import ANNOTATION

SYMBOLS = re.compile(
    r"((hugo|hgnc|gene)[ _.]?)?symbols?|(external_)?gene[ _.]?names?|genes|feature_name",
    re.IGNORECASE,
)


def gene_column(table: RawTable) -> int:
    """The first column, unless it only numbers the rows and names follow it."""
    return int(len(table.header) > 1 and is_counter(table.cells(0)) and table.is_text(1))


def by_sample(
    table: RawTable, gene_id: str | None = None, samples: Container[str] = ()
) -> RawTable:
    """The result's first column names the samples. `samples` are never taken for annotation."""
    ids = table.position(gene_id) if gene_id else _names_column(table, samples)
    others = [column for column in range(len(table.header)) if column != ids]
    described = {c for c in others if ANNOTATION.fullmatch(table.header[c]) or table.is_text(c)}
    if any(column > ids and column not in described for column in others):
        described.update(range(ids))
    elif ids and is_row_numbers(table.header[0], table.cells(0)):
        described.add(0)
    annotation = [column for column in sorted(described) if table.header[column] not in samples]
    measured = sorted(set(others) - set(annotation))
    if not measured:
        cause = table.first_word(others[-1:])
        raise InputError(
            f"{table.origin} has no column of numbers" + (f"; {cause}" if cause else "")
        )
    if unnamed := [column for column in measured if not table.header[column]]:
        raise InputError(f"{table.origin}: column {unnamed[0] + 1} holds numbers but has no name")

    genes, place = table.cells(ids), table.place
    written: dict[int, dict[int, str]] = defaultdict(dict)
    for row, column in enumerate(measured):
        written[0][row] = table.header[column]
        for gene, cell in table.written.get(column, {}).items():
            written[gene + 1][row] = cell
    values = np.full((len(measured), len(genes) + 1), np.nan)
    values[:, 1:] = table.values[:, measured].T
    symbols = [column for column in annotation if SYMBOLS.fullmatch(table.header[column])]
    turned = replace(
        table,
        features="rows",
        header=["", *genes],
        values=values,
        written=dict(written),
        place=lambda row, column: place(max(column - 1, 0), measured[row]),
        gene_ids=table.gene_ids
        or (dict(zip(genes, table.cells(symbols[0]), strict=True)) if symbols else {}),
    )
    if named := [table.header[column] for column in annotation if table.header[column]]:
        return turned.noting(f"Took {some(named, 8)} for annotation of the genes.")
    return turned


def _names_column(table: RawTable, samples: Container[str]) -> int:
    """As `gene_column`, but the names may also follow the samples."""
    first = gene_column(table)
    if table.is_text(first):
        return first
    heading, cells = table.header[first], table.cells(first)
    text = [c for c in sorted(table.written) if table.is_text(c) and table.header[c] not in samples]
    names_last = text == [len(table.header) - 1]
    is_sample = heading in samples
    if (is_sample and len(text) == 1) or (names_last and is_row_numbers(heading, cells)):
        return text[0]
    like_ids = all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
    if is_sample or (names_last and heading and not like_ids and not ANNOTATION.fullmatch(heading)):
        raise InputError(
            f"the first column of {table.origin}, {heading!r}, seems to hold a sample and not the "
            "genes' names; put the names first, or name their column with gene_id"
        )
    return first
