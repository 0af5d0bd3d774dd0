"""Predicts new patients with a finished study's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted
from omicsbase.hashing import content_id
from omicsbase.paths import PathName, make_folder
from omicsbase.staging import replace_file
from omicsbench.apply.choice import Choice, choose_model
from omicsbench.apply.external import external_scores, shortfall
from omicsbench.apply.final_model import FinalModel, refit
from omicsbench.apply.labelled import labelled
from omicsbench.apply.model_file import model_bytes, read_model
from omicsbench.apply.new_patients import layouts_of, read_new_patients
from omicsbench.apply.opening import opened
from omicsbench.apply.other_platform import best_for_transfer, on_shared_genes
from omicsbench.apply.recalibration import (
    PlattScaling,
    ScoreScale,
    Tested,
    calibrated_survival,
    fit_calibration,
    last_event,
    scores_of,
)
from omicsbench.apply.refitter import Refitter
from omicsbench.core.arms import REAL, arm_name
from omicsbench.core.estimate import Interval
from omicsbench.core.likelihoods import State
from omicsbench.core.tasks import Classification, Survival
from omicsbench.io.labels import named_positive
from omicsbench.models.fitted import Predictor
from omicsbench.results.explanations import safe_name
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import Manifest
from omicsbench.results.records import Records
from omicsbench.results.results import Results
from omicsbench.stats.held_out import HeldOut
from omicsbench.study.load import StudySource


@dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` returns.

    Attributes
    ----------
    table
        A row per `sample`. It has `predicted` and, with classes, `p_CLASS` for each. In survival it
        has `risk`, and `survival_TIME` for each time.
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
    out: PathName | Results,
    data: Any,
    *,
    cohort: str | None = None,
    model: str | None = None,
    graph: str | None = None,
    study: StudySource | None = None,
    unadjusted: bool = False,
    other_platform: bool = False,
    prevalence: Mapping[str, float] | None = None,
    positive: str | None = None,
    times: float | Sequence[float] = (),
    **keys: Any,
) -> Prediction:
    """Predict new patients, with a study's model refitted on its whole cohort.

    Parameters
    ----------
    out
        A finished study's result folder, or what `run` returned.
    data
        The new patients' measurements: a file, a DataFrame or an AnnData. For several layers, a
        mapping from each one's name to its table.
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
    other_platform
        Whether to refit on the genes that the new data shares, and standardise it by itself.
    prevalence
        The share of each class among such patients. By default the study's.
    positive
        Of two classes, the one that sensitivity is about. By default the study's.
    times
        In survival, the times to give each patient's chance of outliving, in the study's unit.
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
    folder, results, study = opened(out, study)
    choice, manifest = choose_model(results, cohort, model, graph), results.typed_manifest
    if other_platform and model is None:
        choice = best_for_transfer(results, choice)
    facts, task = manifest.cohorts[choice.cohort], choice.task
    if prevalence and not isinstance(task, Classification):
        raise InputError(f"prevalence is for classes, and the model is for {task.name}")
    positive = named_positive(positive, task) or facts.positive_class()
    stated_times = np.atleast_1d(times).tolist()
    if stated_times and not isinstance(task, Survival):
        raise InputError(f"times are for survival, and the model is for {task.name}")
    layouts = layouts_of(data, keys, [*facts.layers])
    for name, layout in layouts.items():
        markers = manifest.study.cohort(choice.cohort).of_layer(name).get("missing", [])
        layouts[name] = layout.model_copy(update={"missing": [*layout.missing, *markers]})
    if other_platform:
        refitter = Refitter.of(results, choice, study)
        final, predictor, new = on_shared_genes(choice, refitter, layouts, shifted=unadjusted)
        notes = [f"Used {arm_name(choice.model, choice.graph)} of {choice.cohort}."]
    else:
        final, predictor, notes = _final_model(folder, results, choice, study)
        sizes = [size for size in facts.sizes.values() if size] or [1]
        rarest = min(min(sizes) / sum(sizes), 0.5)
        new = read_new_patients(layouts, final, rarest=rarest, shifted=unadjusted)
    raw = np.full((len(new.z), len(task.outputs)), np.nan)
    with final.model.ready():
        # One at a time, so that not even a last digit depends on the others.
        for row in np.flatnonzero(new.usable):
            raw[row] = predictor(new.z[[row]])[0]
    predictions, table = _calibrated(raw, final, prevalence or {}, stated_times, notes)
    table.insert(0, "sample", new.joined.runs)
    notes += new.notes
    trained = results.splits["sample"][results.splits["cohort"] == choice.cohort]
    if new.joined.id_columns and (seen := set(trained).intersection(new.joined.runs)):
        notes.append(
            f"The model was fitted on {counted(len(seen), 'sample')} with the same id as here; if "
            "they are the same, their calls and any score are too good."
        )
    if (held_out := labelled(new, final, next(iter(layouts.values())), notes)) is None:
        return Prediction(table, None, notes)
    rows, test = held_out
    if positive:
        notes.append(
            f"Sensitivity and specificity take {positive!r} as positive; --positive names another."
        )
    scores = external_scores(task, test, predictions[rows], positive, notes)
    notes += filter(None, [shortfall(task, test, raw[rows], _promised(results, choice))])
    return Prediction(table, scores, notes)


