"""Reads DataFrames, parquet files and AnnData."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, require_unique
from omicsbase.limits import require_size
from omicsbase.text.numbers import number_text, parse_number
from omicsbench.io.formats.orientation import SYMBOLS
from omicsbench.io.formats.table import Columns, RawTable

_LARGEST_EXACT = 2**53


def frame_table(frame: pd.DataFrame, origin: str) -> RawTable:
    require_size(origin, *frame.shape)
    if frame.empty:
        raise InputError(f"{origin} has no rows, or no columns")
    frame = _with_index(frame)
    header = [str(name).strip() for name in frame.columns]
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    values = np.empty(frame.shape)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    written = {}
    # Long numbers are ids, whose last digits a float would lose.
    for column in np.flatnonzero(~numeric | (np.abs(values[0]) > _LARGEST_EXACT)).tolist():
        written[column] = dict(enumerate(_cells(frame.iloc[:, column])))
        values[:, column] = np.array([*map(parse_number, written[column].values())], np.float64)

    def place(row: int, column: int) -> str:
        return f"{origin}, row {row + 1}, column {header[column][:40]!r}"

    return RawTable(origin, header, values, written, place, ordered=True)


def frame_columns(frame: pd.DataFrame, origin: str) -> Columns:
    if not len(frame):
        raise InputError(f"{origin} has no rows")
    frame = _with_index(frame)
    if frame.empty:
        raise InputError(f"{origin} has no columns")
    header = [str(name).strip() for name in frame.columns]
    require_unique(header, f"{origin} repeats the column")
    return {name: _cells(frame.iloc[:, column]) for column, name in enumerate(header)}


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as opened, pq.ParquetFile(opened) as file:
            require_size(str(path), file.metadata.num_rows, file.metadata.num_columns)
            return file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path} as parquet: {error!s:.120}") from None


def read_h5ad(path: Path) -> RawTable:
    import anndata

    try:
        with warnings.catch_warnings(action="ignore"):  # about repeated names, which we handle
            data = anndata.read_h5ad(path, backed="r")
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot read {path} as AnnData: {error!s:.120}") from None
    try:
        return anndata_table(data, str(path))
    finally:
        data.file.close()


def anndata_table(data: Any, origin: str) -> RawTable:
    """`X` holds the measurements, `obs` the sample table, and `var` perhaps the gene symbols."""
    require_size(origin, *data.shape)
    try:
        matrix = data.X[:]
    except (KeyError, TypeError):
        raise InputError(f"{origin} has no X; put the measurements there") from None
    dense = matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)
    table = frame_table(pd.DataFrame(dense, data.obs_names.rename(None), data.var_names), origin)
    symbols = [name for name in data.var.columns if SYMBOLS.fullmatch(str(name))]
    return replace(
        table,
        features="columns",
        samples=frame_columns(data.obs, origin),
        gene_ids=dict(zip(table.header[1:], _cells(data.var[symbols[0]]), strict=True))
        if symbols
        else {},
    )


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The index as first columns, unless it is the default one."""
    index = frame.index
    if index.name is None and index.equals(pd.RangeIndex(len(frame))):
        return frame
    levels = index.to_frame(index=False)
    levels.columns = ["" if name is None or name in frame else name for name in index.names]
    return pd.concat([levels, frame.reset_index(drop=True)], axis=1)


def _cells(column: pd.Series) -> list[str]:
    return [
        "" if blank else number_text(cell) if isinstance(cell, float) else str(cell).strip()
        for cell, blank in zip(column.tolist(), column.isna(), strict=True)
    ]
