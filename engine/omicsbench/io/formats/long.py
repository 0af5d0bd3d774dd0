"""Turns a long table, with a row per sample and feature as Olink's has, into a wide one."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import product

import pandas as pd

from omicsbase.errors import InputError
from omicsbench.io.formats.orientation import symbols_in
from omicsbench.io.formats.table import RawTable, is_row_numbers
from omicsbench.io.keys import Layout
from omicsbench.io.names import is_id_heading

_MOST_COLUMNS, _LEAST_REPEATS, _MOST_REPLICATES = 60, 3, 4
_MOST_REPEATED_PAIRS = 0.25  # controls, bridging samples and assays on two panels make fewer
_SAMPLE = re.compile(r"sample|run|file|replicate|patient|subject|donor", re.IGNORECASE)
_FEATURE = re.compile(r"assay$|gene|protein|feature|probe|analyte|compound|variable", re.IGNORECASE)
_QUANTITIES = ("NPX", "PG.Quantity", "value")


def widened(table: RawTable, keys: Layout, known_ids: Collection[str]) -> RawTable | None:
    """None unless two columns cross, and one quantity has a value for each of their pairs."""
    header = table.header
    if len(header) > _MOST_COLUMNS or len(set(header)) < len(header):
        return None
    sample_id, gene_id, label = map(table.named, (keys.sample_id, keys.gene_id, keys.label))
    repeating = [
        column
        for column, name in enumerate(header)
        if column in (*table.text, *sample_id) or is_id_heading(name) or _FEATURE.search(name)
        if _LEAST_REPEATS <= table.frame[name].nunique() <= len(table.frame) / _LEAST_REPEATS
    ]
    if len({*repeating, *gene_id}) < 2:
        return None
    cells = pd.DataFrame({column: table.cells(column) for column in range(len(header))})
    signs = {  # that a column names the samples, from the surest
        column: (
            column in sample_id,
            cells[column].isin(known_ids).mean() > 0.5,
            any(_determines(cells, [column], one, 1) for one in label),
            bool(_SAMPLE.search(header[column])),
        )
        for column in repeating
    }
    features = gene_id or sorted(repeating, key=lambda column: not _FEATURE.search(header[column]))
    # Of two that are as likely, the finer names the samples, and the other their patients.
    samples = sorted(signs, key=lambda one: (signs[one], cells[one].nunique()), reverse=True)
    for sample, feature in product(samples, features):
        if sample != feature and (
            value := _quantity(table, cells, [sample, feature], keys.quantity)
        ):
            if not (any(signs[sample]) or gene_id or _FEATURE.search(header[feature])):
                raise InputError(f"{table.origin} is a long table; name its samples with sample_id")
            return _pivoted(table, cells, [sample, feature, *value], keys)
    return None


def _quantity(table: RawTable, cells: pd.DataFrame, pair: list[int], name: str | None) -> list[int]:
    """The column of measurements, if these two cross."""
    if len(cells[pair].drop_duplicates()) < cells[pair].nunique().prod() / 4:
        return []
    numeric = cells.columns.difference([*table.text, *pair])
    numeric = [c for c in numeric if not is_row_numbers(table.header[c], cells[c].tolist())]
    varying = [c for c in numeric if not any(_determines(cells, [key], c, 1) for key in pair)]
    found = [c for c in table.named(*([name] if name else _QUANTITIES)) if c in varying]
    found = found or (varying if len(varying) == 1 and not name else [])
    most = _MOST_REPLICATES if name else 2
    return [column for column in found[:1] if _determines(cells, pair, column, most)]


def _determines(cells: pd.DataFrame, keys: list[int], column: int, most: float) -> bool:
    """Whether the column has on average at most so many values for each value of `keys`."""
    return cells.groupby(keys)[column].nunique().mean() <= most


def _pivoted(table: RawTable, cells: pd.DataFrame, columns: list[int], keys: Layout) -> RawTable:
    """Several values of one sample and feature, as from two panels or plates, give their median."""
    (sample, feature, value), header = columns, table.header
    if header[value].startswith("PG."):
        table = replace(table, style=table.style.also_missing("0", "Filtered"))
    values = pd.Series(table.measurements([value], cells[sample].tolist())[:, 0])
    pairs = values.groupby([cells[sample], cells[feature]])
    if (pairs.nunique() > 1).mean() > _MOST_REPEATED_PAIRS and not keys.quantity:
        raise InputError(
            f"{table.origin} has several values for many a {header[sample]} and {header[feature]}; "
            "give each visit or tissue its own sample id, under sample_id, or set quantity to "
            f"{header[value]} to take the median of replicates"
        )
    wide = pairs.median().unstack().loc[cells[sample].unique()]
    wide = wide.drop(index="", columns="", errors="ignore")  # such as totals and units
    used = table.named(*keys.clinical_columns())
    described = [c for c in cells if c in used or _determines(cells, [sample], c, 1)]
    return replace(
        table,
        frame=wide.rename_axis(header[sample]).reset_index(allow_duplicates=True),
        features="columns",
        samples=cells[[*dict.fromkeys([sample, *described])]]
        .drop_duplicates()
        .rename(columns=header.__getitem__),
        gene_ids=symbols_in(table.frame.drop(columns=header[feature]), cells[feature].tolist()),
    ).noting(
        f"Read a long table: the {header[value]} of each {header[sample]} and {header[feature]}."
    )
