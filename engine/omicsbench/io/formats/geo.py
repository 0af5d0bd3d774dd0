"""GEO's series matrices and platform tables."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsbase.errors import InputError
from omicsbench.io.formats.delimited import delimited_table
from omicsbench.io.formats.table import RawTable
from omicsbench.io.keys import Layout

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_LINES_TO_INSPECT = 20
_BEFORE_A_KEY = re.compile(r";\s*(?=[^:;]+:\s)")  # as in "status: a; age: 40"


def is_series_matrix(lines: list[str]) -> bool:
    marks = ("!Series_", "!Sample_", _BEGIN)
    return any(line.lstrip('"').startswith(marks) for line in lines[:_LINES_TO_INSPECT])


def series_matrix(path: Path, lines: list[str], keys: Layout) -> RawTable:
    begin, end = (_line_of(mark, lines) for mark in (_BEGIN, _END))
    if begin is None or end is None:
        raise InputError(f"{path} lacks the line {_END if begin else _BEGIN}; is it cut short?")
    if sum(bool(line.strip()) for line in lines[begin + 1 : end]) < 2:
        fields = (cells for field, *cells in _fields(lines) if "_supplementary_file" in field)
        files = ", ".join([cell for cells in fields for cell in cells if "://" in cell][:3])
        raise InputError(
            f"{path} describes samples, but its table is empty, as is usual for sequencing. The "
            f"data is in {f'its supplementary files, {files}' if files else 'SRA or a subseries'}; "
            "give that table as data, and this file as samples"
        )
    table = delimited_table(path, [*[""] * (begin + 1), *lines[begin + 1 : end], ""], keys)
    return replace(table, features="rows", samples=_samples(lines))


def series_samples(path: Path, lines: list[str]) -> pd.DataFrame:
    """The sample table alone, which also serves for a series' supplementary counts."""
    if (samples := _samples(lines)) is None:
        raise InputError(f"{path} describes no sample")
    return samples


def platform_table(lines: list[str]) -> pd.DataFrame | None:
    """The table of a .annot or SOFT file, or of a platform's page. None for any other file."""
    begin = _line_of("!platform_table_begin", lines)
    if begin is None and not lines[0].startswith("#ID ="):
        return None
    body = lines[(begin or 0) + 1 : _line_of("!platform_table_end", lines)]
    # These tables have no quoting, and stray quotes in their descriptions.
    rows = [line.split("\t") for line in body if line.strip() and not line.startswith("#")]
    return pd.DataFrame([dict(zip(rows[0], cells, strict=False)) for cells in rows[1:]])


def _line_of(mark: str, lines: list[str]) -> int | None:
    return next((n for n, line in enumerate(lines) if mark in line[: len(mark) + 1]), None)


def _fields(lines: list[str]) -> list[list[str]]:
    # The series' own lines are prose, with quotes that do not pair.
    own = (line.replace('"', "") for line in lines if line.startswith(("!", '"!')))
    return [[cell.strip() for cell in line.split("\t")] for line in own]


def _samples(lines: list[str]) -> pd.DataFrame | None:
    """A characteristic is read by its key, since it may stand on another row for each sample."""
    rows = [cells for cells in _fields(lines) if cells[0].startswith("!Sample_")]
    ids = [one for field, *cells in rows if field.endswith("_accession") for one in cells if one]
    keyed: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in ids])
    plain: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in ids])
    spelling: dict[str, str] = {}
    for field, *cells in rows:
        name = field.removeprefix("!Sample_").removesuffix("_ch1")
        for sample, cell in enumerate(cells[: len(ids)]):
            if name.startswith("characteristics") and ":" in cell:
                for key, _, value in (one.partition(":") for one in _BEFORE_A_KEY.split(cell)):
                    key = key.strip() + (" (ch2)" if name.endswith("_ch2") else "")
                    keyed[spelling.setdefault(key.casefold(), key)][sample].append(value.strip())
            elif cell:
                plain[name][sample].append(cell)
    fields = {name: cells for name, cells in plain.items() if name.casefold() not in spelling}
    joined = {name: ["; ".join(one) for one in cells] for name, cells in (keyed | fields).items()}
    return pd.DataFrame({"geo_accession": ids} | joined) if ids else None
