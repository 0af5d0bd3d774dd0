"""Joins a table of measurements to a sample table, by sample id."""

from collections.abc import Mapping
from itertools import compress
from math import isnan
from pathlib import Path

import numpy as np

from omicsbench.cohorts.cohort import Cohort
from omicsbench.cohorts.labels import assign_classes
from omicsgraph.errors import InputError, counted, some, suggest
from omicsgraph.text.numbers import parse_number
from omicsgraph.text.tables import Measurements, read_columns, read_measurements, require_unique


def read_cohort(
    data: Path,
    samples: Path,
    *,
    label: str,
    classes: Mapping[str, str] | None = None,
    features: str | None = None,
    sample_id: str | None = None,
    split_column: str | None = None,
) -> Cohort:
    columns = read_columns(samples, label)
    label_cells = _column(columns, label, samples)
    part_cells = None if split_column is None else _column(columns, split_column, samples)
    id_columns = (
        [*columns.values()] if sample_id is None else [_column(columns, sample_id, samples)]
    )
    table, ids = _orient(read_measurements(data), id_columns, features, data, samples)
    require_unique(filter(None, ids), f"{samples} repeats the sample")

    line_of = {sample: line for line, sample in enumerate(ids)}
    described = [row for row, sample in enumerate(table.rows) if sample in line_of]
    _require_agreement(table, columns, {row: line_of[table.rows[row]] for row in described}, data)
    labels, notes = assign_classes(
        [label_cells[line_of[table.rows[row]]] for row in described], classes
    )
    labelled = {row: name for row, name in zip(described, labels, strict=True) if name is not None}
    # A clinical column may give the label away, so a namesake in the data is never a feature.
    described_by = {name.casefold() for name in columns}
    is_gene = np.array([name.casefold() not in described_by for name in table.columns])
    if not is_gene.any():
        raise InputError(
            f"every column of {data} is also in {samples}; "
            "keep the measurements and the sample table in separate files"
        )
    values = table.values[:, is_gene]
    rows = [row for row in labelled if not np.isnan(values[row]).all()]
    if len(found := {labelled[row] for row in rows}) < 2:
        raise InputError(
            f"{samples}: column {label!r} needs two or more classes among the measured samples, "
            f"and has {some(found) or 'none'}"
        )

    left_out = {
        f"of {data.name} with no row in {samples.name}": len(table.rows) - len(described),
        f"of {samples.name} not found in {data.name}": len(ids) - len(described),
        "whose label is blank or not among the classes": len(described) - len(labelled),
        "with no measured value": len(labelled) - len(rows),
    }
    notes += [f"Left out {counted(n, 'sample')} {why}." for why, n in left_out.items() if n]
    if clinical := list(compress(table.columns, ~is_gene)):
        notes.append(f"Left out {some(clinical)} of {data.name}: also in the sample table.")
    kept = [table.rows[row] for row in rows]
    return Cohort.sorted(
        kept,
        list(compress(table.columns, is_gene)),
        values[rows],
        [labelled[row] for row in rows],
        parts=part_cells and [part_cells[line_of[sample]] for sample in kept],
        notes=notes,
    )


def _column(columns: dict[str, list[str]], name: str, path: Path) -> list[str]:
    alike = [name] if name in columns else [c for c in columns if c.casefold() == name.casefold()]
    if len(alike) != 1:
        raise InputError(f"{path} has no column {name!r}; {suggest(name, columns)}")
    return columns[alike[0]]


def _require_agreement(
    table: Measurements, columns: dict[str, list[str]], line_of_row: dict[int, int], data: Path
) -> None:
    """Row numbers in both files match as well as ids do. The real ids then give the join away."""
    for name in columns.keys() & set(table.columns):
        measured = table.values[list(line_of_row), table.columns.index(name)].tolist()
        listed = [parse_number(columns[name][line]) for line in line_of_row.values()]
        same_ids = len(set(measured) & set(listed)) > len(measured) / 2
        if same_ids and any(a != b for a, b in zip(measured, listed, strict=True) if not isnan(a)):
            raise InputError(
                f"joined by the first column of {data}, the two tables disagree on {name!r}; "
                "if that first column only numbers the rows, remove it"
            )


def _orient(
    table: Measurements,
    id_columns: list[list[str]],
    features: str | None,
    data: Path,
    samples: Path,
) -> tuple[Measurements, list[str]]:
    """The table with samples as rows, and the sample table's column that holds their ids."""
    layouts = {"columns": table, "rows": table.transposed()}
    joins = [
        (len(set(ids).intersection(layout.rows)), side, ids)
        for side, layout in layouts.items()
        if features in (None, side)
        for ids in id_columns
    ]
    most, side, ids = max(joins, key=lambda join: join[0])
    if most == 0:
        raise InputError(
            f"{data} and {samples} share no sample id: the data's rows start "
            f"{some(table.rows[:2])}, its columns {some(table.columns[:2])}, "
            f"and the sample table's ids {some(id_columns[0][:2])}"
        )
    rivals = [join for join in joins if join[0] > most / 2]
    if any(other != side for _, other, _ in rivals):
        raise InputError(
            f"both the rows and the columns of {data} look like samples; "
            "set features: rows or features: columns to say where the genes are"
        )
    if any(other != ids for _, _, other in rivals):
        raise InputError(
            f"several columns of {samples} could hold the sample ids; name one with sample_id"
        )
    return layouts[side], ids
