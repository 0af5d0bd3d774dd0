"""Tells a table's measurements from the clinical columns beside them."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omicsbase.errors import InputError, some, suggest
from omicsbench.io.formats.table import folded
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.measurements import is_summary
from omicsbench.io.names import id_columns, listed_columns
from omicsbench.io.oddities import blank_markers, unlike_others

_WORD = (
    r"(age|sex|gender|bmi|weight|height|race|ethnicity|smok(er|ing)|(tumou?r.)?(stage|grade|purity)"
    r"|batch|plate|site|cent(er|re)|survival|time|days|months|event|status|outcome|diagnosis"
    r"|label|target|class|group|condition|response|treatment|follow.?up|visit|mmse|moca|rin|pmi"
    r"|(os|pfs|dfs|dss|rfs|vital).(time|months|days|status|event))"
)
_CLINICAL = re.compile(rf"(?:.* )?{_WORD}([_.]\w+|[ (\[].*)?", re.IGNORECASE)
_PHRASE = re.compile(r".*([ %].*|[)\]])|\D*[a-z]{4}\D*")  # but not a tRNA such as tA(AGC)D
_LARGEST_FAMILY = 5  # of clinical columns that have one word in common
_LARGEST_BLOCK, _NEAR_AN_END = 100, 10


def require_listed(keys: Layout, names: list[str]) -> None:
    """What `keep` and `ignore` list must be among these headings."""
    for key, listed in (("keep", keys.keep), ("ignore", keys.ignore)):
        for name in (name for name in listed if not listed_columns([name], names)):
            raise InputError(f"{key}: {keys.data} has no column {name!r}; {suggest(name, names)}")


class GeneColumns(NamedTuple):
    genes: list[int]
    others: dict[str, list[str]]  # the names of those that were left out, by why

    @property
    def notes(self) -> list[str]:
        return [f"Left out {some(own, 12)} of the data: {why}." for why, own in self.others.items()]


def gene_columns(
    joined: Joined, rows: Sequence[int], keys: Layout, used: Sequence[str]
) -> GeneColumns:
    """Those that are measurements in these rows. The study needs the clinical ones in `used`."""
    table, header = joined.table.take(rows), joined.table.header
    kept, ignored = listed_columns(keys.keep, header), listed_columns(keys.ignore, header)
    roles = set(table.named(*used))
    ids = joined.id_columns | id_columns(table, keys.keep)
    described = set(map(folded, joined.described)) - {""}
    marks = {header[column][:1] for column in roles} & set("_#@$*.")
    left_out = {
        "ids": ids,
        "also in the sample table": {c for c, n in enumerate(header) if folded(n) in described},
        "listed under ignore": ignored,
        "marked like the label as clinical": {c for c, n in enumerate(header) if n[:1] in marks},
    }
    left_out = {why: columns - (kept - roles) for why, columns in left_out.items()}
    left_out["text"] = table.text
    clinical = roles.union(joined.id_columns, *left_out.values())
    genes = [column for column in range(len(header)) if column not in clinical]
    if not genes:
        text = [some(table.cells(column)[:1]) for column in table.text - roles - ids]
        cause = f"{text[-1]} is not a number" if text else "if it has the label, leave out samples"
        raise InputError(f"no column of {table.origin} is left as a measurement; {cause}")

    features = [column for column in genes if header[column] and not is_summary(header[column])]
    odd: set[int] = set()
    doubtful: set[int] = set()
    if features and not table.scale:  # the tools that give it write nothing else among their rows
        blank_markers(values := table.numbers(features)[0])
        odd, doubtful = ({*np.compress(one, features)} - kept for one in unlike_others(values))
        named = _clinical_by_name(features, header, is_plain=table.samples is None) - kept
        doubtful |= named | _outside((roles | table.text | ignored | named) - ids, features)
    left_out["unlike the other features; list any that is a measurement under keep"] = odd
    if doubtful := doubtful - kept - odd:
        raise InputError(
            f"{table.origin} has columns that may be clinical, and must then not become features: "
            f"{some((header[column] for column in sorted(doubtful)), 40)}; list each under ignore, "
            "or under keep if it is a measurement"
        )
    others, said = {}, joined.id_columns | (set() if described else roles)
    for why, columns in left_out.items():
        if names := [header[column] for column in sorted(columns - said) if header[column]]:
            others[why] = names
        said |= columns
    return GeneColumns([column for column in genes if column not in odd], others)


def _clinical_by_name(features: list[int], header: list[str], *, is_plain: bool) -> set[int]:
    """Among raw counts, an age looks like a gene. A way of naming that many share tells nothing."""
    common = max(len(features) / 3, _LARGEST_FAMILY)
    phrases = {column for column in features if _PHRASE.fullmatch(header[column])}
    words = {c: one[1].casefold() for c in features if (one := _CLINICAL.fullmatch(header[c]))}
    if sum(" " in header[column] for column in phrases) > common:  # as "heat shock site 1"
        words = {column: word for column, word in words.items() if " " not in header[column]}
    uses = Counter(words.values())
    found = {column for column, word in words.items() if uses[word] <= common}
    outer = {*features[:_NEAR_AN_END], *features[-_NEAR_AN_END:]}
    is_telling = (
        len(features) > 2 * len(outer & phrases) and len(phrases - outer) <= len(features) / 1000
    )
    return found | (phrases & outer if is_plain and is_telling else set())


def _outside(clinical: set[int], features: list[int]) -> set[int]:
    """The few features that a clinical column cuts off from the rest."""
    found: set[int] = set()
    for anchor in clinical:
        cut = bisect(features, anchor)
        block = features[:cut] if cut < len(features) / 2 else features[cut:]
        found.update(block if len(block) < min(_LARGEST_BLOCK, len(features) / 3) else ())
    return found
