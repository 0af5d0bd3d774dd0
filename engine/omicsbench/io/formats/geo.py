"""GEO's series matrices and platform tables."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from omicsbase.errors import InputError
from omicsbase.limits import require_size
from omicsbase.text.rows import TextRow, split_rows
from omicsbench.io.formats.rows import table_of
from omicsbench.io.formats.table import Columns, RawTable

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_LINES_TO_INSPECT = 20


def is_series_matrix(lines: list[str]) -> bool:
    marks = ("!Series_", "!Sample_", _BEGIN)
    return any(line.lstrip('"').startswith(marks) for line in lines[:_LINES_TO_INSPECT])


def series_matrix(path: Path, lines: list[str]) -> RawTable:
    begin, end = (_line_of(mark, lines) for mark in (_BEGIN, _END))
    if begin is None or end is None:
        raise InputError(f"{path} lacks the line {_END if begin else _BEGIN}; is it cut short?")
    described = [row.cells for row in _rows(path, lines, 0, begin)]
    if sum(bool(line.strip()) for line in lines[begin + 1 : end]) < 2:
        raise InputError(_where_the_data_is(path, described))
    require_size(str(path), end - begin, lines[begin + 2].count("\t"))
    table = table_of(path, _rows(path, lines, begin + 1, end))
    return replace(table, features="rows", samples=_samples(described) or None)


def series_samples(path: Path, lines: list[str]) -> Columns:
    """The sample table alone, which also serves for a series' supplementary counts."""
    rows = _rows(path, lines, 0, _line_of(_BEGIN, lines) or len(lines))
    if not (samples := _samples([row.cells for row in rows])):
        raise InputError(f"{path} describes no sample")
    return samples


def platform_rows(lines: list[str]) -> list[list[str]] | None:
    """The table of a .annot or SOFT file, or of a platform's page. None for any other file."""
    begin = _line_of("!platform_table_begin", lines)
    if begin is None and not lines[0].startswith("#ID ="):
        return None
    body = lines[(begin or 0) + 1 : _line_of("!platform_table_end", lines)]
    # These tables have no quoting, and stray quotes in their descriptions.
    return [line.split("\t") for line in body if line.strip() and not line.startswith("#")]


def _line_of(mark: str, lines: list[str]) -> int | None:
    return next((n for n, line in enumerate(lines) if mark in line[: len(mark) + 1]), None)


def _rows(path: Path, lines: list[str], start: int, stop: int) -> Iterator[TextRow]:
    # The series' own lines are prose, with quotes that do not pair.
    wanted = (
        line.replace('"', "") if line.lstrip('"').startswith("!") else line
        for line in lines[start:stop]
    )
    return split_rows(path, [""] * start + [*wanted], "\t")


def _samples(described: list[list[str]]) -> Columns:
    """A characteristic is read by its key, since it may stand on another row for each sample."""
    rows = [cells for cells in described if cells[0].startswith("!Sample_")]
    ids = next((cells[1:] for cells in rows if cells[0] == "!Sample_geo_accession"), None)
    if ids is None:
        return {}
    ids = [one.strip() for one in ids if one.strip()]
    keyed: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in ids])
    plain: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in ids])
    spelling: dict[str, str] = {}
    for field, *cells in rows:
        name = field.removeprefix("!Sample_").removesuffix("_ch1")
        for sample, cell in enumerate(cells[: len(ids)]):
            key, colon, value = (part.strip() for part in cell.partition(":"))
            if name.startswith("characteristics") and colon:
                key += " (ch2)" if name.endswith("_ch2") else ""
                keyed[spelling.setdefault(key.casefold(), key)][sample].append(value)
            elif cell.strip():
                plain[name][sample].append(cell.strip())
    fields = {name: cells for name, cells in plain.items() if name.casefold() not in spelling}
    joined = {name: ["; ".join(one) for one in cells] for name, cells in (keyed | fields).items()}
    return {"geo_accession": ids} | joined


def _where_the_data_is(path: Path, described: list[list[str]]) -> str:
    files = [
        cell
        for field, *cells in described
        for cell in cells
        if "_supplementary_file" in field and "://" in cell
    ]
    where = f"its supplementary files, {', '.join(files[:3])}" if files else "SRA or a subseries"
    return (
        f"{path} describes samples, but its table is empty, as is usual for sequencing. The data "
        f"is in {where}; give that table as data, and this file as samples"
    )
