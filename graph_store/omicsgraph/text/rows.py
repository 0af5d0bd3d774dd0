"""Splits a delimited text file into rows of cells."""

import bz2
import csv
import gzip
import io
import logging
import lzma
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bs4.dammit import UnicodeDammit

from omicsgraph.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

# In order of trust: commas and spaces also occur inside the cells of files split by the others.
_SEPARATORS = "\t;, |"
_ROWS_TO_INSPECT = 60
_MOST_TITLE_ROWS = 8
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

# It logs about bytes that are no text, which get an error of ours.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    """The text of a local file, unpacked if its extension says so."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            raw = file.read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text file; save it as CSV or TSV in UTF-8")
    return unicodedata.normalize("NFC", text)


def read_rows(path: Path, heading: str | None = None, *, ragged: bool = False) -> Iterator[Row]:
    """Yield the table's rows, without blank rows, or titles and comments above it.

    `heading` is a column that the caller expects, which settles where the header is. In a
    `ragged` table, a short row is no title.
    """
    lines = io.StringIO(read_text(path), newline=None).readlines()
    separator, width = _layout(lines)
    if width < 2:
        raise InputError(
            f"{path} holds no table: it needs two or more columns, "
            "separated by commas, tabs or semicolons"
        )
    rows = _all_rows(path, lines, separator)
    head = list(islice(rows, _ROWS_TO_INSPECT))
    starts = [n for n, row in enumerate(head) if heading and _names(row.cells, heading)]
    # A word that stands in several rows, or far down, is a value and not a heading.
    if len(starts) != 1 or starts[0] > _MOST_TITLE_ROWS:
        starts = [n for n, row in enumerate(head) if not _is_preamble(row.cells, width, ragged)]
    if not starts:
        raise InputError(f"{path} holds no row with more than one value")
    return chain(head[starts[0] :], rows)


def _all_rows(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    reader, done = _reader(lines, separator), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 or (cells and cells[-1].endswith("\n")):
                # A cell may span lines, but a stray quote must not swallow the rows below it.
                list(_reader(lines[done : reader.line_num], separator, strict=True))
            if "".join(cells).strip():
                yield Row(done + 1, cells)
            done = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {done + 1}: is a quote left open? ({error!s:.60})"
        ) from None


def _reader(lines: list[str], separator: str, *, strict: bool = False) -> "Reader":
    # Trailing spaces would make an extra column where spaces are the separator.
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)


def _layout(lines: list[str]) -> tuple[str, int]:
    """The separator that splits the most rows on end, and the usual width that it gives.

    A mark that is in every cell, such as a decimal comma, still loses by the header.
    """
    content = (line for line in lines if line.strip() and not line.startswith(("#", "sep=")))
    head = list(islice(content, _ROWS_TO_INSPECT))
    best = (0, ",", 0)
    for separator in _SEPARATORS:
        try:
            widths = [len(next(_reader([line], separator))) for line in head]
        except csv.Error:
            continue
        counts = Counter(width for width in widths if width > 1)
        usual = max(counts, key=lambda width: (counts[width], width), default=0)
        # Any prose splits on spaces, so there only rows of the usual width count.
        split = [w == usual if separator == " " else w > 1 for w in widths]
        run = max((len(list(rows)) for fits, rows in groupby(split) if fits), default=0)
        if run > best[0]:
            best = (run, separator, usual)
    return best[1:]


def _names(cells: list[str], heading: str) -> bool:
    return not cells[0].startswith("#") and heading.casefold() in (
        c.strip().casefold() for c in cells
    )


def _is_preamble(cells: list[str], width: int, ragged: bool) -> bool:
    filled = [position for position, cell in enumerate(cells) if cell.strip()]
    if cells[0].startswith(("#", "sep=")) and filled[-1] + 1 != width:
        return True
    # R's write.table leaves the header one cell short.
    return filled == [0] or (not ragged and len(cells) < width - 1)
