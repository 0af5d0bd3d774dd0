"""Reads a cohort from its files: each layer, the outcome and the clinical variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted, some
from omicsbench.core.cohort import Cohort, Dropped
from omicsbench.core.features import CLINICAL
from omicsbench.core.layer import Covariates, Layer
from omicsbench.core.task import Task
from omicsbench.io.covariates import levels, numbers_or_categories
from omicsbench.io.descriptions import descriptions
from omicsbench.io.features import GeneColumns, gene_columns, require_listed
from omicsbench.io.formats.files import read_table
from omicsbench.io.formats.table import folded
from omicsbench.io.giveaways import require_no_copy_of_label, require_no_defining_variable
from omicsbench.io.groups import given_groups
from omicsbench.io.id_map import read_id_map, split_ids
from omicsbench.io.join import Joined, join, matching_rows
from omicsbench.io.keys import ReadingKeys
from omicsbench.io.measurements import EMPTY, without_empty_samples
from omicsbench.io.outcomes import Outcome, known_cells, read_outcome
from omicsbench.io.sample_table import SampleTable, read_sample_tables
from omicsgraph.measures.measurements import Measurements

# A larger cohort is refused.
MAX_SAMPLES = 100_000
MAX_GENES = 2_000_000


class ReadCohort(NamedTuple):
    cohort: Cohort  # untransformed, in the order of the file, with the groups that the study gives
    described: pd.DataFrame  # all that its files say of each sample, but for its measurements


@dataclass(frozen=True, eq=False)
class _LayerFile:
    keys: ReadingKeys
    joined: Joined
    outcome: Outcome
    rows: list[int]  # those of `joined` that have a label and were measured
    columns: GeneColumns
    read: Measurements
    left_out: dict[str, list[str]]  # the other samples, by why
    unlisted: dict[str, list[str]]  # those of them that the sample table lacks

    def dropped_features(self, layer: str) -> list[Dropped]:
        named = [(name, why) for why, names in self.columns.others.items() for name in names]
        named += self.read.left_out
        return [Dropped("feature", name, why, layer) for name, why in named]

    def cells(self, column: str) -> list[str]:
        whole = self.joined.column(column)
        return [whole[row] for row in self.rows]

    def variables(self, columns: Sequence[str]) -> dict[str, np.ndarray]:
        whole = {name: known_cells(self.joined, name, self.keys) for name in columns}
        of_rows = {name: [cells[row] for row in self.rows] for name, cells in whole.items()}
        return {name: numbers_or_categories(name, cells) for name, cells in of_rows.items()}

    def take(self, positions: np.ndarray) -> "_LayerFile":
        rows = np.array(self.rows)[positions].tolist()
        runs = [self.joined.runs[row] for row in rows]
        values = self.read.values[positions]
        return replace(self, rows=rows, read=replace(self.read, rows=runs, values=values))


def read_cohort(
    layers: Mapping[str, tuple[ReadingKeys, str | None]],
    *,
    split_column: str | None,
    class_order: Sequence[str],
) -> ReadCohort:
    """Each layer has the cohort's keys with its own, and a way to merge features of one name."""
    tables = _joined_tables({name: keys for name, (keys, _) in layers.items()}, split_column)
    files = {
        name: _read_file(keys, merge, tables[name], split_column)
        for name, (keys, merge) in layers.items()
    }
    files, lacking = _on_shared_samples(files)

    first = next(iter(files.values()))
    keys = first.keys
    joined = first.joined
    rows = first.rows
    task, labels = first.outcome.encode(rows, class_order)
    unlisted = {why: names for file in files.values() for why, names in file.unlisted.items()}
    by_why = {why: names for why, names in (first.left_out | unlisted | lacking).items() if names}
    left_out = {}
    dropped = []
    for why, samples in by_why.items():
        left_out[f"Left out {counted(len(samples), 'sample')} {why}."] = samples
        dropped += [Dropped("sample", sample, f"a sample {why}") for sample in samples]
    notes = [*first.outcome.notes, *left_out]
    read = {}
    for name, file in files.items():
        dropped += file.dropped_features(name)
        read[name], layer_notes = _layer(file, task, labels)
        notes += [f"{name}: {note}" if len(files) > 1 else note for note in layer_notes]
    if keys.clinical:
        columns = first.variables(keys.clinical)
        require_no_defining_variable(columns, task, labels, keys)
        read[CLINICAL] = Layer((), np.empty((len(rows), 0)), Covariates(None, columns))
    groups = given_groups(joined, rows, keys)
    cohort = Cohort(
        tuple(first.read.rows),
        read,
        task,
        labels,
        groups=tuple(groups) if len(set(groups)) < len(groups) else None,
        parts=tuple(first.cells(split_column)) if split_column else None,
        event_values=tuple(first.outcome.event_values),
        dropped=tuple(dropped),
        notes=tuple(notes),
        samples_by_note=left_out,
    )
    others = sorted(set(range(len(joined.table.header))).difference(first.columns.genes))
    return ReadCohort(cohort, descriptions(joined, rows, others, keys.outcome_columns()))


