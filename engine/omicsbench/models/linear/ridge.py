"""A ridge on all genes, which finds its own penalty by leaving out each patient or group."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import orth

from omicsbench.core.features import Features
from omicsbench.core.likelihoods import State
from omicsbench.core.penalised import fit_penalised
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.linear.base import CLINICAL_PENALTY, FittedLinear, LinearModel, linear_scores
from omicsbench.models.linear.clinical import fit_clinical
from omicsbench.models.linear.leaving_out import rows_by_group
from omicsbench.models.model import TrialSize

PENALTIES = np.logspace(-2, 3, 21)  # over a patient's mean sum of squares
# Of the patients' degrees of freedom, in survival. With more genes than patients, least squares
# scores about the same at every small penalty, so chance picks one. But a Cox fit then grows
# without bound. Classes that can truly be separated do best at such a penalty, and have no limit.
_MOST_FREEDOM = 0.6


class Ridge(LinearModel):
    name = id = "ridge"
    version = 2
    citation, nodes = "Hoerl and Kennard, 1970", {"count": "all"}
    needs_validation, tunes_itself = False, True

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        values, labels = data.fitting
        return FittedLinear.of(data.task, fit_ridge(data), values, data.task.likelihood(labels))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        side = min(size.patients, size.genes)
        return 0.02 + 1e-10 * side * size.patients * size.genes + 8e-10 * side**3

    def memory(self, size: TrialSize, settings: Settings) -> int:
        return super().memory(size, settings) + 32 * size.patients * size.genes


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The principal components of what the unpenalised columns leave of the genes."""

    fixed: np.ndarray  # an orthonormal basis of those columns
    rest: np.ndarray  # [patients, genes]
    components: np.ndarray  # orthonormal [patients, rank]
    squares: np.ndarray  # [rank]

    @classmethod
    def of(cls, genes: np.ndarray, clinical: np.ndarray) -> Self:
        fixed = orth(np.c_[np.ones(len(genes)), clinical], rcond=1e-5)
        rest = genes - fixed @ (fixed.T @ genes)
        is_wide = len(rest) <= rest.shape[1]
        squares, vectors = np.linalg.eigh(rest @ rest.T if is_wide else rest.T @ rest)
        kept = squares > 1e-9 * max(squares[-1], 1e-9)
        squares, vectors = squares[kept], vectors[:, kept]
        return cls(fixed, rest, vectors if is_wide else rest @ vectors / np.sqrt(squares), squares)

    def best_penalty(
        self, targets: np.ndarray, judged: list[np.ndarray], most_freedom: float
    ) -> float:
        """Among those that leave the genes at most `most_freedom` degrees of freedom."""
        unit = max(self.squares.sum() / len(targets), 1e-9)
        allowed = [penalty for penalty in unit * PENALTIES if self.freedom(penalty) <= most_freedom]
        errors = [self.left_out_error(targets, judged, penalty) for penalty in allowed]
        return float(allowed[np.argmin(errors)])

    def freedom(self, penalty: float) -> float:
        """The genes' effective degrees of freedom."""
        return float((self.squares / (self.squares + penalty)).sum())

    def left_out_error(
        self, targets: np.ndarray, judged: list[np.ndarray], penalty: float
    ) -> float:
        """Of least squares, with each group left out. `judged` has rows as [groups, members]."""
        shrunk = self.components * np.sqrt(self.squares / (self.squares + penalty))
        root, total = np.c_[self.fixed, shrunk], 0.0  # of the hat matrix
        residuals = targets - root @ (root.T @ targets)
        for rows in judged:
            own = root[rows]
            # A patient who alone has a clinical term is fitted exactly, whatever the penalty.
            unseen = (1 + 1e-6) * np.eye(rows.shape[1]) - own @ own.transpose(0, 2, 1)
            total += (np.linalg.solve(unseen, residuals[rows]) ** 2).sum()
        return total


def fit_ridge(data: TrainingData) -> State:
    """The penalty is tuned on the likelihood's quadratic approximation, and the fit is exact."""
    (values, labels), features = data.fitting, data.features
    if data.tuned_as is None:
        by_layer, spectrum = _tune(data)
    else:
        by_layer, spectrum = data.tuned_as["layer_penalties"], None
    scales = _scales(features, by_layer)
    genes, clinical = values[:, : features.omics] * scales, values[:, features.omics :]
    spectrum, own = spectrum or Spectrum.of(genes, clinical), data.task.likelihood(labels)
    lengths, terms = np.sqrt(spectrum.squares), clinical.shape[1]
    penalty = own.newton_step(own.zeros())[1]  # 1, in the unit of least squares
    penalties = np.r_[np.full(terms, CLINICAL_PENALTY), np.full(len(lengths), penalty)]
    found = fit_penalised(own, np.c_[clinical, spectrum.components * lengths], penalties)
    of_genes = spectrum.rest.T @ (spectrum.components / lengths @ found["coef_"][:, terms:].T)
    # The genes also bring back what the unpenalised columns had taken from them.
    taken = np.linalg.lstsq(np.c_[np.ones(len(genes)), clinical], genes @ of_genes, rcond=1e-5)[0]
    return {
        "coef_": np.c_[of_genes.T * scales, found["coef_"][:, :terms] - taken[1:].T],
        "intercept_": found["intercept_"] - taken[0],
        "layer_penalties": by_layer,
    }


def _tune(data: TrainingData) -> tuple[np.ndarray, Spectrum | None]:
    """Each layer's penalty; and the spectrum under `_scales`, if of the patients to fit on."""
    patients = data.with_validation if data.labels_chose_genes else data.fitting
    judged, targets = _judged_rows(data, len(patients.labels)), _targets(data, patients)
    features, values = data.features, patients.values.astype(np.float64)
    clinical, by_layer = values[:, features.omics :], np.ones(len(features.omics_layers))
    most_freedom = _MOST_FREEDOM * len(values) if data.task.rests_on_few else np.inf
    if len(by_layer) > 1:
        # Each gets the weight that it would earn alone, so that noise drowns no other layer.
        alone = (
            Spectrum.of(values[:, features.columns[one]], clinical) for one in features.omics_layers
        )
        by_layer = np.array([one.best_penalty(targets, judged, most_freedom) for one in alone])
    joint = Spectrum.of(values[:, : features.omics] * _scales(features, by_layer), clinical)
    penalty = joint.best_penalty(targets, judged, most_freedom)
    scaled = replace(joint, rest=joint.rest / np.sqrt(penalty), squares=joint.squares / penalty)
    return by_layer * penalty, scaled if patients is data.fitting else None


def _scales(features: Features, by_layer: np.ndarray) -> np.ndarray:
    """Of the genes, so that one penalty of 1 on them is each layer's own."""
    sizes = [features.layers.count(layer) for layer in features.omics_layers]
    return np.repeat(by_layer**-0.5, sizes)


def _targets(data: TrainingData, patients: Labelled) -> np.ndarray:
    own, clinical = (
        data.task.likelihood(patients.labels),
        patients.values[:, data.features.omics :],
    )
    return own.newton_step(linear_scores(fit_clinical(own, clinical), clinical))[0]


def _judged_rows(data: TrainingData, patients: int) -> list[np.ndarray]:
    """The groups of each size, as [groups, members]. Labels that chose the genes judge nothing."""
    is_kept_apart = data.labels_chose_genes and data.validation is not None
    rows = np.arange(len(data.training.labels) if is_kept_apart else 0, patients)
    return rows_by_group(rows, data.groups)
