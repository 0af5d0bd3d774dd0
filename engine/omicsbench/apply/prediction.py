"""Predicts new patients with a finished study's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from omicsbase.errors import InputError, counted, some
from omicsbase.hashing import content_id
from omicsbase.paths import PathName, make_folder
from omicsbase.schema import validate
from omicsbase.staging import replace_file
from omicsbench.apply.choice import Choice, choose_model
from omicsbench.apply.external import external_scores, positive_class, shortfall
from omicsbench.apply.final_model import FinalModel, refit
from omicsbench.apply.model_file import model_bytes, read_model
from omicsbench.apply.new_patients import NewPatients, read_new_patients
from omicsbench.apply.recalibration import Recalibration
from omicsbench.apply.refitter import Refitter
from omicsbench.core.arms import REAL, arm_name
from omicsbench.io.descriptions import descriptions
from omicsbench.io.formats.table import matching_headings
from omicsbench.io.groups import given_groups
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.labels import in_spelling_of, is_blank
from omicsbench.io.names import cut
from omicsbench.io.relatives import find_relatives
from omicsbench.models.fitted import Predictor
from omicsbench.results.explanations import safe_name
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import Manifest
from omicsbench.results.records import Records
from omicsbench.results.results import Results
from omicsbench.stats.estimate import Interval
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from omicsbench.study.load import StudySource


@dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` returns.

    Attributes
    ----------
    table
        A row per sample: `sample`, `predicted`, and `p_CLASS` for each class.
    scores
        A row per `metric`, with its `score` and the 95% interval from `low` to `high`. None without
        labels.
    notes
        Sentences on the model that was used, and on what was imputed or left out.

    Examples
    --------
    >>> import numpy as np, pandas as pd, omicsbench
    >>> noise = np.random.default_rng(0).normal(size=(3, 120))
    >>> new = pd.DataFrame(noise, ["a", "b", "c"], [f"gene_{n:03}" for n in range(120)])
    >>> found = omicsbench.predict("results/planted", new)
    >>> found.table.columns.tolist(), found.scores
    (['sample', 'predicted', 'p_coupled', 'p_independent'], None)
    """

    table: pd.DataFrame
    scores: pd.DataFrame | None
    notes: list[str]


def predict(
    out: PathName,
    data: Any,
    *,
    cohort: str | None = None,
    model: str | None = None,
    graph: str | None = None,
    study: StudySource | None = None,
    unadjusted: bool = False,
    prevalence: Mapping[str, float] | None = None,
    **keys: Any,
) -> Prediction:
    """Predict new patients, with a study's model refitted on its whole cohort.

    Parameters
    ----------
    out
        A finished study's result folder.
    data
        The new patients' measurements: a file, a DataFrame or an AnnData.
    cohort
        Needed only if the study has several.
    model, graph
        Their names in the study. By default the recommended model, and for a named one the graph
        with the best validation score.
    study
        The study's file or keys, if its inputs have moved or were tables in memory.
    unadjusted
        Whether to take a batch that the study lacked as it is, and samples that as a whole lie
        beyond the study's.
    prevalence
        The share of each class among such patients. By default the study's.
    **keys
        A cohort's keys, such as `samples`, `label` and `group`.

    Returns
    -------
    Prediction
        The calls and, if the patients have labels, their scores.

    Examples
    --------
    >>> import numpy as np, pandas as pd, omicsbench
    >>> noise = np.random.default_rng(0).normal(size=(3, 120))
    >>> new = pd.DataFrame(noise, ["a", "b", "c"], [f"gene_{n:03}" for n in range(120)])
    >>> found = omicsbench.predict("results/planted", new)
    >>> found.table["predicted"].tolist()
    ['independent', 'independent', 'independent']
    """
    layout = validate(Layout, {"data": data, **keys}, "predict", Path())
    folder = ResultFolder(out)
    results = folder.read_results()
    choice = choose_model(results, cohort, model, graph)
    final, predictor, notes = _final_model(folder, results, choice, study)
    if unadjusted:
        final = replace(final, keys=final.keys.model_copy(update={"unseen_batch": "unadjusted"}))
    manifest = results.typed_manifest
    markers = manifest.study.cohort(choice.cohort).model_dump().get("missing", [])
    layout = layout.model_copy(update={"missing": [*layout.missing, *markers]})
    sizes = manifest.cohorts[choice.cohort].class_sizes
    new = read_new_patients(layout, final, rarest=min(sizes) / sum(sizes), shifted=unadjusted)
    classes = final.fit.task.outputs
    probabilities = np.full((len(new.z), len(classes)), np.nan)
    with threadpool_limits(1):
        # One at a time, so that not even a last digit depends on the others.
        for row in np.flatnonzero(new.usable):
            probabilities[row] = predictor(new.z[[row]])[0]
    probabilities = _calibrated(probabilities, final, prevalence or {}, notes)
    calls = np.array(classes, object)[np.nan_to_num(probabilities).argmax(axis=1)]
    calls[~new.usable] = None
    table = pd.DataFrame({"sample": new.joined.runs, "predicted": calls})
    table[[f"p_{name}" for name in classes]] = probabilities
    notes += new.notes
    trained = results.splits["sample"][results.splits["cohort"] == choice.cohort]
    if new.joined.id_columns and (seen := set(trained).intersection(new.joined.runs)):
        notes.append(
            f"The model was fitted on {counted(len(seen), 'sample')} with the same id as here; if "
            "they are the same, their calls and any score are too good."
        )
    if (held_out := _labelled(new, final, layout, notes)) is None:
        return Prediction(table, None, notes)
    (rows, test), positive = held_out, positive_class(classes, sizes)
    scores = external_scores(choice.task, test, probabilities[rows], positive)
    if len(classes) == 2:
        notes.append(f"Sensitivity and specificity take {positive!r} as positive.")
    notes += filter(None, [shortfall(choice.task, scores, _promised(results, choice))])
    return Prediction(table, scores, notes)


