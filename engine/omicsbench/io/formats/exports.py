"""What the tables of particular tools say by their headings."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omicsbase.errors import InputError, counted, require_known, some
from omicsbench.io.formats.orientation import SYMBOLS
from omicsbench.io.formats.table import RawTable, matching_headings
from omicsbench.io.keys import Layout

_FEATURE_COUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
_REJECTED = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


class ProteinTable(NamedTuple):
    """A tool's table of proteins in rows, with 0 where it did not quantify one."""

    ids: tuple[str, ...]  # the headings that may name the proteins, from the best
    # From the best. Each matches a sample's heading, and has brackets if only a part names it.
    quantities: dict[str, str]


_PROTEIN_TABLES = {
    "MaxQuant": ProteinTable(
        ("Majority protein IDs", "Protein IDs"),
        {
            "LFQ intensity": "LFQ intensity (.+)",
            # With several experiments, channels stand once as totals and once per experiment.
            "Reporter intensity corrected": r"Reporter intensity corrected (\d+ .+)",
            "Reporter intensity": r"Reporter intensity corrected (\d+)",
            "Intensity": "Intensity (.+)",
            "iBAQ": "iBAQ (?!peptides)(.+)",
            "Ratio H/L normalized": "Ratio H/L normalized (.+)",
        },
    ),
    "FragPipe": ProteinTable(
        ("Protein ID",),
        {
            "MaxLFQ Intensity": ".+ MaxLFQ Intensity",
            "Intensity": ".+(?<! MaxLFQ)(?<! Unique)(?<! Total)(?<! Razor) Intensity",
        },
    ),
    "Spectronaut": ProteinTable(
        ("PG.ProteinGroups", "PG.ProteinAccessions", "PG.Genes"),
        {
            f"PG.{one}": rf".+\.PG\.{one}"
            for one in ("Quantity", "MS2Quantity", "MS1Quantity", "IBAQ")
        },
    ),
    "DIA-NN": ProteinTable(
        ("Protein.Group",), {"MaxLFQ": r"(?!N\.|Protein\.|First\.Protein\.|Genes$).+"}
    ),
}


def recognised(table: RawTable, keys: Layout) -> RawTable:
    """`table`, with what its format implies. `quantity` picks among several per sample."""
    header, quantity = table.header, keys.quantity
    if header[:6] == _FEATURE_COUNTS:
        return replace(table, features="rows", scale="counts")
    if "Precursor.Id" in header:
        raise InputError(f"{table.origin} has a row per precursor; give DIA-NN's pg_matrix file")
    for tool, layout in _PROTEIN_TABLES.items():
        ids = table.named(*layout.ids)
        if ids and (found := _runs(table, layout)):
            chosen = require_known(quantity or next(iter(found)), found, "quantity")
            return _proteins(table, ids[0], found[chosen], f"{tool}'s {chosen}", keys.gene_id)
    if _has_second_header(table):
        return _under_second_header(table, quantity)
    if quantity:
        raise InputError(f"{table.origin} has one value per sample and gene; leave out quantity")
    if header[0] == "Composite.Element.REF":
        # As in "AKT1 AKT2|Akt_pS473": the genes, and then the antibody.
        genes = {name: ";".join(name.partition("|")[0].split()) for name in table.cells(0)}
        return replace(table, features="rows", gene_ids=genes)
    return replace(table, features="rows") if header[0] == "Hugo_Symbol" else table


def _runs(table: RawTable, layout: ProteinTable) -> dict[str, dict[int, str]]:
    """For each quantity that the table has values of, the sample in each of its columns."""
    header, found = table.header, {}
    # SILAC's channels, such as "Intensity H liver", are parts of a sample.
    channel = r"(?!.*(?:ntensity|iBAQ) [LMH](?: |$))" if "Ratio H/L" in header else ""
    for quantity, pattern in layout.quantities.items():
        matches = (re.fullmatch(channel + pattern, name, re.IGNORECASE) for name in header)
        runs = {column: match[match.re.groups] for column, match in enumerate(matches) if match}
        if np.nansum(table.numbers([*runs])[0]):
            found[quantity] = runs
    return found


def _proteins(
    table: RawTable, own_ids: int, runs: dict[int, str], what: str, gene_id: str | None
) -> RawTable:
    header = table.header
    ids = table.position(gene_id) if gene_id else own_ids
    rejected = table.frame.iloc[:, own_ids].astype(str).str.match("REV__|CON__")
    rejected |= table.frame.iloc[:, table.named(*_REJECTED)].eq("+").any(axis=1)
    named = [ids, *(c for c, name in enumerate(header) if c != ids and SYMBOLS.fullmatch(name))]
    frame = table.frame.iloc[~rejected.to_numpy(), [*named, *runs]]
    frame.columns = [*(header[column] for column in named), *runs.values()]
    style = table.style.also_missing("0", "Filtered")
    table = replace(table, frame=frame, style=style, features="rows", scale="intensities")
    groups = counted(int(rejected.sum()), "decoy, contaminant or site-only group")
    return table.noting(
        f"Read {what} columns{f', and left out {groups}' if rejected.any() else ''}."
    )


def _has_second_header(table: RawTable) -> bool:
    """As Firehose writes it: each sample's heading repeats, above the names of its quantities."""
    samples = table.header[1:]
    if not len(samples) >= 2 * len(set(samples)) > 2:
        return False
    below = table.frame.iloc[0, 1:]
    return 1 < below.nunique() == len(samples) / len(set(samples)) and all(
        table.style.parse(str(cell)) is None for cell in below
    )


def _under_second_header(table: RawTable, quantity: str | None) -> RawTable:
    below = [str(cell).strip() for cell in table.frame.iloc[0]]
    if not (columns := matching_headings(quantity or "", below[1:])):
        raise InputError(
            f"{table.origin} has a second header row, with several quantities per sample; "
            f"set quantity to one of {some(dict.fromkeys(below[1:]))}"
        )
    frame = table.frame.iloc[1:, [0, *(column + 1 for column in columns)]]
    return replace(table, frame=frame, features="rows")
