"""Reads a sheet of an Excel or OpenDocument workbook."""

import unicodedata
from datetime import date
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from omicsbase.errors import InputError, some, suggest
from omicsbase.limits import require_size
from omicsbench.io.formats.delimited import as_lines
from omicsbench.io.formats.table import matching_headings

_ROWS_ABOVE_HEADER = 10


def sheet_lines(path: Path, sheet: str | int | None, heading: str | None = None) -> list[str]:
    """A line of tab-separated text for each of the sheet's rows.

    `sheet` is a name, or a position from 0. Without it, the only sheet with `heading` is taken.
    """
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = book.sheet_names
            found = matching_headings(sheet, names) if isinstance(sheet, str) else [sheet]
            asked = [name for number, name in enumerate(names) if sheet is None or number in found]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in asked]
    except CalamineError as error:
        raise InputError(f"cannot read {path} as a workbook: {error}") from None
    if not sheets:
        raise InputError(f"{path} has no sheet {sheet!r}; {suggest(str(sheet), names)}")
    if not (sheets := [one for one in sheets if one.height]):
        raise InputError(f"{path} has no cell with a value")
    chosen, *others = [one for one in sheets if heading and _has(one, heading)] or sheets
    if others:
        listed = some((one.name for one in (chosen, *others)), 15)
        key = "samples_sheet" if heading else "sheet"
        raise InputError(f"{path} has the sheets {listed}; name one with {key}")
    require_size(str(path), chosen.height, chosen.width)
    return as_lines(map(_text, row) for row in chosen.to_python(skip_empty_area=False))


def _has(sheet: CalamineSheet, heading: str) -> bool:
    rows = sheet.to_python(nrows=_ROWS_ABOVE_HEADER)
    return any(matching_headings(heading, map(str, row)) for row in rows)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, date):
        return cell.isoformat().removesuffix("T00:00:00")
    return unicodedata.normalize("NFC", str(cell))  # as text files are
