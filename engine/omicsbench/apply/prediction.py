"""Predicts new patients with a finished study's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted
from omicsbase.paths import PathName
from omicsbase.staging import replace_file
from omicsbench.apply.choice import Choice, choose_model
from omicsbench.apply.external import external_scores, promised_score, shortfall
from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.kept import final_model
from omicsbench.apply.labelled import NO_SCORE, labelled
from omicsbench.apply.new_patients import NewPatients, layouts_of, read_new_patients
from omicsbench.apply.opening import opened
from omicsbench.apply.other_platform import best_for_transfer, on_shared_genes
from omicsbench.apply.outputs import VALIDATION_PAGE
from omicsbench.apply.refitter import Refitter
from omicsbench.apply.validation import Applied, Validation
from omicsbench.core.arms import arm_name
from omicsbench.core.task import Calibrated, Predictor
from omicsbench.io.labels import named_positive
from omicsbench.report.results import Results
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.results import StoredResults
from omicsbench.study.load import StudySource

_OF_ANOTHER_PLATFORM = (
    "The model was fitted again on the genes that both cohorts have, and the new one was "
    "standardised by itself. That takes its patients to be a mix like the study's."
)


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
    validation
        With `report`, the page's tables by name.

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
    validation: dict[str, pd.DataFrame] = field(default_factory=dict)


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
    time_factor: float | None = None,
    report: PathName | None = None,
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
    time_factor
        What turns the new patients' times into the study's unit. By default 1, unless both
        headings name a unit, as os_days and os_months do.
    report
        Where to write a validation page. The patients need outcomes.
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
    manifest = results.typed_manifest
    choice = choose_model(results, cohort, model, graph)
    if other_platform and model is None:
        choice = best_for_transfer(results, choice)
    facts = manifest.cohorts[choice.cohort]
    task = choice.task
    stated_times = choice.stated_times(times, prevalence)
    positive = named_positive(positive, task) or facts.positive_class()
    if time_factor is not None and not (task.has_time and 0 < time_factor < np.inf):
        raise InputError("a time factor is for survival, and is a number above 0")
    page_path = VALIDATION_PAGE.free_path(report) if report else None
    layouts = layouts_of(data, keys, list(facts.layers))
    for name, layout in layouts.items():
        markers = manifest.study.cohort(choice.cohort).of_layer(name).get("missing", [])
        layouts[name] = layout.model_copy(update={"missing": [*layout.missing, *markers]})
    if other_platform:
        refitter = Refitter.of(results, choice, study)
        final, predictor, new = on_shared_genes(choice, refitter, layouts, shifted=unadjusted)
        notes = [f"Used {arm_name(choice.model, choice.graph)} of {choice.cohort}."]
    else:
        final, predictor, notes = final_model(folder, results, choice, study)
        new = read_new_patients(layouts, final, rarest=_rarest_share(facts), shifted=unadjusted)
    raw = _raw_predictions(final, predictor, new)
    calibrated = final.fit.task.calibrated(raw, final.calibration, prevalence or {}, stated_times)
    table = _table(new.joined.runs, calibrated)
    notes += calibrated.notes
    notes += new.notes
    notes += _notes_on_known_ids(results, choice, new)
    first_layout = next(iter(layouts.values()))
    held_out = labelled(new, final, first_layout, notes, time_factor)
    if held_out is None and page_path:
        why = [note for note in notes if note.startswith(NO_SCORE)]
        remedy = "name them with --label, or with --time and --event"
        raise InputError(" ".join([f"a report needs the new patients' outcomes; {remedy}.", *why]))
    if held_out is None:
        return Prediction(table, None, notes)
    rows, test = held_out
    if positive:
        notes.append(
            f"Sensitivity and specificity take {positive!r} as positive; --positive names another."
        )
    scores = external_scores(task, test, calibrated.predictions[rows], positive, notes)
    warning = shortfall(task, test, raw[rows], promised_score(results, choice))
    warnings = [warning] if warning else []
    notes += warnings
    if not page_path:
        return Prediction(table, scores, notes)

    warnings += task.doubts(test.labels) + _notes_on_known_ids(results, choice, new)
    if other_platform:
        warnings.append(_OF_ANOTHER_PLATFORM)
    validation = Validation(
        results, task, new, rows, test, prevalence or {}, positive, stated_times
    )
    rival = None
    if facts.clinical:
        try:
            rival = validation.clinical_rival(
                choice.cohort, first_layout, study, shifted=unadjusted
            )
        except InputError as error:
            notes.append(f"There is no comparison with the clinical model, since {error}.")
            warnings.append("There is no comparison with the clinical model; predict says why.")
    applied = Applied(choice, final, raw[rows])
    page, tables = validation.page(applied, predictor, rival, scores, warnings)
    replace_file(page_path, page.encode())
    return Prediction(table, scores, [*notes, f"Validation page: {page_path}"], tables)


def _rarest_share(facts: CohortFacts) -> float:
    """Of the kinds of patient in the study, such as its classes. It is at most a half."""
    sizes = [size for size in facts.sizes.values() if size]
    if len(sizes) < 2:
        return 0.5
    return min(sizes) / sum(sizes)


def _raw_predictions(final: FinalModel, predictor: Predictor, new: NewPatients) -> np.ndarray:
    """NaN for a sample that is not usable."""
    raw = np.full((len(new.z), len(final.fit.task.outputs)), np.nan)
    with final.model.ready():
        # One at a time, so that not even a last digit depends on the others.
        for row in np.flatnonzero(new.usable):
            raw[row] = predictor(new.z[[row]])[0]
    return raw


def _table(samples: Sequence[str], calibrated: Calibrated) -> pd.DataFrame:
    # By position, since two stated times may be so close that they have one heading.
    table = pd.DataFrame(dict(enumerate(calibrated.columns)))
    table.columns = list(calibrated.headings)
    table.insert(0, "sample", samples)
    return table


def _notes_on_known_ids(results: StoredResults, choice: Choice, new: NewPatients) -> list[str]:
    trained = results.splits["sample"][results.splits["cohort"] == choice.cohort]
    seen = set(trained).intersection(new.joined.runs)
    if not (new.joined.id_columns and seen):
        return []
    return [
        f"The model was fitted on {counted(len(seen), 'sample')} with the same id as here; if "
        "they are the same, their calls and any score are too good."
    ]
