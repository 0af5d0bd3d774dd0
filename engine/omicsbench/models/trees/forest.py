"""Extremely randomised trees, alone and blended with the ridge.

The trees regress the likelihood's residuals: class indicators, the outcome, or log-rank scores.
With clinical variables, they take what the clinical model leaves, and add to its scores.
"""

from dataclasses import dataclass
from functools import partial
from math import isqrt

import numpy as np

from omicsbase.schema import Axis, Count
from omicsbench.core.likelihoods import State
from omicsbench.core.task import Predictor
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted, KeptFit, predictor_of
from omicsbench.models.grid import Grid
from omicsbench.models.linear.base import FittedLinear, linear_scores
from omicsbench.models.linear.clinical import fit_clinical
from omicsbench.models.linear.ridge import Ridge, fit_ridge
from omicsbench.models.model import Model, TrialSize
from omicsbench.models.trees.ensemble import (
    extra_trees,
    tree_arrays,
    tree_contributions,
    tree_scores,
)

# In regression. The root of a small panel is two or three genes, and splits on noise shrink R².
_FEWEST_CANDIDATES = 10
_LEAST_SD = 1e-12  # keeps the division finite where the residuals do not vary


class ForestGrid(Grid):
    trees: Axis[Count] = [200]
    min_leaf: Axis[Count] = [2]


class BlendGrid(ForestGrid):
    forest_genes: Axis[Count] = [300]


class Forest(Model):
    name = "forest"
    id = "forest"
    version = 2
    grid = ForestGrid
    citation: str | None = "Geurts et al., 2006"
    seeded = True
    builds_on_clinical = True
    needs_validation = False

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        state = _grow(data, gene_count=data.features.omics, weight=1, **settings)
        return _fitted(data, state)

    def restore(self, kept: KeptFit) -> Predictor:
        return predictor_of(kept.task, kept.state, partial(_scores, kept.state))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        genes = min(size.genes, settings.get("forest_genes", size.genes))
        seconds_per_tree = 1e-4 + 9e-8 * size.patients * genes**0.5
        return settings["trees"] * seconds_per_tree


class Blend(Forest):
    """The mean of the ridge's scores and of a forest's, on the genes that correlate best."""

    name = "blend"
    id = "blend"
    version = 3
    grid = BlendGrid
    citation = None
    nodes = Ridge.nodes
    tunes_itself = True

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        gene_count = settings.pop("forest_genes")
        forest = _grow(data, gene_count=gene_count, weight=1 / 2, **settings)
        ridge = fit_ridge(data)
        mean_linear_part = {key: (forest[key] + ridge[key]) / 2 for key in ("coef_", "intercept_")}
        return _fitted(data, forest | ridge | mean_linear_part)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return super().seconds(size, settings) + Ridge().seconds(size, settings)

    def memory(self, size: TrialSize, settings: Settings) -> int:
        return Ridge().memory(size, settings)


@dataclass(frozen=True, eq=False)
class FittedForest(FittedLinear):
    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        width = len(self.state["coef_"])  # two classes have one score, the second's
        tree_importance = tree_contributions(self.state, values, weights[:, -width:])
        return super().gene_importance(values, weights) + tree_importance


def _grow(
    data: TrainingData, *, gene_count: int, weight: float, trees: int, min_leaf: int
) -> State:
    """The trees, times `weight`, and the clinical model as a linear part."""
    values, labels = data.fitting
    omics = data.features.omics
    likelihood = data.task.likelihood(labels)
    clinical = values[:, omics:]
    clinical_fit = fit_clinical(data, data.fitting)
    residuals, _ = likelihood.newton_step(linear_scores(clinical_fit, clinical))
    columns = _best_correlated(values[:, :omics], residuals, gene_count)

    fewest_candidates = _FEWEST_CANDIDATES if likelihood.is_quadratic else 1
    candidates = max(isqrt(len(columns)), fewest_candidates)
    grown = extra_trees(
        values[:, columns],
        residuals,
        trees=trees,
        min_leaf=min_leaf,
        candidates=min(candidates, len(columns)),
        seed=data.seed,
    )
    tree_part = tree_arrays(grown, columns, weight)
    coef = np.pad(clinical_fit["coef_"], [(0, 0), (omics, 0)])  # 0 for each gene
    return tree_part | clinical_fit | {"coef_": coef}


def _best_correlated(genes: np.ndarray, residuals: np.ndarray, count: int) -> np.ndarray:
    """The columns of the z-scores that correlate best with the residuals, in ascending order."""
    standardised = residuals / np.maximum(residuals.std(axis=0), _LEAST_SD)
    association = ((standardised.T @ genes) ** 2).sum(axis=0)
    ranking = np.argsort(-association, kind="stable")
    return np.sort(ranking[:count])


def _scores(state: State, values: np.ndarray) -> np.ndarray:
    return linear_scores(state, values) + tree_scores(state, values)


def _fitted(data: TrainingData, state: State) -> Fitted:
    values, labels = data.fitting
    # Trees all but memorise their training patients, whose scores would distort a baseline hazard.
    link = data.task.likelihood(labels).link(linear_scores(state, values))
    state = state | link
    predict = predictor_of(data.task, state, partial(_scores, state))
    return FittedForest(predict, state, task=data.task)
