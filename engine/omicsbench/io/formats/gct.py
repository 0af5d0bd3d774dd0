"""GenePattern's GCT tables, versions 1.2 and 1.3, and its CLS label files."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsbase.errors import InputError, some
from omicsbench.io.formats.delimited import delimited_table, delimited_text
from omicsbench.io.formats.frames import frame_text
from omicsbench.io.formats.table import RawTable
from omicsbench.io.keys import Layout

CLS_COLUMN = "class"

_VERSION = re.compile(r'"?#1[.,][23]"?[\s,;"]*')
_CLS_COUNTS = re.compile(r"\s*\d+\s+\d+\s+1\s*")


def is_gct(lines: list[str]) -> bool:
    return bool(_VERSION.fullmatch(next(filter(str.strip, lines), "")))


def gct_table(path: Path, lines: list[str], keys: Layout) -> RawTable:
    sizes_at = next((n for n, line in enumerate(lines) if line.strip() and "#" not in line), 0)
    sizes = [int(size) for size in re.findall(r"\d+", lines[sizes_at])]
    if len(sizes) not in (2, 4):
        raise InputError(f"{path}, line {sizes_at + 1}: a GCT file gives its rows and columns here")
    genes, samples, annotations, traits = sizes if len(sizes) == 4 else (*sizes, 1, 0)
    header, *body = [line for line in lines[sizes_at + 1 :] if line.strip()] or [""]
    table = delimited_table(
        path, [*[""] * (sizes_at + 1 + traits), header, *body[traits:], ""], keys
    )
    first = 1 + annotations
    if table.frame.shape != (genes, first + samples):
        raise InputError(
            f"{path} announces {genes:,} genes and {samples:,} samples, but holds "
            f"{len(table.frame):,} and {len(table.header) - first:,}; "
            "correct its second line, if nothing was lost"
        )
    described = None
    if traits:
        rows = delimited_text(path, [header, *body[:traits], ""])
        described = rows.iloc[:, first:].T.set_axis(rows.iloc[:, 0], axis=1).rename_axis("id")
        described = frame_text(described, str(path))
    kept = [c for c in range(len(table.header)) if c == 0 or c >= first or c in table.text]
    return replace(table.select(kept), features="rows", samples=described)


def is_cls(lines: list[str]) -> bool:
    first, second, *_ = [*filter(str.strip, lines[:10]), "", ""]
    return second.startswith("#") and (
        bool(_CLS_COUNTS.fullmatch(first)) or first.strip() == "#numeric"
    )


def cls_labels(path: Path, lines: list[str]) -> pd.DataFrame:
    counts, names_line, *rest = filter(str.strip, lines)
    if counts.startswith("#"):
        raise InputError(f"{path} holds a measurement, and a label must be a class")
    names, cells = names_line.lstrip("#").split(), " ".join(rest).split()
    samples, classes, _ = map(int, counts.split())
    seen = list(dict.fromkeys(cells))
    if (len(cells), len(names)) != (samples, classes) or len(seen) > classes:
        raise InputError(
            f"{path} announces {samples} samples in {classes} classes, but holds "
            f"{len(cells)} labels of {len(seen)} kinds and {len(names)} class names"
        )
    if set(seen) <= set(names):
        return pd.DataFrame({CLS_COLUMN: cells})
    # GenePattern counts the names from 0, and GSEA gives them out as the labels first appear.
    if set(seen) <= {str(number) for number in range(classes)} and seen != sorted(seen, key=int):
        raise InputError(
            f"{path} starts with the labels {some(seen)}, so tools disagree on which is "
            f"{names[0]!r}; write the class names in place of the numbers"
        )
    if len(seen) < classes:
        raise InputError(f"{path} names {classes} classes and uses {len(seen)}; write their names")
    return pd.DataFrame({CLS_COLUMN: [names[seen.index(cell)] for cell in cells]})
