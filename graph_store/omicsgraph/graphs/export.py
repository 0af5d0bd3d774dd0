"""Writes a graph to a file that other tools open."""

import csv
from pathlib import Path

import numpy as np
from scipy import sparse

from omicsbase.batches import spans
from omicsbase.errors import InputError, require_known, some
from omicsbase.paths import PathName, typed_path
from omicsbase.staging import new_file
from omicsbase.text.formulas import as_text
from omicsgraph.graphs.graph import Graph


def export_graph(
    graph: Graph, path: PathName, format: str | None = None, *, replace: bool = False
) -> None:
    """The format follows from the extension unless it is given."""
    path = typed_path(path)
    format = format or _BY_EXTENSION.get(path.suffix.lower())
    if format is None:
        raise InputError(f"{path.name} does not end in {some(_BY_EXTENSION, 9)}; give a format")
    require_known(format, FORMATS, "format")
    with new_file(path, replace=replace) as partial:
        FORMATS[format](graph, partial)


def _edge_table(graph: Graph, path: Path) -> None:
    names = np.array([as_text(gene) for gene in graph.node], dtype=object)
    with path.open("w", encoding="utf-8", newline="") as file:
        separator = "," if path.suffix.lower() == ".csv" else "\t"
        table = csv.writer(file, delimiter=separator, lineterminator="\n")
        table.writerow(["source", "target", "weight"])
        for span in spans(graph.edge_count, 2**16):
            sources, targets = names[graph.edge_index[:, span]]
            table.writerows(zip(sources, targets, graph.weight[span].astype(str), strict=True))


def _graphml(graph: Graph, path: Path) -> None:
    import networkx

    networkx.write_graphml(graph.to_networkx(), path)


def _scipy(graph: Graph, path: Path) -> None:
    with path.open("w+b") as file:
        sparse.save_npz(file, graph.to_scipy())
        file.seek(0)
        arrays = dict(np.load(file))
    # `load_npz` ignores the extra array, and `numpy.load` finds the gene names in it.
    with path.open("wb") as file:
        np.savez_compressed(file, node=np.array(graph.node), **arrays)


def _pyg(graph: Graph, path: Path) -> None:
    import torch

    # As a plain dictionary, which `torch.load` opens without running code.
    torch.save(graph.to_pyg().to_dict(), path)


FORMATS = {"edges": _edge_table, "graphml": _graphml, "scipy": _scipy, "pyg": _pyg}
_BY_EXTENSION = dict.fromkeys((".tsv", ".csv", ".txt"), "edges")
_BY_EXTENSION |= {".graphml": "graphml", ".npz": "scipy", ".pt": "pyg"}
