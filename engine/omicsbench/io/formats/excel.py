"""Reads a sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from omicsbase.errors import InputError, some, suggest
from omicsbase.limits import require_size
from omicsbase.text.rows import TextRow, from_header
from omicsbench.io.formats.table import folded, matching_headings

_ROWS_ABOVE_HEADER = 10


def sheet_rows(
    path: Path, sheet: str | int | None, heading: str | None = None
) -> Iterator[TextRow]:
    """`sheet` is a name, or a position from 0. It may be left out if only one sheet qualifies."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = _asked_for(sheet, book.sheet_names, path)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None
    filled = {name: one for name, one in sheets.items() if one.height}
    headed = {
        name: one
        for name, one in filled.items()
        if heading
        and any(
            folded(heading) == folded(str(cell))
            for row in one.to_python(nrows=_ROWS_ABOVE_HEADER)
            for cell in row
        )
    }
    candidates = headed or filled
    if not candidates:
        raise InputError(f"{path} has no cell with a value")
    if len(candidates) > 1:
        key = "samples_sheet" if heading else "sheet"
        raise InputError(f"{path} has the sheets {some(candidates, 15)}; name one with {key}")
    (chosen,) = candidates.values()
    require_size(str(path), chosen.height, chosen.width)
    rows = (
        TextRow(line, [_text(cell) for cell in cells])
        for line, cells in enumerate(chosen.to_python(), start=(chosen.start or (0,))[0] + 1)
    )
    return from_header(
        path, (r for r in rows if any(map(str.strip, r.cells))), chosen.width, heading
    )


def _asked_for(sheet: str | int | None, names: list[str], path: Path) -> list[str]:
    if sheet is None:
        return names
    found = [sheet] if isinstance(sheet, int) else matching_headings(sheet, names)
    if not found or found[0] >= len(names):
        raise InputError(f"{path} has no sheet {sheet!r}; {suggest(str(sheet), names)}")
    return [names[found[0]]]


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat().removesuffix("T00:00:00") if isinstance(cell, date) else str(cell)
