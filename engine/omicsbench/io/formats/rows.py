"""From the rows of a text file or a sheet to a table."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from omicsbase.errors import InputError, require_unique
from omicsbase.text.numbers import NumberReader, parse_number
from omicsbase.text.rows import TextRow
from omicsbench.io.formats.table import Columns, RawTable, folded

_LEADING_COLUMNS = 3  # where ids are, which must stay as written even if they look like numbers


def columns_of(path: Path, rows: Iterator[TextRow]) -> Columns:
    """Each column's cells as text, without surrounding spaces."""
    header, body = _header_and_rows(path, rows, pad=True)
    columns = zip(*([cell.strip() for cell in row.cells] for row in body), strict=True)
    named = [(name, list(cells)) for name, cells in zip(header, columns, strict=True)]
    named = [(name, cells) for name, cells in named if name or any(cells)]
    require_unique((name for name, _ in named), f"{path} repeats the column")
    return dict(named)


def table_of(path: Path, rows: Iterator[TextRow], as_text: Collection[str] = ()) -> RawTable:
    """`as_text` names the columns or rows whose cells must stay as they were written."""
    header, body = _header_and_rows(path, rows, pad=False)
    wanted = {folded(name) for name in as_text if name}
    named = {column for column, name in enumerate(header) if folded(name) in wanted}
    kept = named | set(range(min(_LEADING_COLUMNS, len(header))))
    worded = {0} | named  # their marks say nothing about the file's decimal mark
    written: dict[int, dict[int, str]] = defaultdict(dict)
    numbers, values, lines = NumberReader(path), [], []
    for row, (line, cells) in enumerate(body):
        for column in range(len(cells)) if folded(cells[0]) in wanted else kept | worded:
            written[column][row] = cells[column].strip()
        for column in worded:
            cells[column] = ""
        parsed, words = numbers.read(cells, line, header)
        for column in worded:
            parsed[column] = parse_number(written[column][row])
        for column in words:
            written[column][row] = cells[column].strip()
        if len(words) < max(len(cells) / 2, 2 * _LEADING_COLUMNS):  # else it is a row of words
            worded.update(words)
        values.append(parsed)
        lines.append(line)
    numbers.finish()

    def place(row: int, column: int) -> str:
        return f"{path}, line {lines[row]}, column {header[column][:40] or column + 1!r}"

    table = RawTable(str(path), header, np.array(values), dict(written), place)
    blank = {c for c, name in enumerate(header) if not name and not any(table.cells(c))}
    return table.select([c for c in range(len(header)) if c not in blank]) if blank else table


def _header_and_rows(
    path: Path, rows: Iterator[TextRow], *, pad: bool
) -> tuple[list[str], Iterator[TextRow]]:
    """The header, and rows of its width. Only with `pad` may a row leave out trailing blanks."""
    header = [cell.strip() for cell in next(rows).cells]
    first = list(islice(rows, 20))
    if not first:
        raise InputError(f"{path} has a header but no rows")
    # R's write.table gives row names no header cell. One long row alone is a mistake in that row.
    wider = all(len(row.cells) == len(header) + 1 for row in first)
    if wider and any(row.cells[-1].strip() for row in first):
        header.insert(0, "")

    def fit(row: TextRow) -> TextRow:
        short = len(header) - len(row.cells)
        if "".join(row.cells[len(header) :]).strip() or (not pad and any(header[len(row.cells) :])):
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the header has {len(header)}"
            )
        return TextRow(row.line, row.cells[: len(header)] + [""] * short) if short else row

    return header, map(fit, chain(first, rows))
