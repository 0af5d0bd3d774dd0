"""Fitted trees as plain arrays, which a kept model can hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from omicsbench.core.likelihoods import State


def tree_arrays(trees: Sequence[Any], columns: np.ndarray, weight: float) -> State:
    """Of scikit-learn's `Tree`s over these `columns`. They sum to `weight` times their mean."""
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    sides = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
    root_of, own = roots[:-1].repeat(np.diff(roots))[:, None], np.arange(roots[-1])[:, None]
    return {
        "tree_roots": roots[:-1],
        "tree_depth": np.array(max(tree.max_depth for tree in trees)),
        "tree_children": np.where(sides < 0, own, sides + root_of),  # a leaf leads to itself
        "tree_columns": columns[np.concatenate([tree.feature for tree in trees]).clip(0)],
        "tree_thresholds": np.concatenate([tree.threshold for tree in trees]),
        "tree_values": np.concatenate([tree.value[..., 0] for tree in trees]) * weight / len(trees),
    }


def tree_scores(state: State, values: np.ndarray) -> np.ndarray:
    leaves = np.tile(state["tree_roots"], (len(values), 1))
    for _, reached in _descent(state, values):
        leaves = reached
    return state["tree_values"][leaves].sum(axis=1)


def tree_contributions(state: State, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each step down a tree changes the weighted scores, and the gene that decided it gets that."""
    total = np.zeros(values.shape[1])
    for nodes, reached in _descent(state, values):
        changes = (state["tree_values"][reached] - state["tree_values"][nodes]) * weights[:, None]
        total += np.bincount(
            state["tree_columns"][nodes].ravel(), changes.sum(axis=2).ravel(), len(total)
        )
    return total


def _descent(state: State, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """[patients, trees] at each level: the nodes, and those that they lead to."""
    nodes, values = np.tile(state["tree_roots"], (len(values), 1)), values.astype(np.float32)
    for _ in range(int(state["tree_depth"])):
        asked = np.take_along_axis(values, state["tree_columns"][nodes], axis=1)
        reached = state["tree_children"][
            nodes, (asked > state["tree_thresholds"][nodes]).astype(int)
        ]
        yield nodes, reached
        nodes = reached
