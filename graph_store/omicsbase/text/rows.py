"""Splits a delimited text file into rows of cells."""

import bz2
import csv
import gzip
import logging
import lzma
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, dropwhile, groupby, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from bs4.dammit import UnicodeDammit

from omicsbase.errors import InputError, some
from omicsbase.limits import MAX_BYTES, require_size

if TYPE_CHECKING:
    from _csv import Reader

# In order of trust: commas and spaces also occur inside the cells of files split by the others.
_SEPARATORS = "\t;, |"
_ROWS_TO_INSPECT = 60
_MOST_TITLE_ROWS = 8

# It logs about bytes that are no text, which get an error of ours.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


class TextRow(NamedTuple):
    line: int
    cells: list[str]


def signature(path: Path) -> bytes:
    """A file's first bytes. They tell its format, where its extension often does not."""
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    """The text of a local file, which may be compressed."""
    start, raw = signature(path), bytearray()
    opener = next((one for mark, one in _OPENERS.items() if start.startswith(mark)), open)
    try:
        with opener(path, "rb") as file:
            while (size := max(len(raw), path.stat().st_size)) <= MAX_BYTES and (
                more := file.read(2**26)
            ):
                raw += more
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
    if size > MAX_BYTES:
        raise InputError(f"{path} holds over {MAX_BYTES / 1e9:g} GB of text, which is the limit")
    text = UnicodeDammit(bytes(raw), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text file; save it as CSV or TSV in UTF-8")
    return unicodedata.normalize("NFC", text)


def read_lines(path: Path) -> list[str]:
    # str.splitlines would also split at form feeds and the like.
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def read_rows(path: Path, *, ragged: bool = False) -> Iterator[TextRow]:
    return table_rows(path, read_lines(path), ragged=ragged)


def table_rows(
    path: Path, lines: list[str], heading: str | None = None, *, ragged: bool = False
) -> Iterator[TextRow]:
    """The table's rows, without blank rows, or titles and comments above it."""
    separator, width = _layout(lines)
    if width < 2:
        raise InputError(
            f"{path} holds no table: it needs two or more columns, "
            "separated by commas, tabs or semicolons"
        )
    require_size(str(path), len(lines), width)
    return from_header(path, split_rows(path, lines, separator), width, heading, ragged=ragged)


def from_header(
    path: Path, rows: Iterator[TextRow], width: int, heading: str | None, *, ragged: bool = False
) -> Iterator[TextRow]:
    """`heading` is a column that the caller expects, which settles where the header is.

    In a `ragged` table, a short row is no title.
    """
    head = list(islice(rows, _ROWS_TO_INSPECT))
    if any(row.cells[0] in ("#STRING", "#NUMBER") for row in head):  # cBioPortal's column types
        head = list(dropwhile(lambda row: row.cells[0].startswith("#"), head))
    starts = [n for n, row in enumerate(head) if heading and _names(row.cells, heading)]
    # A word that stands in several rows, or far down, is a value and not a heading.
    if len(starts) != 1 or starts[0] > _MOST_TITLE_ROWS:
        fullest = 0 if ragged else max((len(_filled(row.cells)) for row in head), default=0)
        starts = [n for n, row in enumerate(head) if not _is_preamble(row.cells, width, fullest)]
    if not starts:
        raise InputError(f"{path} holds no row with more than one value")
    return chain(head[starts[0] :], rows)


def _only_member(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX/" in n)]
        if len(names) != 1:
            raise InputError(f"{path} holds {some(names) or 'nothing'}; unpack the one to read")
        return archive.open(names[0])


_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zX": lzma.open,
    b"PK\x03\x04": _only_member,
}


def split_rows(path: Path, lines: list[str], separator: str) -> Iterator[TextRow]:
    reader, done = _reader(lines, separator), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 or (cells and cells[-1].endswith("\n")):
                # A cell may span lines, but a stray quote must not swallow the rows below it.
                list(_reader(lines[done : reader.line_num], separator, strict=True))
            if any(map(str.strip, cells)):
                yield TextRow(done + 1, cells)
            done = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {done + 1}: is a quote left open? ({error!s:.60})"
        ) from None


def _reader(lines: list[str], separator: str, *, strict: bool = False) -> "Reader":
    # Trailing spaces would make an extra column where spaces are the separator.
    trimmed = (line.rstrip(" ") + "\n" for line in lines)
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


def _filled(cells: list[str]) -> list[int]:
    return [position for position, cell in enumerate(cells) if cell.strip()]


def _is_preamble(cells: list[str], width: int, fullest: int) -> bool:
    """`fullest` is the most cells that a row fills, or 0 where short rows are usual."""
    filled = _filled(cells)
    if cells[0].startswith(("#", "sep=")) and filled[-1] + 1 != width:
        return True
    # R's write.table leaves the header one cell short.
    return filled == [0] or bool(fullest and (len(cells) < width - 1 or len(filled) < fullest / 2))
