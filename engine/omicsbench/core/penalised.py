"""Fits a linear model under any likelihood, with a ridge penalty for each feature."""

import numpy as np

from omicsbench.core.likelihoods import Likelihood, State

# L-BFGS stops once the gradient, or the relative gain of a step, is this small.
_GRADIENT_TOLERANCE = 1e-6
_LOSS_TOLERANCE = 1e-13


def fit_penalised(likelihood: Likelihood, values: np.ndarray, penalties: np.ndarray) -> State:
    """Minimises the loss plus half of each feature's penalty times its squared coefficients."""
    from scipy.optimize import minimize  # slow to load, and reading results does without it

    design = np.c_[np.ones(len(values)), values]
    penalties = np.r_[0, penalties][:, None]
    _, curvature = likelihood.newton_step(likelihood.zeros())
    # In these units the loss is about equally steep each way, so few steps are needed.
    units = (curvature * (design**2).sum(axis=0)[:, None] + penalties) ** -0.5

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, likelihood.width) * units
        loss, residual, _ = likelihood.at(design @ weights)
        gradient = (penalties * weights - design.T @ residual) * units
        return loss + (penalties * weights**2).sum() / 2, gradient.ravel()

    start = np.zeros(len(units) * likelihood.width)
    options = {"gtol": _GRADIENT_TOLERANCE, "ftol": _LOSS_TOLERANCE}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    weights = found.x.reshape(-1, likelihood.width) * units
    return {"coef_": weights[1:].T, "intercept_": weights[0]}
