"""Writes a matrix or a table to a file that other tools open."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, some
from omicsbase.paths import PathName, typed_path
from omicsbase.staging import new_file
from omicsbase.text.formulas import as_text, map_text
from omicsgraph.storage.matrix import Matrix

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def export_table(table: pd.DataFrame, path: PathName, *, replace: bool = False) -> None:
    _write_parts([table], typed_path(path), replace)


def export_matrix(matrix: Matrix, path: PathName, *, replace: bool = False) -> None:
    """As a table, a band at a time, or as the arrays `values` and `gene` of a .npz file."""
    path, chunks = typed_path(path), matrix.chunks
    if path.suffix.lower() == ".npz":
        with new_file(path, replace=replace) as partial, partial.open("wb") as file:
            np.savez(file, values=chunks.among(np.arange(chunks.size)), gene=np.array(matrix.genes))
        return
    genes = pd.Index(matrix.genes, name="gene")
    bands = (pd.DataFrame(chunks.band(rows), genes[rows], matrix.genes) for rows in chunks.spans())
    _write_parts((band.reset_index(allow_duplicates=True) for band in bands), path, replace)


def separator_of(path: Path) -> str:
    if (separator := _SEPARATORS.get(path.suffix.lower())) is None:
        raise InputError(f"{path.name} does not end in {some(_SEPARATORS)}")
    return separator


def _write_parts(parts: Iterable[pd.DataFrame], path: Path, replace: bool) -> None:
    separator = separator_of(path)
    with (
        new_file(path, replace=replace) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        for number, part in enumerate(parts):
            safe = map_text(part, as_text)
            safe.to_csv(file, sep=separator, header=not number, index=False, lineterminator="\n")