def _calibrated(
    probabilities: np.ndarray, final: FinalModel, prevalence: Mapping[str, float], notes: list[str]
) -> np.ndarray:
    if final.recalibration is None:
        if prevalence:
            raise InputError("this kept model is not calibrated; delete it to have it fitted again")
        return probabilities
    classes = final.fit.task.outputs
    stated = final.recalibration.for_prevalence(classes, prevalence)
    shares = ", ".join(
        f"{share:.1%} {name}" for name, share in zip(classes, stated.prevalence, strict=True)
    )
    origin = "" if prevalence else ", as in the study; --prevalence states another"
    notes.append(f"The probabilities are calibrated for {shares}{origin}.")
    return stated.apply(probabilities)


def _recalibration(results: Results, choice: Choice) -> Recalibration:
    """From the test predictions of the very configuration that is refitted."""
    trials, cohorts = choice.best_trials(), results.typed_manifest.cohorts
    splits = results.splits[results.splits["cohort"] == choice.cohort]
    held_out = HeldOut.read(Records(ResultFolder(results.path).records), trials, splits, cohorts)
    return Recalibration.fit(*held_out.pooled(trials), cohorts[choice.cohort].class_sizes)


def _promised(results: Results, choice: Choice) -> Interval:
    arm = "cohort == @choice.cohort and model == @choice.model and graph == @choice.graph"
    row = results.leaderboard.query(f"{arm} and control == {REAL!r}").iloc[0]
    return Interval(*(row[f"{choice.task.metric.name}{end}"] for end in ("", "_low", "_high")))


def _final_model(
    folder: ResultFolder, results: Results, choice: Choice, study: StudySource | None
) -> tuple[FinalModel, Predictor, list[str]]:
    path = folder.models / _file_name(results.typed_manifest, choice)
    name = arm_name(choice.model, choice.graph)
    patients = results.typed_manifest.cohorts[choice.cohort].patients
    which = f"{name}, fitted on all {patients:,} samples of {choice.cohort}"
    final = read_model(path) if path.exists() else None
    if final and (predictor := final.model.restore(final.fit)):
        return final, predictor, [f"Used {which}, from {path}."]
    final, fitted = refit(
        choice, Refitter.of(results, choice, study), _recalibration(results, choice)
    )
    # Restored, so that this call answers as the later ones will.
    if (predictor := final.model.restore(final.fit)) is None:
        note = f"Used {which}. Your own model is fitted anew on each call."
        return final, fitted.predict, [note]
    try:
        make_folder(folder.models)
        replace_file(path, model_bytes(final))
    except OSError as error:
        return final, predictor, [f"Used {which}. It could not be kept: {error}."]
    return final, predictor, [f"Used {which}, and kept it as {path}."]


def _file_name(manifest: Manifest, choice: Choice) -> str:
    """Kept models are found by it, so what it hashes never changes."""
    trials = choice.best_trials()["trial_id"].tolist()
    data = manifest.cohorts[choice.cohort].input_hash
    keys = manifest.study.cohort(choice.cohort).model_dump()
    key = content_id(trials, choice.final_configuration(), choice.final_blocks(), data, keys)
    return f"{safe_name(choice.cohort, choice.model, choice.graph)}-{key[:12]}.npz"


def _labelled(
    new: NewPatients, model: FinalModel, layout: Layout, notes: list[str]
) -> tuple[list[int], HeldOutPart] | None:
    """The rows that can be scored, and their labels and groups."""
    joined, column = new.joined, layout.label or model.keys.label
    if not column or not (layout.label or _has_column(joined, column)):
        return None
    classes = model.fit.task.outputs
    class_of = {name: name for name in classes} | (model.keys.classes or {})
    cells = in_spelling_of(joined.column(column), [*class_of])
    if strange := sorted({cell for cell in cells if cell not in class_of and not is_blank(cell)}):
        notes.append(
            f"Samples labelled {some(strange)} are not scored: the model has no such class."
        )
    rows = [row for row, cell in enumerate(cells) if cell in class_of and new.usable[row]]
    labels = np.array([classes.index(class_of[cells[row]]) for row in rows], int)
    if lacking := model.fit.task.lacking(labels):
        notes.append(f"There is no score, because no sample is labelled {some(lacking)}.")
        return None
    layout = _grouped_as_the_study(layout, joined, model, notes)
    try:
        groups: Sequence[str] = given_groups(joined, rows, layout)
    except InputError as error:
        notes.append(f"There is no score, because {error}.")
        return None
    if not (layout.group or layout.group_pattern):
        described = descriptions(joined, rows, sorted(joined.table.text), column)
        groups, findings = find_relatives(new.z[rows], described, [], len(classes))
        notes += findings
    notes.append(f"Scored {counted(len(rows), 'sample')} against the column {column!r}.")
    return rows, HeldOutPart(labels, np.unique(groups, return_inverse=True)[1])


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
