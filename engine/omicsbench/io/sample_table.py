"""Reads a cohort's sample tables into one."""

from dataclasses import dataclass

from omicsbase.errors import InputError, some
from omicsbench.io.formats.files import container, read_columns, short_name
from omicsbench.io.formats.gct import CLS_COLUMN
from omicsbench.io.formats.table import Columns, find_heading, is_row_numbers
from omicsbench.io.keys import Layout
from omicsbench.io.names import idle_row_numbers


@dataclass(frozen=True)
class SampleTable:
    origin: str
    name: str
    columns: Columns
    ordered: bool = False  # whether it may be matched by order, if it has no ids

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def column(self, name: str) -> list[str]:
        return [*self.columns.values()][find_heading(name, [*self.columns], self.origin)]

    @property
    def is_cls(self) -> bool:
        return not self.ordered and [*self.columns] == [CLS_COLUMN]


def read_sample_tables(spec: Layout) -> SampleTable | None:
    tables = []
    for source in spec.samples:
        kind = container(source)
        sheet = spec.samples_sheet if kind == "workbook" or len(spec.samples) == 1 else None
        columns = read_columns(source, spec.label or spec.sample_id, sheet=sheet)
        ordered = kind in ("frame", "parquet")
        tables.append(SampleTable(str(source), short_name(source), columns, ordered))
    if not tables:
        return None
    # A table of samples takes in one of patients, as in cBioPortal's studies.
    first, *others = sorted(tables, key=lambda table: "SAMPLE_ID" not in table.columns)
    for other in others:
        first = _extended(first, other)
    return first


def _extended(table: SampleTable, other: SampleTable) -> SampleTable:
    lines = _lines_in(other, table)
    added = {
        name: ["" if line is None else cells[line] for line in lines]
        for name, cells in other.columns.items()
        if name not in table.columns
    }
    both = (f"{table.origin} with {other.origin}", f"{table.name} with {other.name}")
    return SampleTable(*both, table.columns | added)


def _lines_in(other: SampleTable, table: SampleTable) -> list[int | None]:
    """The line of `other` that belongs to each line of `table`."""
    idle = idle_row_numbers(table.columns) | idle_row_numbers(other.columns)
    by_key: dict[str, list[int | None]] = {}
    for name, cells in other.columns.items():
        line_of = {key: line for line, key in enumerate(cells) if key}
        unique = len(set(cells)) == len(cells)
        if unique and name not in idle and line_of.keys() & table.columns.get(name, ()):
            by_key[name] = [line_of.get(key) for key in table.columns[name]]
    named = {n: lines for n, lines in by_key.items() if not is_row_numbers(n, other.columns[n])}
    if not (by_key := named or by_key):
        raise InputError(
            f"{table.origin} and {other.origin} share no column with unique ids to join them by"
            + ("; row numbers do not count" if idle else "")
        )
    if any(len(set(lines) - {None}) > 1 for lines in zip(*by_key.values(), strict=True)):
        raise InputError(
            f"{table.origin} and {other.origin} could be joined by {some(by_key)}, which pair "
            "their rows differently; rename those that are not the shared id"
        )
    return min(by_key.values(), key=lambda lines: lines.count(None))
