"""What the tables of featureCounts, DIA-NN, MaxQuant and cBioPortal say by their headings."""

import re
from dataclasses import replace

import numpy as np

from omicsbase.errors import InputError, counted
from omicsbench.io.formats.orientation import SYMBOLS
from omicsbench.io.formats.table import RawTable

_FEATURE_COUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_MAXQUANT_IDS = ("Majority protein IDs", "Protein IDs")
_MAXQUANT_MARKS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
_MAXQUANT_QUANTITIES = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ")


def recognised(table: RawTable) -> RawTable:
    """`table`, with what its format implies. Any other table comes back as it is."""
    header = table.header
    if header[:6] == _FEATURE_COUNTS:
        kept = table.select([0, *range(len(_FEATURE_COUNTS), len(header))])
        return replace(kept, features="rows", scale="counts")
    if "Protein.Group" in header:
        return _diann(table)
    if any(name in header for name in _MAXQUANT_IDS):
        return _maxquant(table)
    if header[0] == "Composite.Element.REF":
        # As in "AKT1 AKT2|Akt_pS473": the genes, and then the antibody.
        ids = {name: ";".join(name.partition("|")[0].split()) for name in table.cells(0)}
        return replace(table, features="rows", gene_ids=ids)
    return replace(table, features="rows") if header[0] == "Hugo_Symbol" else table


def _diann(table: RawTable) -> RawTable:
    if {"Precursor.Id", "Run"} & set(table.header):
        raise InputError(f"{table.origin} has a row per precursor; give DIA-NN's pg_matrix file")
    ids = table.position("Protein.Group")
    others = [c for c, name in enumerate(table.header) if c != ids and not name.startswith("N.")]
    return _intensities(table.select([ids, *others]))


def _maxquant(table: RawTable) -> RawTable:
    header = table.header
    for quantity in _MAXQUANT_QUANTITIES:
        if runs := [c for c, name in enumerate(header) if name.startswith(quantity)]:
            break
    else:
        return table
    # With several experiments, reporter channels stand once as totals and once per experiment.
    runs = [c for c in runs if re.search(r"corrected \d+ ", header[c])] or runs
    marks = [table.cells(header.index(name)) for name in _MAXQUANT_MARKS if name in header]
    ids = next(header.index(name) for name in _MAXQUANT_IDS if name in header)
    real = [
        row
        for row, group in enumerate(table.cells(ids))
        if not group.startswith(("REV__", "CON__")) and all(one[row] != "+" for one in marks)
    ]
    symbols = [c for c, name in enumerate(header) if SYMBOLS.fullmatch(name)]
    kept = table.select([ids, *symbols, *runs]).select_rows(real)
    return _intensities(
        replace(kept, header=[name.removeprefix(quantity) for name in kept.header]).noting(
            f"Read MaxQuant's {quantity.strip()} columns, and left out "
            f"{counted(len(table.values) - len(real), 'decoy, contaminant or site-only group')}."
        )
    )


def _intensities(table: RawTable) -> RawTable:
    """These tools write 0 for a protein that they did not quantify."""
    values = np.where(table.values == 0, np.nan, table.values)
    return replace(table, values=values, features="rows", scale="intensities")
