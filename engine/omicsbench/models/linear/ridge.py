"""A ridge on all genes, which finds its own penalty by leaving out each patient or group."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import orth

from omicsbench.core.features import Features
from omicsbench.core.likelihoods import State
from omicsbench.core.penalised import fit_penalised
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.linear.base import FittedLinear, LinearModel, linear_scores
from omicsbench.models.linear.clinical import clinical_penalties, fit_clinical
from omicsbench.models.linear.leaving_out import rows_by_group
from omicsbench.models.model import TrialSize

PENALTIES = np.logspace(-2, 3, 21)  # over a patient's mean sum of squares
# Of the patients' degrees of freedom, in survival. With more genes than patients, least squares
# scores about the same at every small penalty, so chance picks one. But a Cox fit then grows
# without bound. Classes that can truly be separated do best at such a penalty, and have no limit.
_MOST_FREEDOM = 0.6
# Of the largest singular value of the intercept and clinical terms. Below it, they are collinear.
_COLLINEARITY_CUTOFF = 1e-5
_RANK_CUTOFF = 1e-9  # of the largest eigenvalue. A component below it counts as 0
_LEAST_SUM_OF_SQUARES = 1e-9  # stands in where the genes do not vary at all
# A patient who alone has a clinical term is fitted exactly, whatever the penalty. This keeps the
# equations for leaving that patient out solvable.
_LEVERAGE_JITTER = 1e-6
_EXTRA_BYTES_PER_VALUE = 32  # of the patients-by-genes matrix, beyond what any model needs


class Ridge(LinearModel):
    name = "ridge"
    id = "ridge"
    version = 2
    citation = "Hoerl and Kennard, 1970"
    nodes = {"count": "all"}
    needs_validation = False
    tunes_itself = True

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        values, labels = data.fitting
        state = fit_ridge(data)
        return FittedLinear.of(data.task, state, values, data.task.likelihood(labels))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        gram_size = min(size.patients, size.genes)
        gram_seconds = 1e-10 * gram_size * size.patients * size.genes
        decomposition_seconds = 8e-10 * gram_size**3
        return 0.02 + gram_seconds + decomposition_seconds

    def memory(self, size: TrialSize, settings: Settings) -> int:
        extra_bytes = _EXTRA_BYTES_PER_VALUE * size.patients * size.genes
        return super().memory(size, settings) + extra_bytes


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The principal components of what the unpenalised columns leave of the genes."""

    unpenalised_basis: np.ndarray  # orthonormal, of the intercept and the unshrunk clinical terms
    adjusted_genes: np.ndarray  # [patients, genes], with those columns regressed out
    components: np.ndarray  # orthonormal [patients, rank]
    eigenvalues: np.ndarray  # [rank], each component's sum of squares

    @classmethod
    def of(cls, genes: np.ndarray, clinical: np.ndarray) -> Self:
        basis = orth(_with_intercept(clinical), rcond=_COLLINEARITY_CUTOFF)
        adjusted = genes - basis @ (basis.T @ genes)
        is_wide = len(adjusted) <= adjusted.shape[1]
        gram = adjusted @ adjusted.T if is_wide else adjusted.T @ adjusted
        eigenvalues, eigenvectors = np.linalg.eigh(gram)
        is_nonzero = eigenvalues > _RANK_CUTOFF * max(eigenvalues[-1], _LEAST_SUM_OF_SQUARES)
        eigenvalues = eigenvalues[is_nonzero]
        eigenvectors = eigenvectors[:, is_nonzero]
        components = eigenvectors if is_wide else adjusted @ eigenvectors / np.sqrt(eigenvalues)
        return cls(basis, adjusted, components, eigenvalues)

    def best_penalty(
        self, targets: np.ndarray, judged: list[np.ndarray], most_freedom: float
    ) -> float:
        """Among those that leave the genes at most `most_freedom` degrees of freedom."""
        mean_sum_of_squares = max(self.eigenvalues.sum() / len(targets), _LEAST_SUM_OF_SQUARES)
        penalties = mean_sum_of_squares * PENALTIES
        allowed = [penalty for penalty in penalties if self.freedom(penalty) <= most_freedom]
        errors = [self.left_out_error(targets, judged, penalty) for penalty in allowed]
        return float(allowed[np.argmin(errors)])

    def shrinkage(self, penalty: float) -> np.ndarray:
        """The share of each component's least-squares coefficient that the penalty leaves."""
        return self.eigenvalues / (self.eigenvalues + penalty)

    def freedom(self, penalty: float) -> float:
        """The genes' effective degrees of freedom."""
        return float(self.shrinkage(penalty).sum())

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """What a ridge with a penalty of 1 leaves of `columns`, with uncorrelated errors.

        Least squares on such columns tests an unpenalised term beside the ridge.
        """
        columns = columns - self.unpenalised_basis @ (self.unpenalised_basis.T @ columns)
        removed = 1 - np.sqrt(1 - self.shrinkage(1))
        return columns - self.components @ (removed[:, None] * (self.components.T @ columns))

    def left_out_error(
        self, targets: np.ndarray, judged: list[np.ndarray], penalty: float
    ) -> float:
        """Of least squares, with each group left out. `judged` has rows as [groups, members]."""
        shrunk = self.components * np.sqrt(self.shrinkage(penalty))
        hat_root = np.c_[self.unpenalised_basis, shrunk]  # times its transpose, the hat matrix
        residuals = targets - hat_root @ (hat_root.T @ targets)
        squared_error = 0.0
        for rows in judged:
            group_roots = hat_root[rows]
            leverages = group_roots @ group_roots.transpose(0, 2, 1)  # [groups, members, members]
            identity = (1 + _LEVERAGE_JITTER) * np.eye(rows.shape[1])
            left_out_residuals = np.linalg.solve(identity - leverages, residuals[rows])
            squared_error += (left_out_residuals**2).sum()
        return squared_error


