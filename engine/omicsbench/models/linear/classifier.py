"""`graphlinear` outside a study, on plain arrays."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from omicsbench.core.features import Features
from omicsbench.core.tasks import Classification
from omicsbench.models.data import Labelled, TrainingData
from omicsbench.models.linear.graphlinear import fit_graphlinear, graphlinear_scores
from omicsgraph.graphs.graph import normalise

_SYMMETRY_TOLERANCE = 1e-6  # the most by which an edge's two directions may differ


class GraphLinearClassifier(ClassifierMixin, BaseEstimator):
    """`graphlinear` as a scikit-learn classifier. It standardises the genes itself.

    Parameters
    ----------
    adjacency
        A symmetric [genes, genes] array or sparse matrix of weights of 0 or more. Without one, this
        is a class-balanced elastic net.
    C, l1_ratio
        The elastic net's inverse penalty, and the lasso's share in it.

    Attributes
    ----------
    blocks_
        After `fit`, the names of the graph's features that were taken.
    classes_
        After `fit`, the sorted classes.

    Examples
    --------
    >>> import numpy as np
    >>> from omicsbench import GraphLinearClassifier
    >>> X, y = np.array([[0, 1], [0, 2], [3, 1], [4, 2]]), ["a", "a", "b", "b"]
    >>> GraphLinearClassifier([[0, 1], [1, 0]]).fit(X, y).score(X, y)
    1.0
    """

    def __init__(self, adjacency: Any = None, C: float = 1.0, l1_ratio: float = 0.5) -> None:
        self.adjacency = adjacency
        self.C = C
        self.l1_ratio = l1_ratio

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Choose among the graph's features, and fit the elastic net.

        Parameters
        ----------
        X, y
            The measurements [patients, genes], and the classes.
        X_val, y_val
            Other patients, to confirm the choice on. Give them if `y` had a part in selecting the
            genes.

        Returns
        -------
        GraphLinearClassifier
            Itself.

        Examples
        --------
        >>> import numpy as np
        >>> from omicsbench import GraphLinearClassifier
        >>> X, y = np.array([[0, 1], [0, 2], [3, 1], [4, 2]]), ["a", "a", "b", "b"]
        >>> GraphLinearClassifier().fit(X, y).blocks_
        []
        """
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class")
        self.mean_ = X.mean(axis=0)
        varies = np.ptp(X, axis=0) > 0
        self.scale_ = np.where(varies, X.std(axis=0), 1)
        self.adjacency_ = self._checked_adjacency()
        validation = None
        if X_val is not None:
            if not np.isin(y_val, self.classes_).all():
                raise ValueError("y_val must hold a class of y for each row of X_val")
            validation = Labelled(self._z_scores(X_val), np.searchsorted(self.classes_, y_val))
        training = Labelled((X - self.mean_) / self.scale_, labels)
        settings = {"C": self.C, "l1_ratio": self.l1_ratio}
        features = Features.of_one_layer([str(column) for column in range(X.shape[1])])
        data = TrainingData(self._task(), features, training, validation)
        (fitted,) = fit_graphlinear(data, normalise(self.adjacency_), [settings])
        self.weights_ = fitted.state
        self.blocks_ = list(fitted.blocks)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        scores = graphlinear_scores(self.weights_, normalise(self.adjacency_), self._z_scores(X))
        return self._task().predictions(self.weights_, scores)

    def predict(self, X: Any) -> np.ndarray:
        calls = self.predict_proba(X).argmax(axis=1)
        return self.classes_[calls]

    def _task(self) -> Classification:
        return Classification(tuple(map(str, self.classes_)))

    def _z_scores(self, X: Any) -> np.ndarray:
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return (X - self.mean_) / self.scale_

    def _checked_adjacency(self) -> sparse.csr_array:
        """Without its diagonal."""
        shape = (self.n_features_in_, self.n_features_in_)
        if self.adjacency is None:
            return sparse.csr_array(shape, dtype=float)
        adjacency = sparse.csr_array(self.adjacency, dtype=float)
        if (
            adjacency.shape != shape
            or not (adjacency.data >= 0).all()
            or abs(adjacency - adjacency.T).max() > _SYMMETRY_TOLERANCE
        ):
            raise ValueError(f"adjacency must be symmetric, not negative, and of shape {shape}")
        return sparse.csr_array(sparse.triu(adjacency, 1) + sparse.tril(adjacency, -1))
