"""A class-balanced linear support vector machine, calibrated by a sigmoid on training folds."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.utils.class_weight import compute_sample_weight

from omicsbase.schema import Axis
from omicsbench.core.likelihoods import State
from omicsbench.core.task import Predictor
from omicsbench.core.tasks import Classification
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.estimators import fit_estimator
from omicsbench.models.fitted import Fitted, KeptFit
from omicsbench.models.linear.base import ANOVA_FILTERS, PenaltyGrid
from omicsbench.models.linear.clinical import clinical_penalties
from omicsbench.models.model import Model, TrialSize

_MOST_FOLDS = 5  # of the calibration; fewer if a class has fewer patients or groups
_FEWEST_FOLDS = 2  # one to fit on, and one to calibrate on
_MOST_ITERATIONS = 5000  # of liblinear, after which a fit is flagged as not converged
_CLINICAL_SCALE = 30  # liblinear has one penalty, which so large a column hardly feels


class SvmGrid(PenaltyGrid):
    # An unbalanced calibration pulls the calls back towards the common class.
    balanced_calibration: Axis[bool] = [True]


class Svm(Model):
    name = "svm"
    id = "omicsbench.models.svm:fit"
    version = 2
    grid = SvmGrid
    tasks = (Classification.name,)

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.svm import LinearSVC

        values, labels = data.training
        if settings["balanced_calibration"]:
            class_weight = None
            sample_weight = compute_sample_weight("balanced", labels)
            groups = None if data.groups is None else data.groups[: len(labels)]
        else:
            # The unbalanced calibration is the paper's, whose folds know no groups.
            class_weight = "balanced"
            sample_weight = None
            groups = None

        folds = _folds(labels, groups)
        if not folds:
            # A class of one cannot be held out, which leaves calibrating on the fitted rows.
            all_rows = np.arange(len(labels))
            folds = [(all_rows, all_rows)]
        svc = LinearSVC(
            C=settings["C"], class_weight=class_weight, max_iter=_MOST_ITERATIONS, random_state=0
        )
        calibrated = CalibratedClassifierCV(svc, cv=folds)
        # A column that is s times as large feels the penalty 1 / C as 1 / (C s²).
        as_clinical = (settings["C"] * clinical_penalties(data, data.training)) ** -0.5
        scales = np.r_[np.ones(data.features.omics), np.minimum(as_clinical, _CLINICAL_SCALE)]
        scaled = Labelled(values * scales, labels)
        fitted = fit_estimator(calibrated, data.task, scaled, sample_weight=sample_weight)

        fold_fits = calibrated.calibrated_classifiers_
        sigmoids = [[(sigmoid.a_, sigmoid.b_) for sigmoid in fit.calibrators] for fit in fold_fits]
        state = {
            "coef_": np.array([fit.estimator.coef_ * scales for fit in fold_fits]),
            "intercept_": np.array([fit.estimator.intercept_ for fit in fold_fits]),
            "sigmoids": np.array(sigmoids),
        }
        return replace(fitted, predict=partial(_probabilities, state), state=state)

    def restore(self, kept: KeptFit) -> Predictor:
        return partial(_probabilities, kept.state)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return 0.02 + 5e-7 * size.patients * size.genes


class SvmAllGenes(Svm):
    name = "svm_all_genes"
    nodes = ANOVA_FILTERS


def _folds(labels: np.ndarray, groups: np.ndarray | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit on and to calibrate on. Both have every class, and they share no group."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    units = np.arange(len(labels)) if groups is None else groups
    classes = set(labels)
    smallest_class = min(len(set(units[labels == label])) for label in classes)
    fold_count = min(_MOST_FOLDS, smallest_class)
    if fold_count < _FEWEST_FOLDS:
        return []
    splitter = StratifiedKFold(fold_count) if groups is None else StratifiedGroupKFold(fold_count)
    return [
        (fitting_rows, calibration_rows)
        for fitting_rows, calibration_rows in splitter.split(labels, labels, groups)
        if set(labels[fitting_rows]) == classes and set(labels[calibration_rows]) == classes
    ]


def _probabilities(state: State, values: np.ndarray) -> np.ndarray:
    """The mean over the folds. Scores are [patients, folds, classes]."""
    scores = np.einsum("pg,fcg->pfc", values, state["coef_"]) + state["intercept_"]
    slopes = state["sigmoids"][..., 0]
    offsets = state["sigmoids"][..., 1]
    probabilities = expit(-(slopes * scores + offsets))
    if probabilities.shape[2] == 1:  # two classes have one score, the second's
        probabilities = np.concatenate([1 - probabilities, probabilities], axis=2)
    probabilities = probabilities / probabilities.sum(axis=2, keepdims=True)
    return probabilities.mean(axis=1)
