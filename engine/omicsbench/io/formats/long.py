"""Turns a long table, with a row per sample and feature as Olink's has, into a wide one."""

import re
from dataclasses import replace

import pandas as pd

from omicsbase.errors import InputError, some
from omicsbench.io.formats.frames import frame_text
from omicsbench.io.formats.orientation import SYMBOLS, symbols_in
from omicsbench.io.formats.table import RawTable, as_cells, matching_headings
from omicsbench.io.keys import Layout
from omicsbench.io.names import is_id_heading

_MOST_COLUMNS, _LEAST_REPEATS, _FEWEST_FEATURES = 60, 4, 8
_RUN = re.compile(r"(r\.)?file\.?name", re.IGNORECASE)
_FEATURE = re.compile(
    r"assay|pg\.protein.*|.*(gene|protein|feature|probe|analyte).*|variable", re.IGNORECASE
)
_QUANTITIES = ("NPX", "PG.Quantity", "value")


def widened(table: RawTable, keys: Layout) -> RawTable | None:
    """None unless two columns cross, so that nearly every row has a pair of its own."""
    if len(table.header) > _MOST_COLUMNS or table.frame.columns.has_duplicates:
        return None
    frame, header = table.frame, table.header
    named = {n for n in header if n in (keys.sample_id, keys.gene_id) or is_id_heading(n)}
    repeating = [
        name
        for column, name in enumerate(header)
        if (column in table.text or name in named or _FEATURE.fullmatch(name))
        and _LEAST_REPEATS <= frame[name].nunique() <= len(frame) / _LEAST_REPEATS
    ]
    # The likeliest columns of samples go first, and the likeliest of features.
    samples = sorted(
        repeating, key=lambda n: (n != keys.sample_id, not _names_samples(n), _names_features(n))
    )
    features = sorted(repeating, key=lambda n: (n != keys.gene_id, not _names_features(n)))
    pairs = ((sample, feature) for sample in samples for feature in features if sample != feature)
    crossing = next((pair for pair in pairs if _cross(frame, *pair)), None)
    return crossing and _pivoted(table, *crossing, keys.quantity)


def _names_samples(heading: str) -> bool:
    return is_id_heading(heading) or bool(_RUN.fullmatch(heading))


def _names_features(heading: str) -> bool:
    return bool(_FEATURE.fullmatch(heading) or SYMBOLS.fullmatch(heading))


def _cross(frame: pd.DataFrame, sample: str, feature: str) -> bool:
    samples, features = frame[sample].nunique(), frame[feature].nunique()
    pairs = len(frame) - frame.duplicated([sample, feature]).sum()
    return features >= _FEWEST_FEATURES and pairs > max(0.9 * len(frame), samples * features / 4)


def _pivoted(table: RawTable, sample: str, feature: str, quantity: str | None) -> RawTable | None:
    frame = table.frame
    of_sample, of_feature = (frame.groupby(key).nunique().max() <= 1 for key in (sample, feature))
    varying = [
        name
        for column, name in enumerate(table.header)
        if column not in table.text
        and not (of_sample.get(name, True) or of_feature.get(name, True))
    ]
    wanted = [quantity] if quantity else _QUANTITIES
    found = [varying[n] for name in wanted for n in matching_headings(name, varying)]
    # With many, it rather has patients by visits, and their genes.
    if not found and not 0 < len(varying) <= _FEWEST_FEATURES:
        return None
    if not found and (quantity or len(varying) != 1):
        raise InputError(
            f"{table.origin} is a long table, with a row per {sample!r} and {feature!r}; "
            f"set quantity to the column of its measurements, one of {some(varying, 12)}"
        )
    value = (found or varying)[0]
    long = frame_text(frame[[sample, feature]].reset_index(drop=True), table.origin)
    # A feature that several panels measure stands once for each, as it would in a wide table.
    long["repeat"] = long.groupby([sample, feature]).cumcount()
    long[value] = frame[value].to_numpy()
    long = long[(long[sample] != "") & (long[feature] != "")]  # such as totals and units
    wide = long.pivot(index=sample, columns=[feature, "repeat"], values=value)
    wide = wide.reindex(long[sample].unique()).droplevel("repeat", axis=1).reset_index()
    described = frame[[sample, *of_sample.index[of_sample]]].drop_duplicates(sample)
    return replace(
        table,
        frame=wide,
        features="columns",
        style=table.style.also_missing("Filtered"),
        samples=frame_text(described.reset_index(drop=True), table.origin),
        gene_ids=symbols_in(frame.drop(columns=feature), as_cells(frame[feature])),
        ordered=False,
    ).noting(f"Read a long table: the {value} of each {sample} and {feature}.")
