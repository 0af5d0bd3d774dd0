"""Where a table comes from: a file, whose content tells its kind, or an object in memory."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omicsbase.errors import InputError

_SIGNATURES = {b"PAR1": "frame", b"\x89HDF": "anndata", b"\xd0\xcf\x11\xe0": "workbook"}


@dataclass(frozen=True, eq=False, repr=False)
class InMemory:
    """A DataFrame or an AnnData, where a file could stand."""

    content: Any
    name: str  # in messages, where a file's would stand

    def __repr__(self) -> str:
        return self.name


Source = Path | InMemory


def container(source: Source) -> str:
    """One of text, workbook, frame (also a parquet file) and anndata."""
    if isinstance(source, InMemory):
        return "anndata" if hasattr(source.content, "obs_names") else "frame"
    try:
        with source.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None
    if zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
                return "workbook"
    return _SIGNATURES.get(start, "text")
