"""Opens a table of any format. Its content tells the format, whatever its extension."""

import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omicsbase.errors import InputError, require_unique, some
from omicsbase.text.rows import read_lines, signature, table_rows
from omicsbench.io.formats import gct, geo
from omicsbench.io.formats.excel import sheet_rows
from omicsbench.io.formats.exports import recognised
from omicsbench.io.formats.measurements import measurements_of
from omicsbench.io.formats.orientation import by_sample, gene_column
from omicsbench.io.formats.rows import columns_of, table_of
from omicsbench.io.formats.table import Columns, RawTable
from omicsgraph.measures.measurements import Measurements

_SIGNATURES = {b"PAR1": "parquet", b"\x89HDF": "h5ad", b"\xd0\xcf\x11\xe0": "workbook"}


@dataclass(frozen=True, eq=False, repr=False)
class InMemory:
    """A DataFrame or an AnnData, where a file could stand."""

    content: Any

    def __repr__(self) -> str:
        return f"the {type(self.content).__name__}"


Source = Path | InMemory


def short_name(source: Source) -> str:
    return source.name if isinstance(source, Path) else str(source)


def container(source: Source) -> str:
    """One of text, workbook, parquet, h5ad, frame and anndata."""
    if isinstance(source, InMemory):
        return "anndata" if hasattr(source.content, "obs_names") else "frame"
    start = signature(source)
    if start == b"PK\x03\x04" and zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
                return "workbook"
    return _SIGNATURES.get(start, "text")


def _container_with(sheet: str | None, source: Source) -> str:
    if (kind := container(source)) != "workbook" and sheet is not None:
        raise InputError(f"{source} is no workbook, so it has no sheet {sheet!r}")
    return kind


def read_table(
    source: Source, *, sheet: str | None = None, as_text: Collection[str] = ()
) -> RawTable:
    """`as_text` names columns that must keep their cells as written, such as `007`."""
    kind = _container_with(sheet, source)
    if isinstance(source, InMemory) or kind in ("parquet", "h5ad"):
        from omicsbench.io.formats import frames  # loads pandas

        if isinstance(source, InMemory):
            read = frames.anndata_table if kind == "anndata" else frames.frame_table
            return recognised(read(source.content, str(source)))
        if kind == "h5ad":
            return frames.read_h5ad(source)
        return recognised(frames.frame_table(frames.read_parquet(source), str(source)))
    if kind == "workbook":
        return recognised(table_of(source, sheet_rows(source, sheet), as_text))
    lines = read_lines(source)
    if geo.is_series_matrix(lines):
        return geo.series_matrix(source, lines)
    if gct.is_gct(lines):
        return gct.gct_table(source, lines)
    return recognised(table_of(source, table_rows(source, lines), as_text))


def read_columns(
    source: Source, heading: str | None = None, *, sheet: str | None = None
) -> Columns:
    """A table of text. `heading` is a column that it should have, which helps find the header."""
    kind = _container_with(sheet, source)
    if kind in ("h5ad", "anndata"):
        return read_table(source).samples or {}
    if isinstance(source, InMemory) or kind == "parquet":
        from omicsbench.io.formats import frames

        frame = source.content if isinstance(source, InMemory) else frames.read_parquet(source)
        return frames.frame_columns(frame, str(source))
    if kind == "workbook":
        return columns_of(source, sheet_rows(source, sheet, heading))
    lines = read_lines(source)
    if geo.is_series_matrix(lines):
        return geo.series_samples(source, lines)
    if gct.is_cls(lines):
        return gct.cls_columns(source, lines)
    return columns_of(source, table_rows(source, lines, heading))


def read_measurements(path: Path, features: str | None, sheet: str | None = None) -> Measurements:
    """A table that holds nothing but ids, annotation and measurements."""
    table = read_table(path, sheet=sheet)
    if table.features and features not in (None, table.features):
        raise InputError(f"the format of {path} has its genes in {table.features}, not {features}")
    if (features := features or table.features) not in ("rows", "columns"):
        raise InputError(f"say where {path} has its genes: --features rows or --features columns")
    if features == "rows":
        table = by_sample(table)
    if features == "columns" and table.ordered and not table.written:
        ids, samples = -1, [f"row {row + 1}" for row in range(len(table.values))]
    else:
        ids = gene_column(table) if features == "columns" else 0
        samples = table.cells(ids)
    if "" in samples:
        raise InputError(f"{table.place(samples.index(''), ids)}: the cell holds no id")
    require_unique(samples, f"{path} repeats the sample")
    others = range(ids + 1, len(table.header))
    if text := {c for c in table.written.keys() & others if table.is_text(c)}:
        table = table.noting(f"Left out the text of {some(table.header[c] for c in sorted(text))}.")
    return measurements_of(table, samples, [column for column in others if column not in text])