def _calibrated(
    raw: np.ndarray,
    final: FinalModel,
    prevalence: Mapping[str, float],
    times: Sequence[float],
    notes: list[str],
) -> tuple[np.ndarray, pd.DataFrame]:
    """The predictions as the task scores them, and as the user gets them."""
    task, calibration = final.fit.task, final.calibration
    if isinstance(task, Survival):
        last = last_event(calibration)
        if not all(0 <= time <= last for time in times):
            raise InputError(f"times must lie between 0 and the study's last event, at {last:g}")
        stated = Survival(tuple(dict.fromkeys(times))) if len(times) else task
        shown = pd.DataFrame(
            calibrated_survival(stated, calibration, raw[:, :1]), columns=stated.outputs
        )
        notes.append("A risk is the log hazard ratio against the study's average patient.")
        return calibrated_survival(task, calibration, raw[:, :1]), shown
    if not isinstance(task, Classification):
        return raw, pd.DataFrame(raw, columns=task.outputs)
    if calibration:
        platt = PlattScaling.from_state(calibration).for_prevalence(task.classes, prevalence)
        shares = zip(task.classes, platt.prevalence, strict=True)
        listed = ", ".join(f"{share:.1%} {name}" for name, share in shares)
        origin = "" if prevalence else ", as in the study; --prevalence states another"
        notes.append(f"The probabilities are calibrated for {listed}{origin}.")
        notes.append(
            "Each call is the likeliest class at those shares. The study's F1 and confusion matrix "
            "are of calls that weight the classes equally."
        )
        raw = platt.apply(raw)
    elif prevalence:
        raise InputError("this kept model is not calibrated; delete it to have it fitted again")
    calls = np.array(task.classes, object)[np.nan_to_num(raw).argmax(axis=1)]
    calls[np.isnan(raw[:, 0])] = None
    table = pd.DataFrame({"predicted": calls})
    table[[f"p_{name}" for name in task.classes]] = raw
    return raw, table


def _calibrated_anew(results: Results, choice: Choice) -> State:
    """From the study's test predictions, which needs none of its files.

    The final model's scale is not known, so the median of its trials' stands in.
    """
    trials = choice.best_trials()
    cohorts = results.typed_manifest.cohorts
    splits = results.splits[results.splits["cohort"] == choice.cohort]
    records = Records(ResultFolder(results.path).records)
    records.require(trials["trial_id"])
    held_out = HeldOut.read(records, trials, splits, cohorts)
    tested = []
    spreads = []
    for trial_id, split in zip(trials["trial_id"], trials["split"], strict=True):
        scores = scores_of(choice.task, held_out.predictions[trial_id])
        # Not around their mean, which for a test part of one class would hide all that is known.
        scale = ScoreScale.around(np.zeros(scores.shape[1]), scores)
        tested.append(Tested(held_out.parts[split].labels, scale.standardise(scores)))
        spreads.append(scale.spread)
    final = ScoreScale(scale.centre, float(np.median(spreads)))
    return fit_calibration(choice.task, tested, final, [*cohorts[choice.cohort].sizes.values()])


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
        notes = [f"Used {which}, from {path}."]
        if final.is_miscalibrated:
            final = replace(final, calibration=_calibrated_anew(results, choice))
            notes.append(
                "An earlier release kept it, so it was calibrated anew from the study's test "
                "predictions. Delete it to have it fitted again, and calibrated more exactly."
            )
        return final, predictor, notes
    final, fitted = refit(choice, Refitter.of(results, choice, study))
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
