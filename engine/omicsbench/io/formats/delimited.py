"""Reads delimited text into a DataFrame. Arrow parses it, once the header is found."""

import csv
import io
from collections.abc import Collection, Iterable
from itertools import dropwhile, islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from omicsbase.errors import InputError
from omicsbase.limits import require_size
from omicsbase.text.numbers import BOOLEANS, MISSING, NumberStyle, decimal_mark
from omicsbase.text.rows import TextRow, find_separator, split_rows
from omicsbench.io.formats.table import RawTable, as_cells, folded
from omicsbench.io.keys import Layout
from omicsbench.io.names import is_id_heading

_ROWS_TO_INSPECT, _MOST_TITLE_ROWS = 25, 8
_LEADING_COLUMNS = 3  # where ids are, which must stay as written even if they look like numbers
_SAMPLED_ROWS, _SAMPLED_COLUMNS = 100, 200  # for the decimal mark
_BLANKS = sorted({*MISSING, *(word.upper() for word in MISSING), "NaN"})


def delimited_table(
    origin: object, lines: list[str], keys: Layout, as_text: Collection[str] = ()
) -> RawTable:
    """`as_text` names the columns or rows whose cells must stay as they were written."""
    separator = keys.separator or find_separator(origin, lines)
    header, body = _header_and_body(origin, lines, separator, None, keys.header_row)
    if keys.decimal:
        style = NumberStyle.with_thousands(keys.decimal)
    else:
        sampled = csv.reader(body[:: len(body) // _SAMPLED_ROWS + 1], delimiter=separator)
        cells = [row[1 :: len(row) // _SAMPLED_COLUMNS + 1] for row in sampled]
        style = NumberStyle(decimal_mark(origin, cells, "set decimal to the decimal mark"))
    wanted = {folded(name) for name in as_text if name}
    first_row = next(csv.reader(body, delimiter=separator))
    if sum(folded(cell) in BOOLEANS for cell in first_row) > len(first_row) / 2:  # mutations
        style = style._replace(has_booleans=True)
    words = {column for column, cell in enumerate(first_row) if style.parse(cell) is None}
    has_text_row = any(folded(line[: line.find(separator)].strip('"')) in wanted for line in body)
    is_text = [
        column < _LEADING_COLUMNS
        or column in words
        or has_text_row
        or folded(name) in wanted
        or is_id_heading(name)
        for column, name in enumerate(header)
    ]
    return RawTable(str(origin), _frame(origin, header, body, separator, is_text, style), style)


def delimited_text(origin: object, lines: list[str], heading: str | None = None) -> pd.DataFrame:
    """Every cell as text. `heading` is a column that the table should have."""
    separator = find_separator(origin, lines)
    header, body = _header_and_body(origin, [*lines, ""], separator, heading, None)
    return _frame(origin, header, body, separator, [True] * len(header), NumberStyle())


def as_lines(rows: Iterable[Iterable[str]], separator: str = "\t") -> list[str]:
    """A line per row, with quotes where a cell needs them."""
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\0")
    writer.writerows([cell.replace("\n", " ").replace("\r", " ") for cell in row] for row in rows)
    return text.getvalue().split("\0")


def _frame(
    origin: object,
    header: list[str],
    body: list[str],
    separator: str,
    is_text: list[bool],
    style: NumberStyle,
) -> pd.DataFrame:
    content = pa.py_buffer("\n".join([*body, ""]).encode())
    types = {
        str(column): pa.string() if one else pa.float64() for column, one in enumerate(is_text)
    }

    def read(known: dict[str, pa.DataType]) -> pd.DataFrame:
        return pa.csv.read_csv(
            content,
            # Few blocks, since each costs time for every column.
            pa.csv.ReadOptions(column_names=[*types], block_size=2**28),
            pa.csv.ParseOptions(delimiter=separator),
            pa.csv.ConvertOptions(
                column_types=known,
                null_values=_BLANKS,
                true_values=[],
                false_values=[],
                decimal_point=style.decimal,
            ),
        ).to_pandas()

    try:
        try:
            frame = read(types)
        except pa.ArrowInvalid:  # a word among numbers; to infer every type takes thrice as long
            frame = read({name: one for name, one in types.items() if one == pa.string()})
    except pa.ArrowInvalid as error:
        raise InputError(f"cannot read {origin} as a table: {error!s:.120}") from None
    pa.default_memory_pool().release_unused()  # several times the size of the table
    frame.columns = header
    filled = [bool(name or any(as_cells(frame.iloc[:, c]))) for c, name in enumerate(header)]
    return frame if all(filled) else frame.loc[:, filled]


def _header_and_body(
    origin: object, lines: list[str], separator: str, heading: str | None, header_row: int | None
) -> tuple[list[str], list[str]]:
    """The headings, and a line of as many cells for each row below them."""
    rows = dropwhile(lambda row: row.line < (header_row or 0), split_rows(origin, lines, separator))
    head = list(islice(rows, _ROWS_TO_INSPECT))
    head = head if header_row else _from_header(head, heading)
    if len(head) < 2:
        raise InputError(f"{origin} has a header but no rows")
    header, below = [cell.strip() for cell in head[0].cells], [row.cells for row in head[1:]]
    # R's write.table gives row names no heading. One long row alone is a mistake in that row.
    if all(len(cells) == len(header) + 1 for cells in below) and any(c[-1].strip() for c in below):
        header.insert(0, "")
    require_size(str(origin), len(lines), len(header))
    start, width = head[1].line - 1, len(header)
    body = [line for line in lines[start:] if line.strip(f'{separator} \t"')]
    if separator != " " and all(_is_plain(line, separator, width) for line in body):
        return header, body
    rest = list(split_rows(origin, [""] * start + lines[start:], separator))
    if (
        len(rest[-1].cells) < width <= min(len(row.cells) for row in rest[:-1] or head)
        and lines[-1]
    ):
        raise InputError(f"{origin} ends in the middle of line {rest[-1].line}; is it cut short?")
    while len(rest) > 1 and len(rest[-1].cells) == 1:  # a note below the table
        rest.pop()
    return header, as_lines((_of_width(origin, row, width) for row in rest), separator)[:-1]


def _is_plain(line: str, separator: str, width: int) -> bool:
    """Whether it is one whole row, which needs no padding and no trimming."""
    plain_quotes = '"' not in line or not (line.count('"') % 2 or ' "' in line)
    return plain_quotes and line.count(separator) == width - 1 and "\r" not in line


def _of_width(origin: object, row: TextRow, width: int) -> list[str]:
    if "".join(row.cells[width:]).strip():
        raise InputError(
            f"{origin}, line {row.line}: {len(row.cells)} cells, but the header has {width}"
        )
    return row.cells[:width] + [""] * (width - len(row.cells))


def _from_header(head: list[TextRow], heading: str | None) -> list[TextRow]:
    """The header has the expected heading or, failing that, is the first row that is no title."""
    if any(row.cells[0] in ("#STRING", "#NUMBER") for row in head):  # cBioPortal's column types
        head = list(dropwhile(lambda row: row.cells[0].startswith("#"), head))
    starts = [
        position
        for position, (_, cells) in enumerate(head)
        if heading and folded(heading) in map(folded, cells) and not cells[0].startswith("#")
    ]
    # A word that stands in several rows, or far down, is a value and not a heading.
    if len(starts) == 1 and starts[0] <= _MOST_TITLE_ROWS:
        return head[starts[0] :]
    filled = [len(cells) - [*map(str.strip, cells)].count("") for _, cells in head]
    width = max((len(row.cells) for row in head[len(head) // 2 :]), default=0)
    for position, (_, cells) in enumerate(head):
        is_comment = cells[0].startswith(("#", "sep=")) and filled[position] < width
        is_short = len(cells) < min(width, max(filled)) - 1 or filled[position] < max(filled) / 2
        if not (is_comment or is_short or (filled[position] == 1 and cells[0].strip())):
            return head[position:]
    return []
