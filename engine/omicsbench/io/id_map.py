"""Attaches gene ids to features such as probes and protein groups."""

import re
from collections import defaultdict
from collections.abc import Sequence

from omicsbase.errors import InputError, some
from omicsbase.text.numbers import MISSING
from omicsbench.io.formats.files import read_text_table
from omicsbench.io.formats.orientation import SYMBOLS
from omicsbench.io.formats.table import find_heading
from omicsbench.io.keys import IdMap
from omicsgraph.networks.ids import bare, parts

_LEAST_MATCHED_SHARE = 0.1
_NO_ID = MISSING | {"---", "none", "0", "."}


def split_ids(cell: str) -> list[str]:
    """pandas writes Entrez numbers as 7157.0 if any is missing."""
    ids = parts(re.sub(r"///|, ", ";", re.sub(r"^(\d+)\.0$", r"\1", cell)))
    return [one for one in ids if one.casefold() not in _NO_ID]


def read_id_map(spec: IdMap, features: Sequence[str]) -> tuple[dict[str, list[str]], str]:
    """The ids of each feature that has any, and a note."""
    columns, name = read_text_table(spec.path).to_dict("list"), spec.path.name
    forms = {
        feature: [feature, *parts(feature), *map(bare, parts(feature))] for feature in features
    }
    wanted = {form for own in forms.values() for form in own}
    key = max(columns, key=lambda heading: len(wanted.intersection(columns[heading])))
    listed: dict[str, list[str]] = defaultdict(list)
    target = _target([*columns], key, spec)
    # The headings come too, since a table without any has its first pair there.
    for source, cell in zip([key, *columns[key]], [target, *columns[target]], strict=True):
        for form in dict.fromkeys((source, bare(source))):
            listed[form] += split_ids(cell)
    known = [feature for feature, own in forms.items() if any(form in listed for form in own)]
    if len(known) < _LEAST_MATCHED_SHARE * len(features):
        raise InputError(
            f"{spec.path} lists only {len(known):,} of the {len(features):,} features, so it is "
            f"likely for another platform. Its ids look like {some(columns[key][-2:])}, "
            f"the data's like {some(features[len(features) // 2 :][:2])}"
        )
    ids = {}
    for feature in known:
        found = listed.get(feature) or [
            one for form in forms[feature] for one in listed.get(form, ())
        ]
        if found:
            ids[feature] = list(dict.fromkeys(found))
    return ids, f"{name} gives {len(ids):,} of the {len(features):,} features an id."


def _target(columns: list[str], key: str, spec: IdMap) -> str:
    if spec.column:
        return columns[find_heading(spec.column, columns, str(spec.path))]
    others = [heading for heading in columns if heading not in (key, "")]
    symbols = [heading for heading in others if SYMBOLS.fullmatch(heading)]
    symbols = [heading for heading in symbols if "symbol" in heading.casefold()] or symbols
    if len(candidates := symbols or others) != 1:
        raise InputError(
            f"which column of {spec.path} has the gene ids? Give one of {some(others, 12)} as "
            "--id-map-column or, in a study, as id_map: {path: ..., column: ...}"
        )
    return candidates[0]
