"""Tables with a header: of text, or of measurements with an id on each row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from omicsgraph.errors import InputError, some
from omicsgraph.text.numbers import NumberReader
from omicsgraph.text.rows import Row, read_rows


@dataclass(frozen=True, eq=False)
class Measurements:
    rows: list[str]
    columns: list[str]
    values: np.ndarray  # float64 [rows, columns], NaN where missing

    def transposed(self) -> "Measurements":
        return Measurements(self.columns, self.rows, self.values.T)


def read_columns(path: Path, heading: str | None = None) -> dict[str, list[str]]:
    """Each column's cells as text, without surrounding spaces."""
    header, rows = _header_and_rows(path, read_rows(path, heading), pad=True)
    columns = zip(*([cell.strip() for cell in row.cells] for row in rows), strict=True)
    named = [(name, list(cells)) for name, cells in zip(header, columns, strict=True)]
    named = [(name, cells) for name, cells in named if name or any(cells)]
    require_unique((name for name, _ in named), f"{path} repeats the column")
    return dict(named)


def read_measurements(path: Path) -> Measurements:
    """A table whose first column holds ids, and all others numbers."""
    header, rows = _header_and_rows(path, read_rows(path), pad=False)
    numbers, ids, values = NumberReader(path), [], []
    columns = header[1:]
    for line, cells in rows:
        if not cells[0].strip():
            raise InputError(f"{path}, line {line}: the first column holds no id")
        ids.append(cells[0].strip())
        values.append(numbers.read(cells[1:], line, columns))
    numbers.finish()
    matrix = np.array(values)
    unnamed = np.array([not name for name in columns])
    if (stray := unnamed & ~np.isnan(matrix).all(axis=0)).any():
        raise InputError(f"{path}: column {stray.argmax() + 2} holds numbers but has no name")
    columns = [name for name in columns if name]
    require_unique(columns, f"{path} repeats the column")
    require_unique(ids, f"{path} repeats the row")
    return Measurements(ids, columns, matrix[:, ~unnamed])


def require_unique(names: Iterable[str], complaint: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{complaint} {some(repeated)}; keep one of each, or rename them")


def _header_and_rows(
    path: Path, rows: Iterator[Row], *, pad: bool
) -> tuple[list[str], Iterator[Row]]:
    """The header, and rows of its width. Only with `pad` may a row leave out trailing blanks."""
    header = [cell.strip() for cell in next(rows).cells]
    first = list(islice(rows, 20))
    if not first:
        raise InputError(f"{path} has a header but no rows")
    # R's write.table gives row names no header cell. One long row alone is a mistake in that row.
    wider = all(len(row.cells) == len(header) + 1 for row in first)
    if wider and any(row.cells[-1].strip() for row in first):
        header.insert(0, "")

    def fit(row: Row) -> Row:
        short = len(header) - len(row.cells)
        if "".join(row.cells[len(header) :]).strip() or (not pad and any(header[len(row.cells) :])):
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the header has {len(header)}"
            )
        return Row(row.line, row.cells[: len(header)] + [""] * short) if short else row

    return header, map(fit, chain(first, rows))
