"""A linear model as a table, which a colleague can apply in a spreadsheet."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from omicsbase.errors import InputError
from omicsbase.paths import PathName
from omicsbench.apply.choice import Choice, choose_model
from omicsbench.apply.final_model import FinalModel, KeptLayer
from omicsbench.apply.kept import final_model
from omicsbench.apply.opening import opened
from omicsbench.apply.validation import frozen_cut_points
from omicsbench.core.arms import NO_GRAPH, REAL, arm_name
from omicsbench.core.features import CLINICAL
from omicsbench.core.task import Predictor
from omicsbench.io.labels import named_positive
from omicsbench.models.catalog import MODELS
from omicsbench.report.results import Results
from omicsbench.results.results import StoredResults
from omicsbench.results.tables import Row
from omicsbench.steps.clinical import Shape
from omicsbench.steps.clipping import Clipping
from omicsbench.steps.combat import ComBat
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.preparation import Preparation
from omicsbench.study.load import StudySource

INTERCEPT = "(intercept)"
_FIRST_COLUMNS = ["term", "centre", "scale", "weight", "fill", "clip", "transform", "gives"]
_NEGLIGIBLE = 1e-9  # a weight, which is what a penalty leaves of a term that is left out

_SUM = (
    "Take each term's value x as its row says, and fill where it is missing. Its z is "
    "(x - centre) / scale, kept within ±clip. Add up z times weight, and this row's weight."
)
_TRANSFORMS = {
    "none": "x is the value.",
    "log2": "x is log2(value + 1), with 0 for a value below 0.",
    "log_cpm": "x is log2(1,000,000 value / total + 1). The total is the sum of this layer's "
    "measured values, over the sum of their shares.",
}
_SHAPES: dict[str, str] = {
    Shape.NUMBER: "x is the variable.",
    Shape.LOG: "x is log2 of the variable, or of start if that is larger.",
    Shape.RAMP: "x is the variable, kept between start and end.",
    Shape.INDICATOR: "x is 1 at this level, 0 at another that has a row, and else missing.",
}


def formula(
    out: PathName | Results,
    *,
    cohort: str | None = None,
    model: str | None = None,
    graph: str | None = None,
    study: StudySource | None = None,
    prevalence: Mapping[str, float] | None = None,
    positive: str | None = None,
    times: float | Sequence[float] = (),
) -> pd.DataFrame:
    """Write out the linear model that `predict` uses, with its preparation and its calibration.

    Parameters
    ----------
    out
        A finished study's result folder, or what `run` returned.
    cohort, model, graph, study, prevalence, times
        As in `predict`.
    positive
        Of two classes, the one whose log odds it gives. By default the study's.

    Returns
    -------
    DataFrame
        A row per `term`, with its `centre`, `scale` and `weight`. The column `how` says how to
        apply it.

    Examples
    --------
    >>> import omicsbench
    >>> study = {"cohorts": ["planted"], "splits": {"repeats": 1}, "models": ["ridge"]}
    >>> results = omicsbench.run(study, "results/ridge")
    >>> omicsbench.formula(results, model="ridge")["term"][:2].tolist()
    ['(intercept)', 'gene_000']
    """
    folder, results, study = opened(out, study)
    choice = choose_model(results, cohort, model, graph)
    stated_times = choice.stated_times(times, prevalence)
    facts = results.typed_manifest.cohorts[choice.cohort]
    positive = named_positive(positive, choice.task) or facts.positive_class()
    if not _is_linear(results, choice.cohort, choice.model, choice.final_blocks()):
        raise InputError(_nearest_linear(results, choice))
    final, predictor, _ = final_model(folder, results, choice, study)

    weights = _calibrated_weights(final, predictor, prevalence or {}, positive)
    terms = _terms(final)
    is_weighted = np.abs([*weights.values()]).max(axis=0)[1:] > _NEGLIGIBLE
    rows: list[Row] = []
    for gives, (intercept, *of_terms) in weights.items():
        how = f"{_SUM} {_way_to_predictions(final)}"
        rows.append({"term": INTERCEPT, "weight": intercept, "gives": gives, "how": how})
        for term, weight, is_used in zip(terms, of_terms, is_weighted, strict=True):
            # A level without a weight still tells a known category from a missing one.
            if is_used or "level" in term:
                rows.append(term | {"weight": weight, "gives": gives})
        rows += [row | {"gives": gives} for row in _only_counted(final, rows, gives)]
    rows += _covariate_means(final)
    rows += _baseline_survival(final, stated_times)
    with suppress(InputError):  # a formula holds without them
        rows += _cut_points(results, choice, positive) if not prevalence else []
    table = pd.DataFrame(rows)
    further = [column for column in table if column not in (*_FIRST_COLUMNS, "how")]
    return table.reindex(columns=[*_FIRST_COLUMNS, *further, "how"])


def _is_linear(results: StoredResults, cohort: str, name: str, blocks: Sequence[str] = ()) -> bool:
    """`blocks` are those that it takes from a graph."""
    manifest = results.typed_manifest
    entry = manifest.cohorts[cohort].variant(name).model
    axes = manifest.study.models[entry]
    kind = axes.get("kind", entry)
    return "class" not in axes and kind in MODELS and MODELS[kind].is_linear and not blocks


def _nearest_linear(results: StoredResults, choice: Choice) -> str:
    facts = results.typed_manifest.cohorts[choice.cohort]
    board = results.leaderboard.dropna(subset="score")
    board = board[(board["cohort"] == choice.cohort) & (board["control"] == REAL)]
    scores = board.set_index(["model", "graph"])["score"]
    problem = f"{arm_name(choice.model, choice.graph)} has no linear formula"
    linear = [
        (name, graph)
        for name, graph in scores.index
        if graph == NO_GRAPH
        and _is_linear(results, choice.cohort, name)
        and not facts.variant(name).is_only_a_rival
    ]
    if not linear:
        return f"{problem}, nor has any model of the study; add ridge or elastic_net to its models"
    nearest, _ = scores[linear].idxmax()
    return (
        f"{problem}. The linear model that comes nearest is {nearest}, with "
        f"{scores[nearest, NO_GRAPH]:.3f} {choice.task.metric.label} against "
        f"{scores[choice.model, choice.graph]:.3f}; give --model {nearest!r}"
    )


def _calibrated_weights(
    final: FinalModel, predictor: Predictor, prevalence: Mapping[str, float], positive: str | None
) -> dict[str, np.ndarray]:
    """The intercept and each feature's weight, by what their sum gives."""
    task = final.fit.task
    at_centre = predictor(np.zeros((1, len(final.fit.features))))
    calibrated = task.calibrated(at_centre, final.calibration, prevalence, ()).predictions
    slopes = task.all_logits(final.fit.state["coef_"].T) * task.score_unit(final.fit.state)
    weights = np.r_[task.scores(calibrated), slopes * final.calibration.get("slope", 1)]
    if positive:
        column = task.classes.index(positive)
        return {f"log odds of {positive}": weights[:, column] - weights[:, 1 - column]}
    names = [f"score of {name}" for name in task.classes] or task.outputs[:1]
    return dict(zip(names, weights.T, strict=True))