class Tuning(NamedTuple):
    layer_penalties: np.ndarray
    spectrum: Spectrum  # of the patients to fit on, with genes so scaled that the penalty is 1


def tune_ridge(data: TrainingData) -> Tuning:
    """On the likelihood's quadratic approximation."""
    if data.tuned_as is None:
        return _tune(data)
    return _with_penalties(data, data.tuned_as["layer_penalties"])


def fit_ridge(data: TrainingData, tuning: Tuning | None = None) -> State:
    """The exact fit, under the penalties of `tune_ridge`."""
    layer_penalties, spectrum = tuning or tune_ridge(data)
    values, labels = data.fitting
    features = data.features
    scales = _scales(features, layer_penalties)
    genes = values[:, : features.omics] * scales
    clinical = values[:, features.omics :]

    # The fit is on the clinical terms and the genes' principal components.
    likelihood = data.task.likelihood(labels)
    singular_values = np.sqrt(spectrum.eigenvalues)
    terms = clinical.shape[1]
    # A penalty of 1 in least squares equals one of the mean curvature in the likelihood.
    _, curvature = likelihood.newton_step(likelihood.zeros())
    penalties = np.full(terms + len(singular_values), curvature)
    penalties[:terms] = clinical_penalties(data, data.fitting)
    design = np.c_[clinical, spectrum.components * singular_values]
    solution = fit_penalised(likelihood, design, penalties)
    component_coef = solution["coef_"][:, terms:]

    dual_coef = spectrum.components / singular_values @ component_coef.T
    gene_coef = spectrum.adjusted_genes.T @ dual_coef
    # The genes also bring back what the unpenalised columns had taken from them.
    gene_scores = genes @ gene_coef
    unpenalised = _with_intercept(values[:, features.unshrunk])
    overlap = np.linalg.lstsq(unpenalised, gene_scores, rcond=_COLLINEARITY_CUTOFF)[0]
    coef = np.c_[gene_coef.T * scales, solution["coef_"][:, :terms]]
    coef[:, features.unshrunk] -= overlap[1:].T
    return {
        "coef_": coef,
        "intercept_": solution["intercept_"] - overlap[0],
        "layer_penalties": layer_penalties,
    }


def _tune(data: TrainingData) -> Tuning:
    features = data.features
    patients = data.with_validation if data.labels_chose_genes else data.fitting
    judged = _judged_rows(data, len(patients.labels))
    targets = least_squares_targets(data, patients)
    values = patients.values.astype(np.float64)
    clinical = values[:, features.unshrunk]
    most_freedom = _MOST_FREEDOM * len(values) if data.task.rests_on_few else np.inf

    def penalty_alone(layer: str) -> float:
        layer_spectrum = Spectrum.of(values[:, features.columns[layer]], clinical)
        return layer_spectrum.best_penalty(targets, judged, most_freedom)

    relative_penalties = np.ones(len(features.omics_layers))
    if len(features.omics_layers) > 1:
        # Each gets the weight that it would earn alone, so that noise drowns no other layer.
        relative_penalties = np.array([penalty_alone(layer) for layer in features.omics_layers])

    scales = _scales(features, relative_penalties)
    spectrum = Spectrum.of(values[:, : features.omics] * scales, clinical)
    penalty = spectrum.best_penalty(targets, judged, most_freedom)
    layer_penalties = relative_penalties * penalty
    if patients is not data.fitting:
        return _with_penalties(data, layer_penalties)
    rescaled = replace(
        spectrum,
        adjusted_genes=spectrum.adjusted_genes / np.sqrt(penalty),
        eigenvalues=spectrum.eigenvalues / penalty,
    )
    return Tuning(layer_penalties, rescaled)


def _with_penalties(data: TrainingData, layer_penalties: np.ndarray) -> Tuning:
    values = data.fitting.values
    features = data.features
    genes = values[:, : features.omics] * _scales(features, layer_penalties)
    return Tuning(layer_penalties, Spectrum.of(genes, values[:, features.unshrunk]))


def _with_intercept(clinical: np.ndarray) -> np.ndarray:
    return np.c_[np.ones(len(clinical)), clinical]


def _scales(features: Features, layer_penalties: np.ndarray) -> np.ndarray:
    """Of the genes, so that one penalty of 1 on them is each layer's own."""
    sizes = [features.layers.count(layer) for layer in features.omics_layers]
    return np.repeat(layer_penalties**-0.5, sizes)


def least_squares_targets(data: TrainingData, patients: Labelled) -> np.ndarray:
    """The working residuals of the clinical model."""
    likelihood = data.task.likelihood(patients.labels)
    clinical = patients.values[:, data.features.omics :]
    clinical_scores = linear_scores(fit_clinical(data, patients), clinical)
    targets, _ = likelihood.newton_step(clinical_scores)
    return targets


def _judged_rows(data: TrainingData, patients: int) -> list[np.ndarray]:
    """The groups of each size, as [groups, members]. Labels that chose the genes judge nothing."""
    only_validation_judges = data.labels_chose_genes and data.validation is not None
    first_row = len(data.training.labels) if only_validation_judges else 0
    return rows_by_group(np.arange(first_row, patients), data.groups)
