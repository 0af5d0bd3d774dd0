"""A class-balanced linear support vector machine, calibrated by a sigmoid on training folds."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.utils.class_weight import compute_sample_weight

from omicsbase.schema import Axis
from omicsbench.core.likelihoods import State
from omicsbench.core.tasks import Classification
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.estimators import fit_estimator
from omicsbench.models.fitted import Fitted, KeptFit, Predictor
from omicsbench.models.linear.base import ANOVA_FILTERS, PenaltyGrid
from omicsbench.models.model import Model, TrialSize

_FOLDS = 5
_CLINICAL_SCALE = 30  # liblinear has one penalty, which so large a column hardly feels


class SvmGrid(PenaltyGrid):
    # An unbalanced calibration pulls the calls back towards the common class.
    balanced_calibration: Axis[bool] = [True]


class Svm(Model):
    name, id, grid = "svm", "omicsbench.models.svm:fit", SvmGrid
    version, tasks = 2, (Classification.name,)

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.svm import LinearSVC

        labels, balanced = data.training.labels, settings["balanced_calibration"]
        weighting = None if balanced else "balanced"
        machine = LinearSVC(C=settings["C"], class_weight=weighting, max_iter=5000, random_state=0)
        # The unbalanced calibration is the paper's, whose folds know no groups.
        groups = data.groups[: len(labels)] if balanced and data.groups is not None else None
        everyone = np.arange(len(labels))
        # A class of one cannot be held out, which leaves calibrating on the fitted rows.
        model = CalibratedClassifierCV(machine, cv=_folds(labels, groups) or [(everyone, everyone)])
        weight = compute_sample_weight("balanced", labels) if balanced else None
        scales = np.where(np.arange(len(data.features)) < data.features.omics, 1, _CLINICAL_SCALE)
        scaled = Labelled(data.training.values * scales, labels)
        fitted = fit_estimator(model, data.task, scaled, sample_weight=weight)
        each = model.calibrated_classifiers_
        state = {
            "coef_": np.array([fold.estimator.coef_ * scales for fold in each]),
            "intercept_": np.array([fold.estimator.intercept_ for fold in each]),
            "sigmoids": np.array([[(c.a_, c.b_) for c in fold.calibrators] for fold in each]),
        }
        return replace(fitted, predict=partial(_probabilities, state), state=state)

    def restore(self, kept: KeptFit) -> Predictor:
        return partial(_probabilities, kept.state)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return 0.02 + 5e-7 * size.patients * size.genes


class SvmAllGenes(Svm):
    name, nodes = "svm_all_genes", ANOVA_FILTERS


def _folds(labels: np.ndarray, groups: np.ndarray | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit on and to calibrate on. Both have every class, and they share no group."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    units, classes = np.arange(len(labels)) if groups is None else groups, set(labels)
    if (count := min(_FOLDS, *(len(set(units[labels == one])) for one in classes))) < 2:
        return []
    folding = StratifiedKFold(count) if groups is None else StratifiedGroupKFold(count)
    folds = folding.split(labels, labels, groups)
    return [fold for fold in folds if all(set(labels[rows]) == classes for rows in fold)]


def _probabilities(state: State, values: np.ndarray) -> np.ndarray:
    scores = np.einsum("pg,fcg->pfc", values, state["coef_"]) + state["intercept_"]
    shares = expit(-(state["sigmoids"][..., 0] * scores + state["sigmoids"][..., 1]))
    shares = np.concatenate([1 - shares, shares], axis=2) if shares.shape[2] == 1 else shares
    return (shares / shares.sum(axis=2, keepdims=True)).mean(axis=1)
