"""The outcomes and groups of new patients, where their files have them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omicsbase.errors import InputError, counted, some
from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.new_patients import NewPatients
from omicsbench.apply.time_units import factor_to_study
from omicsbench.io.descriptions import descriptions
from omicsbench.io.formats.table import matching_headings
from omicsbench.io.groups import given_groups
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.labels import in_spelling_of, is_blank
from omicsbench.io.names import cut
from omicsbench.io.outcomes import read_numbers, read_survival
from omicsbench.io.relatives import find_relatives
from omicsbench.stats.held_out import HeldOutPart

NO_SCORE = "There is no score"


@dataclass(frozen=True, eq=False)
class _NewLabels:
    """A `LabelReader` of labels as the model's task encodes them, with NaN where there is none."""

    joined: Joined
    model: FinalModel
    layout: Layout
    notes: list[str]
    stated_factor: float | None

    def classes(self) -> np.ndarray:
        classes = self.model.fit.task.classes
        class_of = {name: name for name in classes} | (self.model.keys.classes or {})
        cells = in_spelling_of(self.joined.column(self.layout.label or ""), list(class_of))
        strange = sorted({cell for cell in cells if cell not in class_of and not is_blank(cell)})
        if strange:
            self.notes.append(
                f"Samples labelled {some(strange)} are not scored: the model has no such class."
            )
        labels = [classes.index(class_of[cell]) if cell in class_of else np.nan for cell in cells]
        return np.array(labels, float)

    def numbers(self) -> np.ndarray:
        return read_numbers(self.joined, self.layout.label or "", self.layout)

    def times_and_events(self) -> np.ndarray:
        headings = (self.layout.time or "", self.model.keys.time or "")
        factor, notes = factor_to_study(*headings, self.stated_factor)
        labels = read_survival(self.joined, self.layout) * [factor, 1]
        self.notes.extend(notes)
        return labels


def labelled(
    new: NewPatients, model: FinalModel, layout: Layout, notes: list[str], time_factor: float | None
) -> tuple[list[int], HeldOutPart] | None:
    """The rows that can be scored, and their labels and groups."""
    joined = new.joined
    task = model.fit.task
    is_asked = bool(layout.label)
    if not is_asked:
        layout = _labelled_as_the_study(layout, model)
        if not layout.label:
            return None
        if not all(_has_column(joined, column) for column in layout.outcome_columns()):
            return None
    if task.has_time != bool(layout.time):
        given = "--time and --event" if task.has_time else "--label"
        raise InputError(f"the model is for {task.name}, so its outcome is given with {given}")
    try:
        labels = task.read_labels(_NewLabels(joined, model, layout, notes, time_factor))
    except InputError as error:
        if is_asked:
            raise
        notes.append(f"{NO_SCORE}, because {error}.".replace("?.", "?"))
        return None
    is_known = new.usable & ~np.isnan(labels.reshape(len(labels), -1)).any(axis=1)
    rows = np.flatnonzero(is_known).tolist()
    labels = labels[is_known].astype(task.label_type)
    lacking = task.lacking(labels)
    if lacking:
        notes.append(f"{NO_SCORE}, because the samples have no {lacking}.")
        return None
    notes += task.doubts(labels)
    layout = _grouped_as_the_study(layout, joined, model, notes)
    try:
        groups: Sequence[str] = given_groups(joined, rows, layout)
    except InputError as error:
        notes.append(f"{NO_SCORE}, because {error}.")
        return None
    if not (layout.group or layout.group_pattern):
        described = descriptions(joined, rows, sorted(joined.table.text), layout.outcome_columns())
        values = [layer[rows] for layer in new.scaled]
        groups, findings = find_relatives(values, described, [], max(task.logits, 2))
        notes += findings
    notes.append(f"Scored {counted(len(rows), 'sample')} against the column {layout.label!r}.")
    _, group_numbers = np.unique(groups, return_inverse=True)
    return rows, HeldOutPart(labels, group_numbers, [joined.runs[row] for row in rows])


def _labelled_as_the_study(layout: Layout, model: FinalModel) -> Layout:
    kept = model.keys.model_dump(include={"label", "time", "event_value"})
    if layout.event_value:
        kept["event_value"] = layout.event_value
    return layout.model_copy(update=kept)


def _grouped_as_the_study(
    layout: Layout, joined: Joined, model: FinalModel, notes: list[str]
) -> Layout:
    """Unless the user names the groups, the study's rule does, where it fits the new samples."""
    grouped = layout.model_copy(update=model.keys.model_dump(include={"group", "group_pattern"}))
    column = grouped.group_column()
    pattern = grouped.group_pattern
    if layout.group or layout.group_pattern or not (column or pattern):
        return layout
    if column:
        rule = f"the column {column!r}"
        fits = _has_column(joined, column)
    else:
        rule = f"the pattern {pattern!r}"
        fits = any(cut(joined.runs, pattern or ""))
    if fits:
        notes.append(f"Samples are grouped by {rule}, as in the study.")
        return grouped
    notes.append(
        f"The study grouped its samples by {rule}, which finds nothing here; if a patient has "
        "several samples, give --group, or the intervals are too narrow."
    )
    return layout


def _has_column(joined: Joined, name: str) -> bool:
    return bool(matching_headings(name, [*joined.described, *joined.table.header]))
