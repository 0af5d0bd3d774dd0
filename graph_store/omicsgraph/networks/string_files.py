"""Reads STRING's links, info and aliases files in batches: they have millions of rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from omicsbase.errors import InputError
from omicsbase.hashing import file_sha256
from omicsgraph.graphs.graph import Graph
from omicsgraph.networks.ids import all_forms
from omicsgraph.networks.network import Network

# STRING names every protein of a species, so the right one matches most genes. Even yeast
# matches one human symbol in twenty.
_LEAST_MATCHED_SHARE = 0.2
# These two files keep their columns from release to release, but not their headings.
_INFO, _ALIASES = ["protein", "name", "size", "annotation"], ["protein", "alias", "source"]


def read_string(
    links: Path,
    info: Path,
    aliases: Path | None,
    genes: Sequence[str],
    min_score: float,
    *,
    weighted: bool,
) -> Network:
    """The links scoring above `min_score`, and the aliases that may concern `genes`."""
    proteins = pa.Table.from_batches(_batches(info, "\t", _INFO[:2], _INFO))
    ids = proteins.column(0).combine_chunks()
    preferred, uses = proteins.column(1).to_pylist(), Counter(proteins.column(1).to_pylist())
    node = [n if uses[n] == 1 else f"{n} ({i})" for n, i in zip(preferred, ids, strict=True)]
    primary = [
        (name, position)
        for position, protein in enumerate(ids.to_pylist())
        for name in (preferred[position], protein, protein.partition(".")[2])
    ]

    kept = []
    for batch in _batches(links, " ", ["protein1", "protein2", "combined_score"]):
        ends = [pc.index_in(batch.column(end), ids) for end in (0, 1)]
        if any(end.null_count for end in ends):
            raise InputError(
                f"{links.name} links proteins that {info.name} does not list; "
                "are they of different species or releases?"
            )
        columns = np.array([*ends, batch.column(2)], dtype=np.int32)
        kept.append(columns[:, columns[2] / 1000 > min_score])
    source, target, score = np.concatenate(kept, axis=1)
    sources = {file.name: file_sha256(file) for file in (links, info, aliases) if file}
    weight = score / 1000 if weighted else None
    graph = Graph.from_pairs(node, source, target, weight, sources=sources)
    if not graph.edge_count:
        raise InputError(f"{links} has no link that scores above {min_score}")
    known = _aliases(aliases, ids, genes) if aliases else []
    label = f"STRING for species {str(ids[0]).partition('.')[0]}"
    return Network(label, graph, primary, known, _LEAST_MATCHED_SHARE)


def _aliases(path: Path, ids: pa.Array, genes: Sequence[str]) -> list[tuple[str, int]]:
    wanted = pa.array(all_forms(genes))
    found: list[tuple[str, int]] = []
    for batch in _batches(path, "\t", _ALIASES, _ALIASES):
        protein, alias, source = pc.index_in(batch.column(0), ids), batch.column(1), batch.column(2)
        unversioned = pc.replace_substring_regex(alias, r"([.-]\d+)+$", "")
        relevant = pc.or_(pc.is_in(alias, wanted), pc.is_in(unversioned, wanted))
        # A bare number in omics data is an Entrez id; OMIM's and others' numbers collide with them.
        entrez = pc.match_substring_regex(source, "entrez|geneid", ignore_case=True)
        trusted = pc.or_(entrez, pc.invert(pc.utf8_is_digit(alias)))
        keep = pc.and_(pc.and_(relevant, trusted), protein.is_valid())
        found += zip(alias.filter(keep).to_pylist(), protein.filter(keep).to_pylist(), strict=True)
    return found


def _batches(
    path: Path, separator: str, columns: list[str], headings: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """`headings` replace the file's first line."""
    types = {name: pa.int32() if name == "combined_score" else pa.string() for name in columns}
    rows = 0
    try:
        with csv.open_csv(
            path,
            csv.ReadOptions(block_size=2**24, skip_rows=int(bool(headings)), column_names=headings),
            csv.ParseOptions(delimiter=separator, quote_char=False),
            csv.ConvertOptions(column_types=types, include_columns=columns, null_values=[]),
        ) as reader:
            for batch in reader:
                rows += len(batch)
                yield batch
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0][:200]
        raise InputError(
            f"{path} is not as STRING publishes it ({cause}). It may have been saved again, "
            "renamed or cut short; give the download itself, plain or with its ending .gz"
        ) from None
    if not rows:
        raise InputError(f"{path} has a header but no rows")
