"""Sample ids: the headings that hold them, and the forms that they take in data files."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from omicsbase.text.numbers import parse_number
from omicsbench.io.formats.table import (
    INDEX_HEADING,
    RawTable,
    is_counter,
    is_row_numbers,
    matching_headings,
)

_ID = r"[ _.-]?(ids?|no|nr|num|number|code|barcode|name|identifier|uuid)"
_PATIENT = "(patient|donor|subject|individual|participant|proband|person|animal)"
# Without an id's suffix, "ALBU_MOUSE" is a protein and "samples per patient" a count.
_PATIENT_HEADING = re.compile(
    rf"(\w+ )*({_PATIENT}s?|mouse|case|pat|pt|u?subj|submitter){_ID}"
    rf"|(?!.*\b(of|per) )(\w+ )*{_PATIENT}|{_PATIENT}s|mouse|pid|mrn|cases?|pt|rid"
)
SAMPLE_HEADING = re.compile(
    rf"{INDEX_HEADING}|(sample|specimen|run)s?({_ID})?|id|name|barcode|geo_accession", re.IGNORECASE
)
_MOST_CATEGORIES = 4
_LONGEST_SYMBOL, _NEAR_AN_END = 3, 5  # run, PID and MRN also name genes
# What tools write around a sample's id: its file's folder and endings, and the quantity.
_AROUND_AN_ID = re.compile(
    r"(?:\[\d+\] )?(?:.*[\\/])?(.+?)"
    r"(?:\.(?:bam|sam|cram|d|raw|wiff|dia|mzml|mzxml|cel|htrms|PG)\b.*|(?: MaxLFQ)? Intensity)",
    re.IGNORECASE,
)


def words_of(heading: str) -> list[str]:
    """In lower case: os and months, of OS_MONTHS or osMonths."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())


def is_patient_heading(heading: str) -> bool:
    bare = re.sub(r"\(.*?\)|\[.*?\]|:ch\d", " ", heading[:100]).replace("#", " no ")
    return bool(_PATIENT_HEADING.fullmatch(" ".join(words_of(bare))))


@lru_cache(maxsize=2**16)  # a wide table's headings are asked about several times
def is_id_heading(heading: str) -> bool:
    return bool(SAMPLE_HEADING.fullmatch(heading)) or is_patient_heading(heading)


def holds_patients(heading: str, cells: Sequence[str]) -> bool:
    """Case and pT also head a yes or no, a tumour's stage, or a clotting time."""
    if heading.casefold() in ("case", "cases", "pt", "rid"):
        return len(set(cells)) > max(_MOST_CATEGORIES, len(cells) / 6) and not _has_fractions(cells)
    return is_patient_heading(heading)


def listed_columns(names: Iterable[str], header: list[str]) -> set[int]:
    """The columns with these names, in which * stands for any text."""
    columns = set()
    for name in names:
        wildcard = name.replace("[", "[[]").replace("?", "[?]")
        columns.update(
            matching_headings(name, header)
            or [column for column, heading in enumerate(header) if fnmatchcase(heading, wildcard)]
        )
    return columns


def id_columns(table: RawTable, keep: Iterable[str] = ()) -> set[int]:
    """The columns of ids or row numbers. A gene that is only named like one is not among them."""
    header, found = table.header, {0} if is_counter(table.cells(0)) else set()
    for column, name in enumerate(header):
        if is_id_heading(name) and (name or column == 0):
            is_outer = min(column, len(header) - 1 - column) < _NEAR_AN_END
            may_be_gene = _has_fractions(table.cells(column)) or not (
                is_outer or len(name) > _LONGEST_SYMBOL
            )
            found |= {column} if column in table.text or not may_be_gene else set()
    return found - listed_columns(keep, header)


def idle_row_numbers(columns: Mapping[str, Sequence[str]]) -> set[str]:
    """The headings of row numbers that stand beside real ids, and so must never be joined by."""
    numbers = {name for name, cells in columns.items() if is_row_numbers(name, cells)}
    others = (may_be_ids(name, cells) for name, cells in columns.items() if name not in numbers)
    return numbers if numbers and any(others) else set()


def may_be_ids(heading: str, cells: Sequence[str]) -> bool:
    if is_id_heading(heading) or re.search(r"[ _.-]id$|[a-z]I[dD]$", heading):
        return not _has_fractions(cells) or len(set(cells)) == len(cells)
    words = {cell for cell in cells if parse_number(cell) is None}
    return len(words) > max(len(cells) / 2, _MOST_CATEGORIES)


def _has_fractions(cells: Sequence[str]) -> bool:
    return any((parse_number(cell) or 0) % 1 > 0 for cell in cells)


def cut(names: Sequence[str], pattern: str) -> list[str]:
    """What the pattern's brackets, or the whole pattern, match in each name. Blank if nothing."""
    found = (re.search(pattern, name) for name in names)
    return [(match[match.re.groups] or "") if match else "" for match in found]


def match_ids(names: Sequence[str], ids: Sequence[str]) -> list[str | None]:
    """The id that each name stands for: itself, as R writes it in a header, or as a tool does."""
    as_in_r = {one: _r_name(one) for one in set(ids) - {""}}
    uses = Counter(as_in_r.values())
    forms = {form: one for one, form in as_in_r.items() if uses[form] == 1}
    forms |= {one: one for one in as_in_r}
    return [forms.get(name) or _inside(name, forms) for name in names]


def _r_name(name: str) -> str:
    dotted = re.sub(r"[^\w.]", ".", name)
    return dotted if name[0].isalpha() or name[0] == "." else f"X{dotted}"


def _inside(name: str, forms: dict[str, str]) -> str | None:
    if not (found := _AROUND_AN_ID.fullmatch(name)):
        return None
    parts = found[1].split(".")
    stems = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((forms[one] for one in (name[found.start(1) :], *stems) if one in forms), None)
