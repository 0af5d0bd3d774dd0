"""Turns a table with its genes in rows into one with its samples in rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, some
from omicsbench.io.formats.table import RawTable, as_cells, folded, is_counter, is_row_numbers
from omicsgraph.measures.measurements import ANNOTATION

SYMBOLS = re.compile(
    r"(\w+[ _.])?(gene[ _.]?)?symbols?|(external_)?gene[ _.]?names?|(pg\.)?genes?|feature_name",
    re.IGNORECASE,
)


def symbols_in(annotation: pd.DataFrame, genes: Sequence[str]) -> dict[str, str]:
    """Each gene's cell in the first column of symbols, if there is one."""
    columns = (cells for name, cells in annotation.items() if SYMBOLS.fullmatch(str(name)))
    return next((dict(zip(genes, as_cells(cells), strict=True)) for cells in columns), {})


def gene_column(table: RawTable) -> int:
    """The first column, unless it only numbers the rows and names follow it."""
    return int(is_counter(table.cells(0)) and 1 in table.text)


def by_sample(
    table: RawTable,
    gene_id: str | None = None,
    samples: Collection[str] = (),
    as_text: Collection[str] = (),
) -> RawTable:
    """The result's first column names the samples.

    `samples` are never taken for annotation, and the rows named in `as_text` stay as written.
    """
    header, ids = table.header, table.position(gene_id) if gene_id else _names(table, samples)
    others = [column for column in range(len(header)) if column != ids]
    described = {c for c in others if c in table.text or ANNOTATION.fullmatch(header[c])}
    if any(column > ids and column not in described for column in others):
        described.update(range(ids))
    elif ids and is_row_numbers(header[0], table.cells(0)):
        described.add(0)
    annotation = [column for column in sorted(described) if header[column] not in samples]
    if not (measured := sorted(set(others).difference(annotation))):
        cell = some(table.cells(len(header) - 1)[-1:])
        raise InputError(f"{table.origin} has no column of numbers: {cell} is not a number")
    if unnamed := [column for column in measured if not header[column]]:
        raise InputError(f"{table.origin}: column {unnamed[0] + 1} holds numbers but has no name")

    genes, wanted = table.cells(ids), set(map(folded, as_text))
    values, is_word = table.numbers(measured)
    worded = np.flatnonzero(is_word.any(axis=1) | np.array([folded(g) in wanted for g in genes]))
    frame = pd.DataFrame(np.ascontiguousarray(values).T)  # so that each gene lies in one piece
    if worded.size:
        written = table.frame.iloc[worded, measured].to_numpy(object).T
        parts = [frame.drop(columns=worded), pd.DataFrame(written, columns=worded)]
        frame = pd.concat(parts, axis=1).sort_index(axis=1)
    frame.columns = genes
    frame.insert(0, "", [header[column] for column in measured], allow_duplicates=True)
    gene_ids = table.gene_ids or symbols_in(table.frame.iloc[:, annotation], genes)
    turned = replace(table, frame=frame, features="rows", gene_ids=gene_ids)
    named = [header[column] for column in annotation if header[column]]
    return turned.noting(f"Took {some(named, 8)} for annotation of the genes.") if named else turned


def _names(table: RawTable, samples: Collection[str]) -> int:
    """As `gene_column`, but the names may also follow the samples."""
    first = gene_column(table)
    heading, cells = table.header[first], table.cells(first)
    text = [column for column in sorted(table.text) if table.header[column] not in samples]
    if len(text) == 1 and (heading in samples or is_row_numbers(heading, cells)):
        return text[0]
    like_ids = len(set(cells)) == len(cells) and all(map(str.isdigit, cells))
    names_last = text == [len(table.header) - 1] and not (like_ids or ANNOTATION.fullmatch(heading))
    if first not in table.text and (heading in samples or (heading and names_last)):
        raise InputError(
            f"the first column of {table.origin}, {heading!r}, seems to hold a sample and not the "
            "genes' names; put the names first, or name their column with gene_id"
        )
    return first
