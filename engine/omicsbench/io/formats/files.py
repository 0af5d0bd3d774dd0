"""Opens a table of any format. Its content tells the format, whatever its extension."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsbase.errors import InputError
from omicsbase.text.lines import read_lines
from omicsbench.io.formats import frames, gct, geo
from omicsbench.io.formats.delimited import delimited_table, delimited_text
from omicsbench.io.formats.excel import sheet_lines
from omicsbench.io.formats.exports import recognised
from omicsbench.io.formats.long import widened
from omicsbench.io.formats.table import RawTable
from omicsbench.io.keys import Layout
from omicsbench.io.sources import Source, container

# Formats that are not read: how their text starts, or for binary ones how their name ends.
_OTHER_TEXT = {
    r"\^(DATABASE|DATASET|SERIES|SAMPLE)\b": "a GEO SOFT file; give its series' series matrix",
    r"#METABOLOMICS WORKBENCH": "an mwTab file; save its data block as a table",
    r"(COM\t.*\n)*MTD\t": "an mzTab file; save its protein or molecule section as a table",
    r"!Checksum|\^HEADER": "a SomaScan ADAT file; save it as a table, with SomaDataIO",
    r"%%MatrixMarket": "a MatrixMarket file; save it with its names as AnnData",
    r"##fileformat=VCF": "a VCF file; save its genotypes as a table of numbers",
    r"<\?xml|<!DOCTYPE|<html": "XML or a web page; give the table itself",
}
_OTHER_FILES = {
    r"\.(rds|rda|rdata)": "a file of R's; save the table with write.csv",
    r"\.(cel|idat|bam|fastq|fq|mzml|raw)(\.gz)?": "raw instrument data; give a table of quantities",
    r"\.(mat|sav|dta|sas7bdat|pkl|npy|npz|feather)": "a program's own file; save the table as CSV",
}


def read_table(
    keys: Layout, used: Collection[str] = (), samples: pd.DataFrame | None = None
) -> RawTable:
    """The table `keys.data`. The columns in `used` or in `samples` stay as written, as `007`."""
    table = _open(keys, [*used, *([] if samples is None else samples)])
    table = replace(table, style=table.style.also_missing(*keys.missing))
    if table.features:
        return table
    known_ids = set() if samples is None else set(samples.to_numpy().ravel())
    return widened(table, keys, known_ids) or recognised(table, keys)


def read_text_table(
    source: Source, heading: str | None = None, *, sheet: str | None = None
) -> pd.DataFrame:
    """Every cell as text. `heading` is a column that it should have, which finds the header."""
    kind = _container_with(sheet, source)
    if kind == "anndata":
        with frames.anndata_of(source) as data:
            return frames.frame_text(data.obs, str(source))
    if kind == "frame":
        return frames.frame_text(frames.frame_of(source), str(source))
    assert isinstance(source, Path)
    lines = sheet_lines(source, sheet, heading) if kind == "workbook" else _lines(source)
    if geo.is_series_matrix(lines):
        return geo.series_samples(source, lines)
    if gct.is_cls(lines):
        return gct.cls_labels(source, lines)
    frame = geo.platform_table(lines)
    frame = delimited_text(source, lines, heading) if frame is None else frame
    return frames.frame_text(frame, str(source))


def _open(keys: Layout, as_text: Collection[str]) -> RawTable:
    source = keys.data
    assert source is not None
    kind = _container_with(keys.sheet, source)
    if kind == "anndata":
        with frames.anndata_of(source) as data:
            return frames.anndata_table(data, str(source), keys.quantity)
    if kind == "frame":
        return frames.frame_table(frames.frame_of(source), str(source))
    assert isinstance(source, Path)
    lines = sheet_lines(source, keys.sheet) if kind == "workbook" else _lines(source)
    if geo.is_series_matrix(lines):
        return geo.series_matrix(source, lines, keys)
    if gct.is_gct(lines):
        return gct.gct_table(source, lines, keys)
    return delimited_table(source, lines, keys, as_text)


def _lines(path: Path) -> list[str]:
    try:
        lines = read_lines(path)
    except InputError:
        for ending, what in _OTHER_FILES.items():
            if re.search(f"{ending}$", path.name, re.IGNORECASE):
                raise InputError(f"{path} is {what}") from None
        raise
    start = "\n".join(line[:200] for line in lines[:20]).lstrip()
    for pattern, what in _OTHER_TEXT.items():
        if re.match(pattern, start, re.IGNORECASE) and geo.platform_table(lines) is None:
            raise InputError(f"{path} is {what}")
    return lines


def _container_with(sheet: str | None, source: Source) -> str:
    if (kind := container(source)) != "workbook" and sheet is not None:
        raise InputError(f"{source} is no workbook, so it has no sheet {sheet!r}")
    return kind