def _way_to_predictions(final: FinalModel) -> str:
    task = final.fit.task
    if task.has_time:
        return "The sum is the risk, and the survival is the baseline's to the power of exp(risk)."
    if len(task.classes) > 2:
        return "A class's probability is exp(its sum), over the total of that for all classes."
    return "The probability is 1 / (1 + exp(-sum))." if task.classes else "The sum is the outcome."


def _terms(final: FinalModel) -> list[Row]:
    """One for each of the model's features."""
    terms: list[Row] = []
    for name, layer in final.layers.items():
        where = {"layer": name} if len(final.layers) > 1 else {}
        terms += [row | where for row in _genes(layer)]
    if final.clinical:
        scalings = _scalings(final.clinical)
        for term, scaling in zip(final.clinical.encoding.terms, scalings, strict=True):
            row = {"term": term.name, "transform": term.shape, "how": _SHAPES[term.shape]}
            limits = {"start": term.start, "end": term.end}
            row |= {"layer": CLINICAL, "variable": term.variable} | scaling
            terms.append(row | ({"level": term.level} if term.level else limits))
    return terms


def _genes(layer: KeptLayer) -> Iterator[Row]:
    regression = layer.preparation.find(CovariateRegression)
    combat = layer.preparation.find(ComBat)
    for column, scaling in enumerate(_scalings(layer.preparation)):
        row = _measured(layer, layer.genes[column]) | scaling
        if regression:
            row["how"] += " Take off each slope times its covariate less that one's mean, if known."
            slopes = zip(_covariate_names(regression), regression.slopes[:, column], strict=True)
            row |= {f"slope {name}": slope for name, slope in slopes}
        if combat:
            row["how"] += " Then x becomes x times the batch's factor, plus its offset."
            centre = combat.centre[column]
            for batch, shift, spread in zip(
                combat.batches, combat.shift, combat.spread, strict=True
            ):
                name = f"{layer.batch}={batch}"
                row[f"factor {name}"] = 1 / spread[column]
                row[f"offset {name}"] = centre - (centre + shift[column]) / spread[column]
        yield row


