"""The elastic net on the genes, and on those of the graph's features that prove to carry signal."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from omicsbench.metrics import log_loss
from omicsbench.models import elastic_net
from omicsbench.models.fitted import Fitted, Labelled, Predictor, Weights
from omicsbench.models.graph_blocks import BLOCKS, Block, choose_blocks, normalised
from omicsgraph.hashing import content_id

FLAG = "uses_"  # before the name of each block that a trial took

# The choice of blocks does not depend on the penalty, so one serves a whole pack of trials.
_last_choice: dict[str, list[Block]] = {}


def fit(
    training: Labelled,
    validation: Labelled | None,
    adjacency: sparse.sparray,
    *,
    C: float,
    l1_ratio: float,
    blocks: Sequence[str] = tuple(BLOCKS),
) -> Fitted:
    a = normalised(adjacency.astype(np.float64))
    training = Labelled(training.values.astype(np.float64), training.labels)
    key = content_id(training, validation, a.indptr, a.indices, a.data, blocks)
    if (chosen := _last_choice.get(key)) is None:
        _last_choice.clear()
        chosen = _last_choice[key] = choose_blocks(training, validation, a, blocks)

    def fit_with(taken: list[Block]) -> Fitted:
        widened = Labelled(_features(training.values, taken, a), training.labels)
        fitted = elastic_net.fit(widened, C=C, l1_ratio=l1_ratio)
        kept = {f"{block.name}_scaling": np.array([block.centre, block.scale]) for block in taken}
        return replace(
            fitted,
            predict=lambda values: fitted.predict(_features(values, taken, a)),
            weights=fitted.weights | kept,
            flags=(*fitted.flags, *(FLAG + block.name for block in taken)),
        )

    if validation is None or not chosen:
        return fit_with(chosen)
    # Blocks were screened against ridge, and a sparse model may do better without them.
    values, labels = validation
    return min(map(fit_with, ([], chosen)), key=lambda one: log_loss(labels, one.predict(values)))


def restore(weights: Weights, adjacency: sparse.sparray) -> Predictor:
    return predictor(weights, normalised(adjacency.astype(np.float64)))


def predictor(weights: Weights, a: sparse.csr_array) -> Predictor:
    """`a` is normalised already."""
    stored = {name: weights.get(f"{name}_scaling") for name in BLOCKS}
    blocks = [Block(name, *scaling) for name, scaling in stored.items() if scaling is not None]
    predict = elastic_net.restore(weights)
    return lambda values: predict(_features(values, blocks, a))


def _features(z: np.ndarray, blocks: list[Block], a: sparse.csr_array) -> np.ndarray:
    z, in_order = z.astype(np.float64), sorted(blocks, key=lambda block: block.name)
    return np.hstack([z, *(block.of(z, a) for block in in_order)])


class GraphLinearClassifier(ClassifierMixin, BaseEstimator):
    """`graphlinear` as a scikit-learn classifier. It standardises the genes itself.

    `adjacency` is a symmetric [genes, genes] array or sparse matrix of weights of 0 or more.
    Without one, this is a class-balanced elastic net. After `fit`, `blocks_` names the graph's
    features that were taken.
    """

    def __init__(self, adjacency: Any = None, C: float = 1.0, l1_ratio: float = 0.5) -> None:
        self.adjacency = adjacency
        self.C = C
        self.l1_ratio = l1_ratio

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """If `y` had a part in selecting the genes, give other patients as `X_val` and `y_val`."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.mean_, self.scale_ = X.mean(axis=0), np.where(np.ptp(X, axis=0), X.std(axis=0), 1)
        self.adjacency_ = self._checked_adjacency()
        validation = None
        if X_val is not None:
            if not np.isin(y_val, self.classes_).all():
                raise ValueError("y_val must hold a class of y for each row of X_val")
            validation = Labelled(self._z_scores(X_val), np.searchsorted(self.classes_, y_val))
        training = Labelled((X - self.mean_) / self.scale_, labels)
        fitted = fit(training, validation, self.adjacency_, C=self.C, l1_ratio=self.l1_ratio)
        self.weights_ = fitted.weights
        self.blocks_ = [flag.removeprefix(FLAG) for flag in fitted.flags if flag.startswith(FLAG)]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return restore(self.weights_, self.adjacency_)(self._z_scores(X))

    def predict(self, X: Any) -> np.ndarray:
        calls = self.predict_proba(X).argmax(axis=1)
        return self.classes_[calls]

    def _z_scores(self, X: Any) -> np.ndarray:
        return (validate_data(self, X, dtype=np.float64, reset=False) - self.mean_) / self.scale_

    def _checked_adjacency(self) -> sparse.csr_array:
        shape = (self.n_features_in_, self.n_features_in_)
        given = sparse.csr_array(shape if self.adjacency is None else self.adjacency, dtype=float)
        if given.shape != shape or not (given.data >= 0).all() or abs(given - given.T).max() > 1e-6:
            raise ValueError(f"adjacency must be symmetric, not negative, and of shape {shape}")
        return sparse.csr_array(sparse.triu(given, 1) + sparse.tril(given, -1))
