"""Sample ids: the headings that hold them, and the forms that they take in data files."""

import re
from collections import Counter
from collections.abc import Sequence

_ID = r"[ _.-]?(id|no|nr|number|code|barcode|name|identifier|uuid)"
PATIENT_HEADING = re.compile(
    rf"(\w+[ _.-]|_)?((patient|donor|subject|individual|participant|person|animal|mouse)({_ID})?"
    rf"|(case|case_submitter|pat|pt|subj){_ID})|u?subjid|pid|mrn",
    re.IGNORECASE,
)
SAMPLE_HEADING = re.compile(
    rf"|index|row\.?names|unnamed: 0|\.\.\.1|(sample|specimen|run)s?({_ID})?|id|name|barcode"
    r"|geo_accession",
    re.IGNORECASE,
)
_FILE = re.compile(r".*\.(bam|sam|cram|d|raw|wiff|dia|mzml|mzxml|cel)(\.gz)?", re.IGNORECASE)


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
