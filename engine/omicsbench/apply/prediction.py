"""Predicts new patients with a finished study's model."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from omicsbench.apply.choice import Choice, Refitter, choose_model
from omicsbench.apply.external import external_scores
from omicsbench.apply.final_model import FinalModel, final_settings, refit, usual_blocks
from omicsbench.apply.model_file import model_bytes, read_model
from omicsbench.apply.new_patients import NewPatients, read_new_patients
from omicsbench.cohorts.groups import find_groups
from omicsbench.cohorts.join import Joined
from omicsbench.cohorts.labels import in_spelling_of, is_blank
from omicsbench.cohorts.names import cut
from omicsbench.cohorts.spec import Layout
from omicsbench.models.fitted import Predictor
from omicsbench.report.sentences import arm_name
from omicsbench.results.explanations import safe_name
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import Results
from omicsbench.results.staging import replace_file
from omicsbench.stats.held_out import Tested
from omicsbench.study.load import StudySource
from omicsgraph.errors import InputError, counted, some
from omicsgraph.files import make_folder
from omicsgraph.formats.table import matching_headings
from omicsgraph.hashing import content_id
from omicsgraph.settings import validate


@dataclass(frozen=True, eq=False)
class Prediction:
    table: pd.DataFrame  # sample, predicted, and p_CLASS for each class
    scores: pd.DataFrame | None  # metric, score, low and high, if there were labels
    notes: list[str]


def predict(
    out: str | os.PathLike[str],
    data: Any,
    *,
    cohort: str | None = None,
    model: str | None = None,
    graph: str | None = None,
    study: StudySource | None = None,
    unadjusted: bool = False,
    **keys: Any,
) -> Prediction:
    """Apply the recommended model of the result folder `out`, or a named one, to `data`.

    `keys` are a cohort's, such as `samples` and `label`. `study` says where the study's own inputs
    are, if the folder cannot. With `unadjusted`, a batch that the study lacked stays as it is,
    and so do samples that as a whole lie beyond the study's.
    """
    layout = validate(Layout, {"data": data, **keys}, "predict", Path())
    folder = ResultFolder(out)
    results = folder.read_results()
    choice = choose_model(results, cohort, model, graph)
    final, predictor, notes = _final_model(folder, results, choice, study)
    if unadjusted:
        final = replace(final, reading=final.reading | {"unseen_batch": "unadjusted"})
    new = read_new_patients(layout, final, shifted=unadjusted)
    probabilities = np.full((len(new.z), len(final.classes)), np.nan)
    with threadpool_limits(1):
        # One at a time, so that not even a last digit depends on the others.
        for row in np.flatnonzero(new.usable):
            probabilities[row] = predictor(new.z[[row]])[0]
    calls = np.array(final.classes, object)[np.nan_to_num(probabilities).argmax(axis=1)]
    table = pd.DataFrame(
        {"sample": new.joined.runs, "predicted": np.where(new.usable, calls, None)}
    )
    table[[f"p_{name}" for name in final.classes]] = probabilities
    notes += new.notes
    trained = results.splits["sample"][results.splits["cohort"] == choice.cohort]
    if new.joined.id_columns and (seen := set(trained).intersection(new.joined.runs)):
        notes.append(
            f"The model was fitted on {counted(len(seen), 'sample')} with the same id as here; if "
            "they are the same, their calls and any score are too good."
        )
    return Prediction(table, _scores(new, probabilities, final, layout, notes), notes)


def _final_model(
    folder: ResultFolder, results: Results, choice: Choice, study: StudySource | None
) -> tuple[FinalModel, Predictor, list[str]]:
    (spec,) = (one for one in results.manifest["study"]["cohorts"] if one["name"] == choice.cohort)
    facts, trials = results.manifest["cohorts"][choice.cohort], choice.best_trials()["trial_id"]
    key = content_id(
        trials.tolist(), final_settings(choice), usual_blocks(choice), facts["input_hash"], spec
    )
    path = folder.models / f"{safe_name(choice.cohort, choice.model, choice.graph)}-{key[:12]}.npz"
    which = (
        f"{arm_name(vars(choice))}, fitted on all {facts['patients']:,} samples of {choice.cohort}"
    )
    if path.exists():
        final = read_model(path)
        return final, final.predictor(), [f"Used {which}, from {path}."]
    final, predictor = refit(choice, Refitter.of(results, choice, study))
    if final.kind is None:
        return final, predictor, [f"Used {which}. Your own model is fitted anew on each call."]
    try:
        make_folder(folder.models)
        replace_file(path, model_bytes(final))
    except OSError as error:
        return final, predictor, [f"Used {which}. It could not be kept: {error}."]
    return final, predictor, [f"Used {which}, and kept it as {path}."]


def _scores(
    new: NewPatients, probabilities: np.ndarray, model: FinalModel, layout: Layout, notes: list[str]
) -> pd.DataFrame | None:
    joined, column = new.joined, layout.label or model.reading["label"]
    if not layout.label and not (column and _has_column(joined, column)):
        return None
    class_of = {name: name for name in model.classes} | (model.reading["classes"] or {})
    cells = in_spelling_of(joined.column(column), [*class_of])
    if strange := sorted({cell for cell in cells if cell not in class_of and not is_blank(cell)}):
        notes.append(
            f"Samples labelled {some(strange)} are not scored: the model has no such class."
        )
    rows = [row for row, cell in enumerate(cells) if cell in class_of and new.usable[row]]
    labels = np.array([model.classes.index(class_of[cells[row]]) for row in rows], int)
    if lacking := [name for label, name in enumerate(model.classes) if label not in labels]:
        notes.append(f"There is no score, because no sample is labelled {some(lacking)}.")
        return None
    layout = _grouped_as_the_study(layout, joined, model, notes)
    try:
        groups = find_groups(joined, rows, layout) or [joined.runs[row] for row in rows]
    except InputError as error:
        notes.append(f"There is no score, because {error}.")
        return None
    notes.append(f"Scored {counted(len(rows), 'sample')} against the column {column!r}.")
    return external_scores(
        Tested(labels, np.unique(groups, return_inverse=True)[1]), probabilities[rows]
    )


def _grouped_as_the_study(
    layout: Layout, joined: Joined, model: FinalModel, notes: list[str]
) -> Layout:
    """Unless the user names the groups, the study's rule does, where it fits the new samples."""
    grouped = layout.model_copy(update={k: model.reading[k] for k in ("group", "group_pattern")})
    column, pattern = grouped.group_column(), model.reading["group_pattern"]
    if layout.group or layout.group_pattern or not (column or pattern):
        return layout
    rule = f"the column {column!r}" if column else f"the pattern {pattern!r}"
    if _has_column(joined, column) if column else any(cut(joined.runs, pattern)):
        notes.append(f"Samples are grouped by {rule}, as in the study.")
        return grouped
    notes.append(
        f"The study grouped its samples by {rule}, which finds nothing here; if a patient has "
        "several samples, give --group, or the intervals are too narrow."
    )
    return layout


def _has_column(joined: Joined, name: str) -> bool:
    return bool(matching_headings(name, [*joined.described, *joined.table.header]))
