"""Reads DataFrames, parquet files and AnnData."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from omicsbase.errors import InputError, require_known, require_unique
from omicsbase.limits import require_size
from omicsbench.io.formats.orientation import symbols_in
from omicsbench.io.formats.table import RawTable, as_cells, is_row_numbers
from omicsbench.io.names import SAMPLE_HEADING
from omicsbench.io.sources import InMemory, Source


def frame_table(frame: pd.DataFrame, origin: str) -> RawTable:
    require_size(origin, *frame.shape)
    frame = _with_index(frame, origin)
    flags = [name for name, dtype in frame.dtypes.items() if dtype.kind == "b"]
    if len(flags) > len(frame.columns) / 2:  # mutations; a few are rather clinical
        frame = frame.astype(dict.fromkeys(flags, float))
    return RawTable(origin, frame, ordered=True)


def frame_text(frame: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Every cell as text, without surrounding spaces."""
    frame = _with_index(frame, origin)
    require_unique(frame.columns, f"{origin} repeats the column")
    return pd.DataFrame({name: as_cells(cells) for name, cells in frame.items()}, dtype=object)


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        with path.open("rb") as opened, pq.ParquetFile(opened) as file:
            require_size(str(path), file.metadata.num_rows, file.metadata.num_columns)
            return file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path} as parquet: {error!s:.120}") from None


def frame_of(source: Source) -> pd.DataFrame:
    return source.content if isinstance(source, InMemory) else read_parquet(source)


@contextmanager
def anndata_of(source: Source) -> Iterator[Any]:
    if isinstance(source, InMemory):
        yield source.content
        return
    import anndata

    try:
        with warnings.catch_warnings(action="ignore"):  # about repeated names, which we handle
            data = anndata.read_h5ad(source, backed="r")
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot read {source} as AnnData ({error!s:.80}); other HDF5 files, such as loom and "
            "10x's, are not read"
        ) from None
    with closing(data.file):
        yield data


def anndata_table(data: Any, origin: str, quantity: str | None) -> RawTable:
    """`quantity` is X, raw or a layer. `obs` is the sample table, and `var` may have symbols."""
    layers = [*filter(None, data.layers), *([] if data.raw is None else ["raw"])]
    quantity = require_known(quantity or "X", ["X", *layers], "quantity")
    holder = data.raw if quantity == "raw" else data
    require_size(origin, *holder.shape)
    try:
        matrix = (holder.X if quantity in ("X", "raw") else data.layers[quantity])[:]
    except (KeyError, TypeError):
        raise InputError(f"{origin} has no X; set quantity to one of {layers}") from None
    dense = matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)
    obs = data.obs
    headed = [name for name in obs if SAMPLE_HEADING.fullmatch(str(name)) and obs[name].is_unique]
    if headed and is_row_numbers("", as_cells(obs.index)):  # AnnData's default names
        obs = obs.set_index(headed[0])
    table = frame_table(pd.DataFrame(dense, obs.index.rename(None), holder.var_names), origin)
    ids = symbols_in(holder.var, table.header[1:])
    return replace(table, features="columns", samples=frame_text(obs, origin), gene_ids=ids)


def _with_index(frame: pd.DataFrame, origin: str) -> pd.DataFrame:
    """The index as first columns, unless it is the default one."""
    index = frame.index
    if index.name is not None or not index.equals(pd.RangeIndex(len(frame))):
        levels = index.to_frame(index=False)
        levels.columns = ["" if name is None or name in frame else name for name in index.names]
        frame = pd.concat([levels, frame.reset_index(drop=True)], axis=1)
    if frame.empty:
        raise InputError(f"{origin} has no {'columns' if len(frame) else 'rows'}")
    return frame.set_axis([str(name).strip() for name in frame.columns], axis=1)
