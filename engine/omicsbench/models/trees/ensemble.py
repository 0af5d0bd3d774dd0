"""Fitted trees as plain arrays, which a kept model can hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from omicsbench.core.likelihoods import State


def extra_trees(
    values: np.ndarray,
    targets: np.ndarray,
    *,
    trees: int,
    min_leaf: int,
    candidates: int,
    seed: int,
) -> list[Any]:
    """The `Tree`s of `ExtraTreesRegressor`, which takes as long to copy its settings as to fit."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    values = values.astype(np.float32)
    tree = ExtraTreeRegressor(min_samples_leaf=min_leaf, max_features=candidates)
    tree.random_state = np.random.RandomState()  # reseeded, which is far quicker than a new one
    grown = []
    with config_context(skip_parameter_validation=True):
        for tree_seed in np.random.RandomState(seed).randint(np.iinfo(np.int32).max, size=trees):
            tree.random_state.seed(tree_seed)
            grown.append(tree.fit(values, targets, check_input=False).tree_)
    return grown


def tree_arrays(trees: Sequence[Any], columns: np.ndarray, weight: float) -> State:
    """Of scikit-learn's `Tree`s over these `columns`. They sum to `weight` times their mean."""
    node_counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *node_counts[:-1]])
    nodes = np.arange(sum(node_counts))
    # scikit-learn numbers each tree's nodes from 0, and gives a leaf negative children and feature.
    children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
    is_leaf = children < 0
    children = children + roots.repeat(node_counts)[:, None]
    features = np.concatenate([tree.feature for tree in trees]).clip(0)
    node_values = np.concatenate([tree.value[..., 0] for tree in trees])
    return {
        "tree_roots": roots,
        "tree_depth": np.array(max(tree.max_depth for tree in trees)),
        "tree_children": np.where(is_leaf, nodes[:, None], children),  # a leaf leads to itself
        "tree_columns": columns[features],
        "tree_thresholds": np.concatenate([tree.threshold for tree in trees]),
        "tree_values": node_values * weight / len(trees),
    }


def tree_scores(state: State, values: np.ndarray) -> np.ndarray:
    leaves = np.tile(state["tree_roots"], (len(values), 1))
    for _, children in _descent(state, values):
        leaves = children
    return state["tree_values"][leaves].sum(axis=1)


def tree_contributions(state: State, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each step down a tree changes the weighted scores, and the gene that decided it gets that."""
    node_values = state["tree_values"]
    contributions = np.zeros(values.shape[1])
    for nodes, children in _descent(state, values):
        changes = (node_values[children] - node_values[nodes]) * weights[:, None]
        split_columns = state["tree_columns"][nodes]
        contributions += np.bincount(
            split_columns.ravel(), weights=changes.sum(axis=2).ravel(), minlength=len(contributions)
        )
    return contributions


def _descent(state: State, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """[patients, trees] at each level: the nodes, and those that they lead to."""
    values = values.astype(np.float32)  # as scikit-learn's trees compare them
    nodes = np.tile(state["tree_roots"], (len(values), 1))
    for _ in range(int(state["tree_depth"])):
        split_values = np.take_along_axis(values, state["tree_columns"][nodes], axis=1)
        goes_right = split_values > state["tree_thresholds"][nodes]
        children = state["tree_children"][nodes, goes_right.astype(int)]
        yield nodes, children
        nodes = children
