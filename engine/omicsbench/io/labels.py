"""From the cells of a label column to classes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from omicsbase.errors import InputError, require_known, suggest
from omicsbase.text.numbers import MISSING
from omicsbench.core.task import Task

# The placeholders of the GDC, of TCGA, of GCT files and of statistics programs; and R's
# missing integer, as it reaches an AnnData.
_PLACEHOLDER = re.compile(r"'?--|\[(not \w+|unknown|discrepancy|pending)\]|-666|-9{3,}|-2147483648")


def assign_classes(
    cells: Sequence[str], classes: Mapping[str, str] | None
) -> tuple[list[str | None], list[str]]:
    """Each cell's class, or None to leave its sample out; and notes on spellings that were merged.

    `classes` maps the values to keep to their class. Values that it tells apart stay apart.
    """
    if classes is None:
        classes = {spelling: spelling for spelling in usual_spellings(cells) if spelling}
    listed = defaultdict(list)
    for value in classes:
        listed[_fold(value)].append(value)

    def listed_value(cell: str) -> str | None:
        if cell in classes:
            return cell
        alike = listed[_fold(cell)]
        return alike[0] if len(alike) == 1 else None

    values = {cell: listed_value(cell) for cell in sorted(set(cells))}
    found = set(values.values())
    for value in classes:
        if value not in found:
            raise InputError(f"no sample has the label {value!r}; {suggest(value, values)}")
    notes = [
        f"The label {cell!r} was read as {value!r}."
        for cell, value in values.items()
        if value not in (None, cell)
    ]
    class_of = {cell: classes[value] for cell, value in values.items() if value is not None}
    return [class_of.get(cell) for cell in cells], notes


def named_positive(name: object, task: Task) -> str | None:
    """The class that the user names as the positive one, in the task's spelling."""
    if name is None:
        return None
    if task.logits != 2:
        raise InputError("positive names one of two classes, and this outcome has not just two")
    (spelt,) = in_spelling_of([str(name)], task.outputs)
    return require_known(spelt, task.outputs, "class")


def is_blank(cell: str) -> bool:
    return _fold(cell) in MISSING or bool(_PLACEHOLDER.fullmatch(_fold(cell)))


def without_markers(cells: Sequence[str], missing: Sequence[str]) -> list[str]:
    """A sample table's cells, empty where there is no value.

    A tool may mark a missing intensity with 0 or 1, but here those are events, classes and counts.
    """
    markers = set(map(_fold, missing)) - {"0", "1"}
    return ["" if is_blank(cell) or _fold(cell) in markers else cell for cell in cells]


def usual_spellings(cells: Sequence[str]) -> list[str]:
    """Cells that differ only in case, spaces, a last full stop or .0 take their commonest form."""
    uses = Counter(cells)
    usual: dict[str, str] = {}
    for spelling in sorted(uses, key=lambda cell: (-uses[cell], cell)):
        usual.setdefault(_fold(spelling), spelling)
    return [usual[_fold(cell)] for cell in cells]


def in_spelling_of(cells: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each cell as `known` spells it, if it is there in any such form."""
    spelling = {_fold(name): name for name in known}
    return [cell if cell in known else spelling.get(_fold(cell), cell) for cell in cells]


def _fold(cell: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return re.sub(r"^(-?\d+)\.0+$|(?<=\w)\.$", r"\1", plain)
