"""Splits a delimited text file into rows of cells."""

import csv
import io
import lzma
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zipfile import BadZipFile

import fsspec
from bs4.dammit import UnicodeDammit

from omicsgraph.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

# In order of trust: commas and spaces also occur inside the cells of files split by the others.
_SEPARATORS = "\t;,| "
_ROWS_TO_INSPECT = 60


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    """The text of a local file, unpacked if its extension says so."""
    try:
        # Opened here so that fsspec never takes a file's name for a URL or a pattern.
        with path.open("rb") as file:
            unpack = fsspec.compression.compr[fsspec.utils.infer_compression(path.name)]
            raw = unpack(file, mode="rb").read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text file; save it as CSV or TSV in UTF-8")
    return unicodedata.normalize("NFC", text)


def read_rows(path: Path) -> Iterator[Row]:
    """Yield the table's rows, without blank rows, or titles and comments above it."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    separator, width = _layout(lines)
    if width < 2:
        raise InputError(
            f"{path} holds no table: it needs two or more columns, "
            "separated by commas, tabs or semicolons"
        )
    reader = _reader(lines, separator)
    started, next_line = False, 1
    try:
        for cells in reader:
            if reader.line_num == len(lines) and cells and cells[-1].endswith("\n"):
                raise csv.Error("the file ends inside a cell")
            line, next_line = next_line, reader.line_num + 1
            if "".join(cells).strip() and (started or not _is_preamble(cells, width)):
                started = True
                yield Row(line, cells)
    except csv.Error as error:
        raise InputError(f"{path}, line {next_line}: {error}; is a quote left open?") from None
    if not started:
        raise InputError(f"{path} holds no row with more than one value")


def _reader(lines: list[str], separator: str) -> "Reader":
    # Trailing spaces would make an extra column where spaces are the separator.
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True)


def _layout(lines: list[str]) -> tuple[str, int]:
    """The separator that gives the most rows one same width, and that width."""
    content = (line for line in lines if line.strip() and not line.startswith(("#", "sep=")))
    head = list(islice(content, _ROWS_TO_INSPECT))
    fits = {}
    for separator in _SEPARATORS:
        try:
            widths = Counter(len(cells) for cells in _reader(head, separator) if len(cells) > 1)
        except csv.Error:
            continue
        if widths:
            # Rows that leave out trailing blanks still speak for their separator.
            fits[separator] = (widths.total(), max(widths, key=lambda w: (widths[w], w)))
    most = max((rows for rows, _ in fits.values()), default=0)
    good = ((separator, width) for separator, (rows, width) in fits.items() if rows > 0.9 * most)
    return next(good, (",", 0))


def _is_preamble(cells: list[str], width: int) -> bool:
    filled = [position for position, cell in enumerate(cells) if cell.strip()]
    if cells[0].startswith(("#", "sep=")) and filled[-1] + 1 != width:
        return True
    # R's write.table leaves the header one cell short.
    return filled == [0] or len(cells) < width - 1
