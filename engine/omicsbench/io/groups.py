"""Which samples belong to one patient, and so must stay on one side of every split."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from omicsbase.errors import InputError, counted, some
from omicsbench.io.columns import id_columns, listed_columns
from omicsbench.io.formats.table import Columns, folded, is_row_numbers
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.labels import is_blank
from omicsbench.io.names import cut, holds_patients

_TCGA_PATIENT = r"TCGA[-._]\w\w[-._]\w{4}"
_BEFORE_LAST_LETTER = r"^(.*\d)[-_ ]?[A-Za-z]$"
# A column with fewer values, or more samples to each, is rather one of sites or plates.
_FEWEST_PATIENTS, _MOST_SAMPLES_EACH = 6, 4


class _PatientHint(NamedTuple):
    """A sign that samples share patients."""

    column: str | None  # None for the samples' names
    patients: list[str]  # of each sample; blank if unknown
    finding: str
    keys: str  # that would group by it


def find_groups(joined: Joined, rows: Sequence[int], spec: Layout) -> list[str] | None:
    """The group of each of `rows`, or None if every sample stands alone."""
    runs, samples = [joined.runs[row] for row in rows], [joined.ids[row] or "" for row in rows]
    column = spec.group_column()
    one_each = [*dict(zip(samples, rows, strict=True)).values()]
    if column or spec.group_pattern:
        cells = joined.column(column) if column else joined.runs
        groups = [cells[row] for row in rows]
        groups = cut(groups, spec.group_pattern) if spec.group_pattern else groups
        if blank := [run for run, group in zip(runs, groups, strict=True) if is_blank(group)]:
            cause = "group_pattern finds nothing" if spec.group_pattern else f"{column!r} is blank"
            raise InputError(
                f"{cause} for {some(blank, 3)}, so a patient could end up on both sides of a split"
            )
        first = dict(zip(samples, groups, strict=True))
        groups = [folded(first[sample]) for sample in samples]
        group_of = dict(zip(rows, groups, strict=True))
        _require_whole_patients(joined, one_each, [group_of[row] for row in one_each], spec)
    else:
        if spec.group is None:
            _require_no_repeats(joined, one_each, spec)
        groups = samples
    return groups if len(set(groups)) < len(groups) else None


def _require_no_repeats(joined: Joined, rows: list[int], spec: Layout) -> None:
    for hint in _patient_hints(joined, rows, spec):
        advice = f"{hint.finding}; set {hint.keys} to keep each on one side of every split"
        if blank := [joined.runs[r] for r, one in zip(rows, hint.patients, strict=True) if not one]:
            advice += f" (it gives no patient for {some(blank, 3)}: fill those in, leave them out, "
            advice += "or group by another column)"
        raise InputError(f"{advice}, or group: none if they are independent")


def _require_whole_patients(
    joined: Joined, rows: list[int], groups: list[str], spec: Layout
) -> None:
    for hint in _patient_hints(joined, rows, spec):
        pairs = set(zip(hint.patients, groups, strict=True))
        if divided := _repeated(sorted(patient for patient, _ in pairs)):
            override = ", or rename the column if it does not name patients"
            raise InputError(
                f"{hint.finding}, and the groups divide {some(divided, 3)}; set {hint.keys} to "
                f"keep each on one side of every split{override if hint.column else ''}"
            )


def _patient_hints(joined: Joined, rows: list[int], spec: Layout) -> Iterator[_PatientHint]:
    whole, first = _described(joined, spec)
    columns = {
        name: ["" if is_blank(cells[row]) else cells[row] for row in rows]
        for name, cells in whole.items()
    }
    for name, cells in columns.items():
        ids = [*map(folded, cells)]
        many = len(set(ids)) >= max(_FEWEST_PATIENTS, len(ids) / _MOST_SAMPLES_EACH)
        headed = holds_patients(name, cells)
        if (headed or (name == first and many)) and (repeated := _repeated(ids)):
            finding = f"the column {name!r} has {counted(len(repeated), 'id')} with several samples"
            yield _PatientHint(name, ids, finding, f"group: {_as_value(name)}")
        stems = cut(ids, _BEFORE_LAST_LETTER) if headed else []
        if 4 * len(_repeated(stems)) > sum(map(bool, ids)):
            yield _PatientHint(
                name,
                [stem or one for stem, one in zip(stems, ids, strict=True)],
                f"most ids in the column {name!r} differ from another only in a last letter",
                f"group: {_as_value(name)} and group_pattern: '^(.*\\d)'",
            )
    for place, cells in [(None, [joined.runs[row] for row in rows]), *columns.items()]:
        patients = cut(cells, _TCGA_PATIENT)
        if repeated := _repeated(patients):
            where = f" in the column {place!r}" if place else ""
            yield _PatientHint(
                place,
                patients,
                f"the TCGA barcodes{where} show {counted(len(repeated), 'patient')} with several "
                "samples",
                (f"group: {_as_value(place)} and " if place else "") + "group_pattern: 'TCGA.{8}'",
            )


def _described(joined: Joined, spec: Layout) -> tuple[Columns, str | None]:
    """The columns that could tell the patient, and the data's first if that is unexplained text."""
    table = joined.table
    text = {column for column in table.written if table.is_text(column)}
    own = sorted(text | id_columns(table, spec.keep))
    columns = {table.header[column]: table.cells(column) for column in own} | joined.described
    columns = {n: cells for n, cells in columns.items() if folded(n) != folded(spec.label or "")}
    first = int(is_row_numbers(table.header[0], table.cells(0)))
    explained = listed_columns(spec.clinical_columns(), table.header)
    grouped = spec.group or spec.group_pattern
    return columns, table.header[first] if first in text - explained and not grouped else None


def _as_value(heading: str) -> str:
    """In a study file, a bare # would start a comment."""
    return repr(heading) if set(heading) & set("#:[") else heading


def _repeated(ids: list[str]) -> list[str]:
    return [one for one, count in Counter(ids).items() if one and count > 1]
