"""The outcomes and groups of new patients, where their files have them."""

from collections.abc import Sequence

import numpy as np

from omicsbase.errors import InputError, counted, some
from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.new_patients import NewPatients
from omicsbench.core.tasks import Classification, Survival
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

_OTHER_UNIT = 6  # months in place of years are 12 times as many


def labelled(
    new: NewPatients, model: FinalModel, layout: Layout, notes: list[str]
) -> tuple[list[int], HeldOutPart] | None:
    """The rows that can be scored, and their labels and groups."""
    joined, task = new.joined, model.fit.task
    if not (is_asked := bool(layout.label)):
        kept = model.keys.model_dump(include={"label", "time", "event_value"})
        layout = layout.model_copy(
            update=kept | {"event_value": layout.event_value or kept["event_value"]}
        )
        if not (layout.label and all(_has_column(joined, one) for one in layout.outcome_columns())):
            return None
    if isinstance(task, Survival) != bool(layout.time):
        given = "--time and --event" if isinstance(task, Survival) else "--label"
        raise InputError(f"the model is for {task.name}, so its outcome is given with {given}")
    try:
        labels = _labels(joined, model, layout, notes)
    except InputError as error:
        if is_asked:
            raise
        notes.append(f"There is no score, because {error}.".replace("?.", "?"))
        return None
    is_known = new.usable & ~np.isnan(labels.reshape(len(labels), -1)).any(axis=1)
    rows, labels = np.flatnonzero(is_known).tolist(), labels[is_known]
    labels = labels.astype(int) if isinstance(task, Classification) else labels
    if lacking := task.lacking(labels):
        notes.append(f"There is no score, because the samples have no {lacking}.")
        return None
    if isinstance(task, Survival):
        middle, (first, *_, last) = np.median(labels[:, 0]), 2 * task.times
        if not first / 2 < middle < _OTHER_UNIT * last:
            notes.append(
                "These times seem to have another unit, and only the C-index ignores that."
            )
    layout = _grouped_as_the_study(layout, joined, model, notes)
    try:
        groups: Sequence[str] = given_groups(joined, rows, layout)
    except InputError as error:
        notes.append(f"There is no score, because {error}.")
        return None
    if not (layout.group or layout.group_pattern):
        described = descriptions(joined, rows, sorted(joined.table.text), layout.outcome_columns())
        values = [layer[rows] for layer in new.scaled]
        groups, findings = find_relatives(values, described, [], max(task.logits, 2))
        notes += findings
    notes.append(f"Scored {counted(len(rows), 'sample')} against the column {layout.label!r}.")
    return rows, HeldOutPart(labels, np.unique(groups, return_inverse=True)[1])


def _labels(joined: Joined, model: FinalModel, layout: Layout, notes: list[str]) -> np.ndarray:
    """As the task encodes them, with NaN for a sample that has none."""
    task, column = model.fit.task, layout.label or ""
    if isinstance(task, Survival):
        return read_survival(joined, layout)
    if not isinstance(task, Classification):
        return read_numbers(joined, column, layout)
    class_of = {name: name for name in task.classes} | (model.keys.classes or {})
    cells = in_spelling_of(joined.column(column), [*class_of])
    if strange := sorted({cell for cell in cells if cell not in class_of and not is_blank(cell)}):
        notes.append(
            f"Samples labelled {some(strange)} are not scored: the model has no such class."
        )
    return np.array(
        [task.classes.index(class_of[c]) if c in class_of else np.nan for c in cells], float
    )


def _grouped_as_the_study(
    layout: Layout, joined: Joined, model: FinalModel, notes: list[str]
) -> Layout:
    """Unless the user names the groups, the study's rule does, where it fits the new samples."""
    grouped = layout.model_copy(update=model.keys.model_dump(include={"group", "group_pattern"}))
    column, pattern = grouped.group_column(), grouped.group_pattern
    if layout.group or layout.group_pattern or not (column or pattern):
        return layout
    rule = f"the column {column!r}" if column else f"the pattern {pattern!r}"
    if _has_column(joined, column) if column else any(cut(joined.runs, pattern or "")):
        notes.append(f"Samples are grouped by {rule}, as in the study.")
        return grouped
    notes.append(
        f"The study grouped its samples by {rule}, which finds nothing here; if a patient has "
        "several samples, give --group, or the intervals are too narrow."
    )
    return layout


def _has_column(joined: Joined, name: str) -> bool:
    return bool(matching_headings(name, [*joined.described, *joined.table.header]))
