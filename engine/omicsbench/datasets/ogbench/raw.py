"""Rebuilds the paper's four cohorts from their raw sources.

Nothing is fitted here. What the paper adjusted on all patients is left to each split.
"""

from dataclasses import dataclass, field
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsbase.download import Download
from omicsbase.errors import InputError, some
from omicsbase.text.lines import read_lines
from omicsbench.core.layer import merge_columns
from omicsbench.datasets.ogbench import sites
from omicsbench.io.formats.delimited import delimited_text
from omicsbench.io.formats.excel import sheet_lines
from omicsbench.io.formats.files import read_table
from omicsbench.io.formats.orientation import by_sample
from omicsbench.io.id_map import read_id_map
from omicsbench.io.keys import IdMap, Layout
from omicsbench.io.measurements import measurements_of

LABEL = "label"

_RESPONSE, _DEMENTIA_BELOW = 0.15, 21
_BRCA_CLASSES = ("LumA", "Her2", "LumB", "Normal", "Basal")


@dataclass(frozen=True)
class Rebuilt:
    data: pd.DataFrame  # samples by genes
    samples: pd.DataFrame  # with the column LABEL, for the same index
    keys: dict[str, Any] = field(default_factory=dict)  # of its cohort in a study
    ids: pd.DataFrame | None = None


def heritage() -> Rebuilt:
    book = sites.heritage_file("HERITAGE_proteomics_somalogic.xlsx").fetch()
    listing = sites.heritage_file("HERITAGE_somalogic_analytes.xlsx").fetch()
    table = delimited_text(book, sheet_lines(book, 0)[3:])
    analytes = delimited_text(listing, sheet_lines(listing, 0), "Baseline")
    ids = delimited_text(book, sheet_lines(book, 1), "Soma ID")

    gain, start = (_numbers(_having(f"{word} vo2", table)) for word in ("delta", "baseline"))
    samples = pd.DataFrame({name: _having(name, table) for name in ("age", "sex", "bmi", "race")})
    samples[LABEL] = np.where(gain / start > _RESPONSE, "responder", "non-responder")
    # As text, so that a race coded 1, 2, 3 counts as a category.
    samples["race"] = ("race " + samples["race"]).where(samples["race"] != "", "")
    data = table.loc[:, table.columns.isin(_having("baseline", analytes))].apply(_numbers)
    rows, known = pd.Index([f"heritage_{row:04}" for row in table.index]), (gain + start).notna()
    return Rebuilt(
        np.log2(data.where(data > 0)).set_axis(rows)[known.to_numpy()],
        samples.set_axis(rows)[known.to_numpy()],
        {"covariates": ["age", "sex", "bmi", "race"], "max_missing": 0.1},
        pd.DataFrame({"feature": _having("soma id", ids), "uniprot": _having("uniprot", ids)}),
    )


def parkinsons() -> Rebuilt:
    annotation = sites.platform_annotation("GPL570")
    data, described = _series(sites.series_matrix("GSE99039"), annotation.fetch(), "Gene symbol")
    score = _numbers(_having("moca score", described)).dropna()
    labels = np.where(score < _DEMENTIA_BELOW, "dementia", "MCI or normal")
    samples = pd.DataFrame({LABEL: labels, "batch": _having("batch", described)[score.index]})
    return Rebuilt(data.loc[score.index], samples, {"group": "batch"})


def addneuromed() -> Rebuilt:
    tables, samples = [], []
    for platform in ("GPL10558", "GPL6947"):
        matrix, probes = (
            sites.series_matrix("GSE63063", platform),
            _probes(sites.probe_file(platform)),
        )
        data, described = _series(matrix, probes, "Entrez_Gene_ID")
        tables.append(data)
        samples.append(pd.DataFrame({LABEL: _having("status", described), "platform": platform}))
    labelled = pd.concat(samples).query(f"{LABEL} in ['AD', 'CTL', 'MCI']")
    data = pd.concat(tables, join="inner").loc[labelled.index]
    return Rebuilt(data, labelled, {"batch": "platform"})


def brca() -> Rebuilt:
    table = by_sample(read_table(Layout(data=sites.mlomics_file("BRCA_Methy.csv").fetch())))
    read = measurements_of(table, table.cells(0), range(1, len(table.header)), "mean")
    data = pd.DataFrame(read.values, read.rows, read.columns)
    path = sites.mlomics_file("BRCA_label_num.csv").fetch()
    heading, *numbers = (line.rpartition(",")[2].strip() for line in read_lines(path) if line)
    names = {str(number): name for number, name in enumerate(_BRCA_CLASSES)}
    if heading != "Label" or len(numbers) != len(data) or not names.keys() >= set(numbers):
        raise InputError(
            f"{path} should hold Label, and a class for each of {len(data):,} patients"
        )
    samples = pd.DataFrame({LABEL: [names[number] for number in numbers]}, data.index)
    tumours = samples[LABEL] != "Normal"
    return Rebuilt(data[tumours], samples[tumours])


REBUILDERS = {build.__name__: build for build in (heritage, parkinsons, addneuromed, brca)}


def _probes(described: Download) -> pd.DataFrame:
    """The section [Probes] of an Illumina file, which others follow."""
    path = described.fetch()
    rest = dropwhile(lambda line: not line.startswith("[Probes]"), read_lines(path))
    lines = [*takewhile(lambda line: not line.startswith("["), islice(rest, 1, None))]
    if not lines:
        raise InputError(f"{path} has no section [Probes]")
    header, *rows = (line.split("\t") for line in lines)
    table = pd.DataFrame([dict(zip(header, row, strict=False)) for row in rows]).fillna("")
    return pd.concat([_having(name, table) for name in ("probe_id", "entrez_gene_id")], axis=1)


def _series(
    matrix: Download, platform: Path | pd.DataFrame, column: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each gene as the mean of the probes that name it first, and the sample table."""
    table = by_sample(read_table(Layout(data=matrix.fetch())))
    id_map = IdMap.model_validate({"path": platform, "column": column})
    ids, _ = read_id_map(id_map, table.header[1:])
    mapped = [position for position, probe in enumerate(table.header) if probe in ids]
    probes = measurements_of(table, table.cells(0), mapped, "mean")
    genes, values = merge_columns([ids[p][0] for p in probes.columns], probes.values, "mean")
    described = pd.DataFrame(table.samples).set_index("geo_accession")
    return pd.DataFrame(values, probes.rows, genes), described


def _having(words: str, table: pd.DataFrame) -> pd.Series:
    """The column of that name or, failing that, the first whose name holds it, in any case."""
    names = [name for name in table.columns if name.casefold() == words]
    names += [name for name in table.columns if words in name.casefold()]
    if not names:
        raise InputError(f"the source has no column {words!r} among {some(table.columns, 12)}")
    return table[names[0]]


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells, errors="coerce").astype(float)