def _measured(layer: KeptLayer, gene: str) -> Row:
    """How a file's values give the gene's."""
    collapse, transform = layer.scaling
    row: Row = {"term": gene, "transform": transform.method, "how": _TRANSFORMS[transform.method]}
    if transform.shares:
        row["share"] = transform.shares[gene]
    if gene in collapse.features_of:
        row["features"] = ";".join(collapse.features_of[gene])
        row["how"] = f"The value is the {collapse.merge} of the features. {row['how']}"
    return row


def _scalings(preparation: Preparation) -> Iterator[Row]:
    scaling = preparation.standardisation
    clipping = preparation.find(Clipping)
    limit = float(clipping.limit) if clipping else np.inf
    for fill, centre, scale in zip(scaling.fill, scaling.mean, scaling.sd, strict=True):
        yield {"centre": centre, "scale": scale, "fill": fill, "clip": limit}


def _only_counted(final: FinalModel, rows: list[Row], gives: str) -> Iterator[Row]:
    """Counts per million need every gene of the layer, also those without a weight."""
    idle = {"centre": 0, "scale": 1, "weight": 0, "fill": 0, "clip": 0}
    listed = {(row.get("layer"), row["term"]) for row in rows if row["gives"] == gives}
    for name, layer in final.layers.items():
        where = {"layer": name} if len(final.layers) > 1 else {}
        for gene in layer.scaling.transform.shares:
            if (where.get("layer"), gene) not in listed:
                yield _measured(layer, gene) | idle | where


def _covariate_names(regression: CovariateRegression) -> list[str]:
    pairs = zip(regression.covariates, regression.levels, strict=True)
    return [f"{name}={level}" if level else str(name) for name, level in pairs]


def _covariate_means(final: FinalModel) -> Iterator[Row]:
    for name, layer in final.layers.items():
        if regression := layer.preparation.find(CovariateRegression):
            means = zip(_covariate_names(regression), regression.centres, strict=True)
            row: Row = {"term": "(covariate means)"}
            row |= {"layer": name} if len(final.layers) > 1 else {}
            yield row | {f"slope {covariate}": mean for covariate, mean in means}


def _baseline_survival(final: FinalModel, times: Sequence[float]) -> Iterator[Row]:
    task = final.fit.task
    times = times or task.times
    if not times:
        return
    anyone = task.calibrated(np.zeros((1, 1)), final.calibration, {}, times)
    risk, *chances = (column.item() for column in anyone.columns)
    for time, chance in zip(task.at(times).times, chances, strict=True):
        baseline = chance ** np.exp(-risk)
        how = "The chance of being free of the event at this time, at a risk of 0."
        yield {"term": "(baseline survival)", "time": time, "survival": baseline, "how": how}


def _cut_points(results: StoredResults, choice: Choice, positive: str | None) -> list[Row]:
    rows = []
    for label, (low, high) in frozen_cut_points(results, choice).items():
        if positive in (None, label):
            what = f"The probability of {label}" if label else "The sum"
            how = f"{what} is low up to start, and high above end, as in the study's thirds."
            rows.append({"term": "(risk groups)", "start": low, "end": high, "how": how})
    return rows
