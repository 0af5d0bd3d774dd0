"""Sample ids: the headings that hold them, and the forms that they take in data files."""

import re
from collections import Counter
from collections.abc import Sequence

from omicsbase.text.numbers import parse_number
from omicsbench.io.formats.table import Columns, is_row_numbers

_ID = r"[ _.-]?(ids?|no|nr|num|number|code|barcode|name|identifier|uuid)"
_WORD = r"([^\W_]+[ _.-])"
_PATIENT = "(patient|donor|subject|individual|participant|proband|person|animal)"
# Without an id's suffix, "ALBU_MOUSE" is a protein and "samples per patient" a count.
_PATIENT_HEADING = re.compile(
    rf"_?{_WORD}*({_PATIENT}s?|mouse|case|pat|pt|u?subj|submitter){_ID}"
    rf"|_?({_WORD}*(?!(of|per)[ _.-]){_WORD})?{_PATIENT}|{_PATIENT}s|mouse|pid|mrn",
    re.IGNORECASE,
)
# These also head a yes or no, or a clotting time.
_MAYBE_PATIENT_HEADING = re.compile(r"cases?|pt|rid")
_MOST_CATEGORIES = 4
SAMPLE_HEADING = re.compile(
    rf"|index|row\.?names|unnamed: 0|\.\.\.1|(sample|specimen|run)s?({_ID})?|id|name|barcode"
    r"|geo_accession",
    re.IGNORECASE,
)
_FILE = re.compile(r".*\.(bam|sam|cram|d|raw|wiff|dia|mzml|mzxml|cel)(\.gz)?", re.IGNORECASE)


def is_patient_heading(heading: str) -> bool:
    words = _words(heading)
    return bool(_PATIENT_HEADING.fullmatch(words) or _MAYBE_PATIENT_HEADING.fullmatch(words))


def is_id_heading(heading: str) -> bool:
    return bool(SAMPLE_HEADING.fullmatch(heading)) or is_patient_heading(heading)


def holds_patients(heading: str, cells: Sequence[str]) -> bool:
    if _MAYBE_PATIENT_HEADING.fullmatch(_words(heading)):
        return len(set(cells) - {""}) > _MOST_CATEGORIES and not has_fractions(cells)
    return is_patient_heading(heading)


def has_fractions(cells: Sequence[str]) -> bool:
    return any((parse_number(cell) or 0) % 1 > 0 for cell in cells)


def idle_row_numbers(columns: Columns) -> set[str]:
    """The headings of row numbers that stand beside real ids, and so must never be joined by."""
    numbers = {name for name, cells in columns.items() if is_row_numbers(name, cells)}
    others = (_may_be_ids(name, cells) for name, cells in columns.items() if name not in numbers)
    return numbers if numbers and any(others) else set()


def _may_be_ids(heading: str, cells: Sequence[str]) -> bool:
    if is_id_heading(heading) or _words(heading).endswith(" id"):
        return not has_fractions(cells) or len(set(cells)) == len(cells)
    words = {cell for cell in cells if parse_number(cell) is None}
    return len(words) > max(len(cells) / 2, _MOST_CATEGORIES)


def _words(heading: str) -> str:
    """In lower case, without punctuation or remarks in brackets."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", " ", heading[:100]).replace("#", " no ")
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare))).casefold()


def cut(names: Sequence[str], pattern: str) -> list[str]:
    """What the pattern's brackets, or the whole pattern, match in each name. Blank if nothing."""
    found = (re.search(pattern, name) for name in names)
    return [(match[match.re.groups] or "") if match else "" for match in found]


def match_ids(names: Sequence[str], ids: Sequence[str]) -> list[str | None]:
    """The id that each name stands for: itself, as R writes it in a header, or as a file name."""
    known = set(ids) - {""}
    as_in_r = {one: _r_name(one) for one in known}
    uses = Counter(as_in_r.values())
    forms = {form: one for one, form in as_in_r.items() if uses[form] == 1}
    forms |= {one: one for one in known}
    return [forms.get(name) or _by_file_name(name, known) for name in names]


def _r_name(name: str) -> str:
    dotted = re.sub(r"[^\w.]", ".", name)
    return dotted if name[0].isalpha() or name[0] == "." else f"X{dotted}"


def _by_file_name(name: str, known: set[str]) -> str | None:
    if not _FILE.fullmatch(name):
        return None
    parts = re.split(r"[\\/]", name)[-1].split(".")
    stems = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((stem for stem in stems if stem in known), None)
