"""What the selector, gene count, graph, readout and model each do to the test score.

A cell is one combination of them. It picks its remaining settings on validation patients.
"""

import json
from collections.abc import Container, Iterator

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from omicsbench.core.arms import ARM, EMPTY, NO_GRAPH, REAL
from omicsbench.core.estimate import holm
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms, choose
from omicsbench.stats.design import OWN_GENES, SHARED_GENES
from omicsbench.steps.selection import GeneSelection

NO_EDGES = "no edges"

_NOT_APPLICABLE = ""
_FACTORS = ["model", "graph", "readout", "select", "size"]
_FACTOR_NAMES = {"select": "selector", "size": "genes"}  # where the table has another
_VIEWS = {"model": [], "selection": ["select", "size"], "readout": ["readout"], "graph": ["graph"]}


def with_factors(trials: pd.DataFrame, patients_per_gene: dict[str, float]) -> pd.DataFrame:
    """`patients_per_gene` is by the label in `nodes`."""
    nodes = {label: GeneSelection.from_label(label) for label in trials["nodes"].unique()}
    settings = {label: json.loads(label) for label in trials["settings"].unique()}
    readouts = {label: str(one.get("readout", _NOT_APPLICABLE)) for label, one in settings.items()}
    return trials.assign(
        select=trials["nodes"].map({label: one.selector for label, one in nodes.items()}),
        size=trials["nodes"].map({label: one.size("per gene") for label, one in nodes.items()}),
        patients_per_gene=trials["nodes"].map(patients_per_gene),
        readout=trials["settings"].map(readouts),
    )


def breakdown_rows(arms: Arms) -> Iterator[Row]:
    """Each model's best configuration: of all, and within each selection, readout and graph."""
    real = _finished(arms, [REAL])
    for view, by in _VIEWS.items():
        for (model, *levels), cell in choose(real, ["model", *by]).groupby(["model", *by]):
            if levels not in ([_NOT_APPLICABLE], [NO_GRAPH]):
                yield {
                    "view": view,
                    "model": model,
                    "level": levels[0] if levels else None,
                    "size": levels[1] if view == "selection" else None,
                    **arms.design.score_columns(arms.design.scores(cell)),
                    "seed_sd": arms.score_by_seed(cell).std(),
                }


def trend_rows(arms: Arms) -> list[Row]:
    """Per model and graph, the line of the test score on training patients per gene."""
    rows, by = [], ["select", "size", "readout"]
    for (model, graph), trials in _finished(arms, [REAL]).groupby(["model", "graph"]):
        if trials["patients_per_gene"].nunique() < 2:
            continue
        cells, scores = _cells(arms, trials, by)
        x = cells["patients_per_gene"].to_numpy()
        if len(set(x)) > 1:
            intercept, rise = _coefficients(scores, np.c_[x**0, x])
            slope = arms.design.estimate(rise, inflation=OWN_GENES, unit=1 / np.ptp(x))
            line = {"intercept": intercept[0], "from": x.min(), "to": x.max(), "p": slope.p}
            rows.append({"model": model, "graph": graph, **slope.interval.columns("slope"), **line})
    return _with_holm(rows)


def effect_rows(arms: Arms, own_nodes: Container[str]) -> list[Row]:
    """Each level's distance from the average of its factor's levels, with the others held.

    A model to which a factor does not apply counts as that average. `own_nodes` are the models
    that select their genes in their own way.
    """
    trials = _finished(arms, [REAL, EMPTY])
    apart = trials["model"].map(own_nodes.__contains__).astype(bool)
    graph = trials["graph"].replace(NO_GRAPH, _NOT_APPLICABLE)
    trials = trials.assign(
        graph=graph.mask(trials["control"] == EMPTY, NO_EDGES),
        **{column: trials[column].mask(apart, _NOT_APPLICABLE) for column in ("select", "size")},
    )
    cells, scores = _cells(arms, trials, _FACTORS)
    design, coded = np.ones((len(cells), 1)), {}
    for column in _FACTORS:
        levels = sorted(set(cells[column]) - {_NOT_APPLICABLE})
        if len(levels) < 2:
            continue
        contrasts = np.r_[np.eye(len(levels) - 1), -np.ones((1, len(levels) - 1))]
        indicators = cells[column].to_numpy()[:, None] == np.array(levels, object)
        wider = np.c_[design, indicators @ contrasts]
        # A factor that the earlier ones give away has no effect of its own to estimate.
        if np.linalg.matrix_rank(wider) == wider.shape[1]:
            factor = _FACTOR_NAMES.get(column, column)
            coded[factor] = levels, contrasts, slice(design.shape[1], wider.shape[1])
            design = wider
    rows, inflation = [], OWN_GENES if trials["nodes"].nunique() > 1 else SHARED_GENES
    coefficients = _coefficients(scores, design) if coded else np.zeros(0)
    for factor, (levels, contrasts, columns) in coded.items():
        for level, score in zip(levels, contrasts @ coefficients[columns], strict=True):
            effect = arms.design.estimate(score, inflation=inflation, unit=1 - 1 / len(levels))
            size = effect.interval.columns("effect")
            rows.append({"factor": factor, "level": level, **size, "p": effect.p})
    return _with_holm(rows)


def _finished(arms: Arms, controls: list[str]) -> pd.DataFrame:
    keys = [key for key, arm in arms.by_key.items() if arm.complete and key.control in controls]
    trials = arms.ranked
    return trials[pd.MultiIndex.from_frame(trials[ARM]).isin(keys)] if keys else trials[:0]


def _cells(arms: Arms, trials: pd.DataFrame, by: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The cells that have every split, and their scores, one in each row."""
    cells, scores = [], []
    for levels, cell in choose(trials, by).groupby(by):
        if cell["split"].nunique() == len(arms.design.splits):
            cells.append((*levels, cell["patients_per_gene"].mean()))
            scores.append(arms.design.scores(cell))
    return pd.DataFrame(cells, columns=[*by, "patients_per_gene"]), np.array(scores)


def _coefficients(scores: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The coefficients are linear in the scores, and so are scores themselves."""
    return OLS(scores, design).fit().params.reshape(design.shape[1], -1)


def _with_holm(rows: list[Row]) -> list[Row]:
    adjusted = holm([row["p"] for row in rows])
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]
