"""Tells a table's measurements from the clinical columns beside them, or refuses to guess."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from omicsbase.errors import InputError, some, suggest
from omicsbench.io.clinical_blocks import beside, in_telling_blocks
from omicsbench.io.columns import id_columns, listed_columns
from omicsbench.io.formats.measurements import is_summary
from omicsbench.io.formats.table import RawTable, folded, matching_headings
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.names import is_id_heading

_WORD = (
    r"(age|sex|gender|bmi|weight|height|race|ethnicity|smok(er|ing)|(tumou?r.)?(stage|grade|purity)"
    r"|batch|plate|site|cent(er|re)|survival|time|days|months|event|status|outcome|diagnosis"
    r"|label|target|class|group|condition|response|treatment|follow.?up|visit|mmse|moca|rin|pmi"
    r"|(os|pfs|dfs|dss|rfs|vital).(time|months|days|status|event))"
)
_CLINICAL = re.compile(rf"{_WORD}([_.]\w+| ?[(\[].*| at .*| in .*| score)?", re.IGNORECASE)
_CLINICAL_WORD = re.compile(rf"\b{_WORD}\b", re.IGNORECASE)
_COMMON = 1 / 3
_LARGEST_FAMILY = 5  # of clinical columns that start with one word


def gene_columns(joined: Joined, spec: Layout, used: Sequence[str]) -> tuple[list[int], list[str]]:
    """The columns of measurements, and notes on the others. The study needs those in `used`."""
    table, header = joined.table, joined.table.header
    _require_columns(spec.keep, header, "keep", table.origin)
    _require_columns(spec.ignore, header, "ignore", table.origin)
    kept, ignored = listed_columns(spec.keep, header), listed_columns(spec.ignore, header)
    roles = {column for name in used for column in matching_headings(name, header)}
    ids = joined.id_columns | id_columns(table, spec.keep)
    text = {column for column in table.written if table.is_text(column)} - ids
    described = {folded(name) for name in joined.described} - {""}
    marks = {header[column][:1] for column in roles} & set("_#@$*.")
    left_out = {
        "also in the sample table": {c for c, n in enumerate(header) if folded(n) in described},
        "listed under ignore": ignored,
        "marked like the label as clinical": {c for c, n in enumerate(header) if n[:1] in marks},
        "text": text,
    }
    notes, clinical = [], set(ids)
    for why, columns in left_out.items():
        if columns := columns - clinical - (set() if why == "text" else kept - roles):
            clinical |= columns
            if names := [header[c] for c in sorted(columns) if described or c not in roles]:
                notes.append(f"Left out {some(names, 12)} of the data: {why}.")
    if names := [header[c] for c in sorted(ids - joined.id_columns - roles) if header[c]]:
        notes.append(f"Left out {some(names, 12)} of the data: ids.")
    clinical |= roles
    genes = [column for column in range(len(header)) if column not in clinical]
    if not genes:
        cause = table.first_word(text - roles) or "if it holds the label too, leave out samples"
        raise InputError(f"no column of {table.origin} is left as a measurement; {cause}")

    features = [column for column in genes if header[column] and not is_summary(header[column])]
    doubtful = _clinical_by_name(features, header) - kept
    if features and (anchors := (roles | text | ignored) - ids):
        doubtful |= beside(anchors | doubtful, features, table)
    # These formats have no place for clinical values among their features.
    if features and not (table.scale or table.samples):
        doubtful |= in_telling_blocks(clinical | doubtful, features, kept, table)
    if doubtful := doubtful - kept:
        raise InputError(_complaint(table, doubtful, text - roles - ignored))
    return genes, notes


def _require_columns(names: Iterable[str], header: list[str], key: str, origin: str) -> None:
    for name in names:
        if not listed_columns([name], header):
            raise InputError(f"{key}: {origin} has no column {name!r}; {suggest(name, header)}")


def _clinical_by_name(features: list[int], header: list[str]) -> set[int]:
    """A way of naming that many features share, such as site_1, site_2, tells nothing."""
    common = max(_COMMON * len(features), _LARGEST_FAMILY)
    words = {c: one[1].casefold() for c in features if (one := _CLINICAL.fullmatch(header[c]))}
    # Ids with fractions; the short headings are genes' symbols too.
    words |= {c: "id" for c in features if len(header[c]) > 3 and is_id_heading(header[c])}
    uses = Counter(words.values())
    found = {column for column, word in words.items() if uses[word] <= common}
    phrases = [column for column in features if " " in header[column]]
    if len(phrases) <= common:
        found.update(column for column in phrases if _CLINICAL_WORD.search(header[column]))
    return found


def _complaint(table: RawTable, doubtful: set[int], text: set[int]) -> str:
    names = [table.header[column] for column in sorted(doubtful)]
    complaint = (
        f"{table.origin} has columns that may be clinical, and must then not become features: "
        f"{some(names, 40)}; list each under ignore, or under keep if it is a measurement"
    )
    with_numbers = [column for column in text if np.isfinite(table.values[:, column]).any()]
    if cause := table.first_word(with_numbers):
        return f"{cause}, so its column counts as clinical; and {complaint}"
    return complaint
