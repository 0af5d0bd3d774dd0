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
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted, KeptFit, Predictor, predictor_of
from omicsbench.models.grid import Grid
from omicsbench.models.linear.base import FittedLinear, linear_scores
from omicsbench.models.linear.clinical import fit_clinical
from omicsbench.models.linear.ridge import Ridge, fit_ridge
from omicsbench.models.model import Model, TrialSize
from omicsbench.models.trees.ensemble import tree_arrays, tree_contributions, tree_scores

# In regression. The root of a small panel is two or three genes, and splits on noise shrink R².
_FEWEST_CANDIDATES = 10


class ForestGrid(Grid):
    trees: Axis[Count] = [200]
    min_leaf: Axis[Count] = [2]


class BlendGrid(ForestGrid):
    forest_genes: Axis[Count] = [300]


class Forest(Model):
    name = id = "forest"
    version = 2
    grid = ForestGrid
    citation: str | None = "Geurts et al., 2006"
    seeded, needs_validation = True, False

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        return _fitted(data, _grow(data, data.features.omics, 1, **settings))

    def restore(self, kept: KeptFit) -> Predictor:
        return predictor_of(kept.task, kept.state, partial(_scores, kept.state))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        genes = min(size.genes, settings.get("forest_genes", size.genes))
        return settings["trees"] * (4e-4 + 1.5e-7 * size.patients * genes**0.5)


class Blend(Forest):
    """The mean of the ridge's scores and of a forest's, on the genes that correlate best."""

    name = id = "blend"
    version = 3
    grid, citation, nodes, tunes_itself = BlendGrid, None, Ridge.nodes, True

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        state = _grow(data, settings.pop("forest_genes"), 1 / 2, **settings)
        ridge = fit_ridge(data)
        linear = {key: (state[key] + ridge[key]) / 2 for key in ("coef_", "intercept_")}
        return _fitted(data, state | ridge | linear)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return super().seconds(size, settings) + Ridge().seconds(size, settings)

    def memory(self, size: TrialSize, settings: Settings) -> int:
        return Ridge().memory(size, settings)


@dataclass(frozen=True, eq=False)
class FittedForest(FittedLinear):
    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        of_trees = tree_contributions(self.state, values, weights[:, -len(self.state["coef_"]) :])
        return super().gene_importance(values, weights) + of_trees


def _grow(data: TrainingData, genes: int, weight: float, *, trees: int, min_leaf: int) -> State:
    """The trees, times `weight`, and the clinical model as a linear part."""
    from sklearn import config_context
    from sklearn.ensemble import ExtraTreesRegressor

    (values, labels), omics = data.fitting, data.features.omics
    own = data.task.likelihood(labels)
    clinical = fit_clinical(own, values[:, omics:])
    targets, _ = own.newton_step(linear_scores(clinical, values[:, omics:]))
    agreement = ((targets / np.maximum(targets.std(axis=0), 1e-12)).T @ values[:, :omics]) ** 2
    columns = np.sort(np.argsort(-agreement.sum(axis=0), kind="stable")[:genes])
    fewest = _FEWEST_CANDIDATES if own.is_quadratic else 1
    candidates = min(max(isqrt(len(columns)), fewest), len(columns))
    forest = ExtraTreesRegressor(
        trees, min_samples_leaf=min_leaf, max_features=candidates, random_state=data.seed
    )
    with config_context(skip_parameter_validation=True):  # which each tree would repeat
        forest.fit(values[:, columns], targets if own.width > 1 else targets[:, 0])
    linear = clinical | {"coef_": np.pad(clinical["coef_"], [(0, 0), (omics, 0)])}
    return tree_arrays([tree.tree_ for tree in forest.estimators_], columns, weight) | linear


def _scores(state: State, values: np.ndarray) -> np.ndarray:
    return linear_scores(state, values) + tree_scores(state, values)


def _fitted(data: TrainingData, state: State) -> Fitted:
    values, labels = data.fitting
    # Trees all but memorise their training patients, whose scores would distort a baseline hazard.
    state = state | data.task.likelihood(labels).link(linear_scores(state, values))
    return FittedForest(
        predictor_of(data.task, state, partial(_scores, state)), state, task=data.task
    )