def _used_columns(keys: ReadingKeys, split_column: str | None) -> list[str]:
    columns = list(keys.clinical_columns())
    if split_column:
        columns.append(split_column)
    return columns


def _joined_tables(
    layers: Mapping[str, ReadingKeys], split_column: str | None
) -> dict[str, Joined]:
    tables: dict[str, Joined] = {}
    headings: list[str] = []
    for name, keys in layers.items():
        samples = read_sample_tables(keys)
        used = _used_columns(keys, split_column)
        if tables and samples is None:
            first = next(iter(tables))
            samples = _as_sample_table(tables[first], layers[first], keys.sample_id, used)
        table = read_table(keys, used, samples and samples.frame)
        tables[name] = join(table, samples, keys, used)
        headings += [*table.header, *tables[name].table.header]
    # What the cohort lists under `ignore` or `keep` need not be in every layer.
    for keys in layers.values():
        require_listed(keys, headings)
    return tables


def _read_file(
    keys: ReadingKeys, merge: str | None, joined: Joined, split_column: str | None
) -> _LayerFile:
    assert keys.data is not None
    for label in keys.outcome_columns():
        if folded(label) in map(folded, [keys.batch or "", *keys.covariates]):
            raise InputError(f"{label!r} is the label, so adjusting for it would give it away")
    if len(joined.runs) > MAX_SAMPLES or len(joined.table.header) > MAX_GENES:
        raise InputError(f"a cohort may have {MAX_SAMPLES:,} samples and {MAX_GENES:,} features")
    outcome = read_outcome(joined, keys)
    labelled = [row for row, value in enumerate(outcome.values) if value is not None]
    outcome.encode(labelled)  # which says so if there is nothing to predict
    columns = gene_columns(joined, labelled, keys, _used_columns(keys, split_column))
    read, rows = without_empty_samples(joined, labelled, columns.genes, keys, merge)

    data = keys.data.name
    listed = joined.listed_in
    unlisted = {row for row, sample in enumerate(joined.ids) if sample is None}
    unlabelled = set(range(len(joined.runs))) - set(labelled) - unlisted

    def names(chosen: set[int]) -> list[str]:
        return [joined.runs[row] for row in sorted(chosen)]

    strangers = {f"of {data} with no row in {listed}": names(unlisted)}
    left_out = {
        f"of {listed} not found in {data}": joined.unmeasured,
        **strangers,
        "whose label is blank or not among the classes": names(unlabelled),
        EMPTY: names(set(labelled) - set(rows)),
    }
    return _LayerFile(keys, joined, outcome, rows, columns, read, left_out, strangers)


def _as_sample_table(
    first: Joined, keys: ReadingKeys, sample_id: str | None, used: list[str]
) -> SampleTable:
    """Without a sample table, the first layer's file has the labels for the others too."""
    assert keys.data is not None
    ids = first.table.header[min(first.id_columns)] if first.id_columns else ""
    columns = {name: first.column(name) for name in used if name != sample_id}
    frame = pd.DataFrame({sample_id or ids or "sample": first.ids} | columns)
    return SampleTable(first.table.origin, keys.data.name, frame)


def _on_shared_samples(
    files: dict[str, _LayerFile],
) -> tuple[dict[str, _LayerFile], dict[str, list[str]]]:
    """All with the same rows; and the samples that lack a layer, by why they are left out."""
    if len(files) == 1:
        return files, {}
    first = next(iter(files.values()))
    found = {
        name: matching_rows(first.joined, first.rows, file.joined, file.rows)
        for name, file in files.items()
    }
    lacking = {
        f"without the layer {name}": np.array(first.read.rows)[positions < 0].tolist()
        for name, positions in found.items()
    }
    complete = np.min(list(found.values()), axis=0) >= 0
    if not complete.any():
        raise InputError(
            f"no sample is in all of the layers {some(files)}. Layers are kinds of measurement on "
            "the same samples; to add samples, put them into one file"
        )
    shared = {name: files[name].take(positions[complete]) for name, positions in found.items()}
    return shared, lacking


def _layer(file: _LayerFile, task: Task, labels: np.ndarray) -> tuple[Layer, list[str]]:
    keys = file.keys
    read = file.read
    table = file.joined.table
    notes = [*file.columns.notes, *read.notes]
    require_no_copy_of_label(read, task, labels, keys)
    batches = levels(keys.batch, file.cells(keys.batch), read.rows) if keys.batch else None
    covariates = Covariates(batches, file.variables(keys.covariates))
    listed = {gene: split_ids(cell) for gene, cell in table.gene_ids.items()}
    ids = {gene: gene_ids for gene, gene_ids in listed.items() if gene_ids}
    if keys.id_map:
        ids, note = read_id_map(keys.id_map, read.columns)
        notes.append(note)
    return Layer(tuple(read.columns), read.values, covariates, ids, table.scale), notes
