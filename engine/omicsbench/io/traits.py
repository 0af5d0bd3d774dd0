"""A sample table's columns as numbers and categories, to test modules against."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted
from omicsbench.io.covariates import numbers_or_categories, plain_numbers
from omicsbench.io.descriptions import SAMPLE_NAMES, descriptions
from omicsbench.io.formats.table import find_heading
from omicsbench.io.groups import given_groups
from omicsbench.io.keys import Layout
from omicsbench.io.labels import usual_spellings, without_markers
from omicsbench.io.names import SAMPLE_HEADING, holds_patients
from omicsbench.io.relatives import find_relatives
from omicsbench.io.unlabelled import ReadMeasurements


class SampleTraits(NamedTuple):
    table: pd.DataFrame  # by sample, with NaN for a blank
    groups: pd.Series
    notes: list[str]


def sample_traits(
    read: ReadMeasurements,
    scaled: np.ndarray,
    keys: Layout,
    named: Sequence[str],
    categorical: Sequence[str],
) -> SampleTraits:
    """The `named` columns or, without any, all but those of ids."""
    joined = read.joined
    is_listed = np.array([joined.ids[row] is not None for row in read.rows])
    rows = np.array(read.rows)[is_listed].tolist()
    described, notes = descriptions(joined, rows, read.others, ()), []
    cells = described.drop(columns=SAMPLE_NAMES).to_dict("list")
    named, categorical = (
        [[*cells][find_heading(name, [*cells], joined.described_in)] for name in names]
        for names in (named, categorical)
    )
    unnamed = [name for name, own in cells.items() if not _holds_ids(name, own, described.index)]
    columns = {}
    for name in [*(named or unnamed), *categorical]:
        own = without_markers(cells[name], keys.missing)
        try:
            columns[name] = (
                usual_spellings(own)
                if name in categorical
                else numbers_or_categories(name, plain_numbers(name, own, keys.decimal))
            )
        except InputError as error:
            if named:
                raise
            notes.append(f"Left out a trait: {error}.")

    groups: Sequence[str] = given_groups(joined, rows, keys)
    if not (keys.group or keys.group_pattern):
        groups, findings = find_relatives([scaled[is_listed]], described, [], 2)
        notes += findings
    if len(set(groups)) < len(groups):
        notes.append(f"The tests take the samples to be of {counted(len(set(groups)), 'patient')}.")
    table = pd.DataFrame(columns, described.index)
    return SampleTraits(table.mask(table == ""), pd.Series(groups, described.index), notes)


def _holds_ids(name: str, cells: list[str], samples: pd.Index) -> bool:
    return (
        bool(SAMPLE_HEADING.fullmatch(name)) or holds_patients(name, cells) or cells == [*samples]
    )
