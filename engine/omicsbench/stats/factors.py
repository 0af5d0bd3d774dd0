"""What the selector, gene count, graph, readout and model each do to the test score.

A cell is one combination of them. It picks its remaining settings on validation patients.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from omicsbench.core.arms import ARM, NO_GRAPH, REAL
from omicsbench.core.estimate import holm
from omicsbench.core.priors import REMOVALS
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms, choose
from omicsbench.stats.design import OWN_GENES, SHARED_GENES

NO_EDGES = "no edges"

_NOT_APPLICABLE = ""
_FACTORS = ["model", "graph", "readout", "select", "size"]
_FACTOR_NAMES = {"select": "selector", "size": "genes"}  # where the table has another
_VIEWS = {"model": [], "selection": ["select", "size"], "readout": ["readout"], "graph": ["graph"]}


class _CodedFactor(NamedTuple):
    name: str
    levels: list[str]
    coding: np.ndarray  # [levels, levels - 1], whose columns sum to zero
    columns: slice  # of the design matrix


def with_factors(trials: pd.DataFrame, patients_per_gene: dict[str, float]) -> pd.DataFrame:
    """`patients_per_gene` is by the label in `nodes`."""
    return trials.assign(
        select=[selection.selector for selection in trials["selection"]],
        size=[selection.size("per gene") for selection in trials["selection"]],
        patients_per_gene=trials["nodes"].map(patients_per_gene),
        readout=[str(keys.get("readout", _NOT_APPLICABLE)) for keys in trials["parameters"]],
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
    rows = []
    for (model, graph), trials in _finished(arms, [REAL]).groupby(["model", "graph"]):
        if trials["patients_per_gene"].nunique() < 2:
            continue
        cells, scores = _cells(arms, trials, ["select", "size", "readout"])
        ratios = cells["patients_per_gene"].to_numpy()
        if len(set(ratios)) < 2:
            continue
        intercept, rise = _coefficients(scores, np.c_[np.ones(len(ratios)), ratios])
        slope = arms.design.estimate(rise, inflation=OWN_GENES, unit=1 / np.ptp(ratios))
        line = {"intercept": intercept[0], "from": ratios.min(), "to": ratios.max(), "p": slope.p}
        rows.append({"model": model, "graph": graph, **slope.interval.columns("slope"), **line})
    return _with_holm(rows)


def effect_rows(arms: Arms, select_differently: Container[str]) -> list[Row]:
    """Each level's distance from the average of its factor's levels, with the others held.

    A model to which a factor does not apply counts as that average. The models in
    `select_differently` have `nodes` of their own.
    """
    trials = _finished(arms, [REAL, *REMOVALS])
    is_apart = np.array([model in select_differently for model in trials["model"]], bool)
    graph = trials["graph"].replace(NO_GRAPH, _NOT_APPLICABLE)
    trials = trials.assign(
        graph=graph.mask(trials["control"] != REAL, NO_EDGES),
        select=trials["select"].mask(is_apart, _NOT_APPLICABLE),
        size=trials["size"].mask(is_apart, _NOT_APPLICABLE),
    )
    cells, scores = _cells(arms, trials, _FACTORS)
    matrix, factors = _design_matrix(cells)
    if not factors:
        return []
    coefficients = _coefficients(scores, matrix)
    inflation = OWN_GENES if trials["nodes"].nunique() > 1 else SHARED_GENES
    rows = []
    for factor in factors:
        unit = 1 - 1 / len(factor.levels)
        by_level = factor.coding @ coefficients[factor.columns]
        for level, score in zip(factor.levels, by_level, strict=True):
            effect = arms.design.estimate(score, inflation=inflation, unit=unit)
            size = effect.interval.columns("effect")
            rows.append({"factor": factor.name, "level": level, **size, "p": effect.p})
    return _with_holm(rows)


def _design_matrix(cells: pd.DataFrame) -> tuple[np.ndarray, list[_CodedFactor]]:
    matrix = np.ones((len(cells), 1))
    factors = []
    for column in _FACTORS:
        levels = sorted(set(cells[column]) - {_NOT_APPLICABLE})
        if len(levels) < 2:
            continue
        coding = np.r_[np.eye(len(levels) - 1), -np.ones((1, len(levels) - 1))]
        indicators = cells[column].to_numpy()[:, None] == np.array(levels, object)
        wider = np.c_[matrix, indicators @ coding]
        # A factor that the earlier ones give away has no effect of its own to estimate.
        if np.linalg.matrix_rank(wider) == wider.shape[1]:
            columns = slice(matrix.shape[1], wider.shape[1])
            factors.append(_CodedFactor(_FACTOR_NAMES.get(column, column), levels, coding, columns))
            matrix = wider
    return matrix, factors


def _finished(arms: Arms, controls: list[str]) -> pd.DataFrame:
    keys = [key for key, arm in arms.by_key.items() if arm.complete and key.control in controls]
    trials = arms.ranked
    return trials[pd.MultiIndex.from_frame(trials[ARM]).isin(keys)] if keys else trials[:0]


def _cells(arms: Arms, trials: pd.DataFrame, by: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The cells that have every split, and their scores, one in each row."""
    cells = []
    scores = []
    for levels, cell in choose(trials, by).groupby(by):
        if cell["split"].nunique() == len(arms.design.splits):
            cells.append((*levels, cell["patients_per_gene"].mean()))
            scores.append(arms.design.scores(cell))
    return pd.DataFrame(cells, columns=[*by, "patients_per_gene"]), np.array(scores)


def _coefficients(scores: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The coefficients are linear in the scores, and so are scores themselves."""
    return OLS(scores, matrix).fit().params.reshape(matrix.shape[1], -1)


def _with_holm(rows: list[Row]) -> list[Row]:
    adjusted = holm([row["p"] for row in rows])
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]
