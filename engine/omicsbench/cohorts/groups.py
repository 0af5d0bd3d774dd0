"""Which samples belong to one patient, and so must stay on one side of every split."""

from collections import Counter
from collections.abc import Sequence

from omicsbench.cohorts.join import Joined
from omicsbench.cohorts.labels import is_blank
from omicsbench.cohorts.names import PATIENT_HEADING, cut
from omicsbench.cohorts.spec import Layout
from omicsgraph.errors import InputError, counted, some
from omicsgraph.formats.table import folded

_TCGA_PATIENT = r"^TCGA[-._]\w\w[-._]\w{4}"
_BEFORE_LAST_LETTER = r"^(.*\d)[-_ ]?[A-Za-z]$"


def find_groups(joined: Joined, rows: Sequence[int], spec: Layout) -> list[str] | None:
    """The group of each of `rows`, or None if every sample stands alone."""
    runs, samples = [joined.runs[row] for row in rows], [joined.ids[row] or "" for row in rows]
    column = spec.group_column()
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
    else:
        if spec.group is None:
            _require_no_repeats(joined, [*dict(zip(samples, rows, strict=True)).values()], spec)
        groups = samples
    return groups if len(set(groups)) < len(groups) else None


def _require_no_repeats(joined: Joined, rows: list[int], spec: Layout) -> None:
    table = joined.table
    columns = joined.described | {
        name: table.cells(column)
        for column, name in enumerate(table.header)
        if PATIENT_HEADING.fullmatch(name)
    }
    override = "or group: none if they are independent"
    for name, cells in columns.items():
        if not PATIENT_HEADING.fullmatch(name) or folded(name) == folded(spec.label or ""):
            continue
        ids = [folded(cells[row]) for row in rows if not is_blank(cells[row])]
        if repeated := _repeated(ids):
            raise InputError(
                f"the column {name!r} has {counted(len(repeated), 'id')} with several samples; "
                f"set group: {name} to keep each on one side of every split, {override}"
            )
        if 2 * len(_repeated(cut(ids, _BEFORE_LAST_LETTER))) > len(ids) / 2:
            raise InputError(
                f"most ids in the column {name!r} differ from another only in a last letter; if "
                f"those are one patient, set group: {name} and group_pattern: '^(.*\\d)', "
                f"{override}"
            )
    if repeated := _repeated(cut([joined.runs[row] for row in rows], _TCGA_PATIENT)):
        raise InputError(
            f"the TCGA barcodes show {counted(len(repeated), 'patient')} with several samples; "
            f"set group_pattern: '^.{{12}}' to keep each on one side of every split, {override}"
        )


def _repeated(ids: list[str]) -> list[str]:
    return [one for one, count in Counter(ids).items() if one and count > 1]
