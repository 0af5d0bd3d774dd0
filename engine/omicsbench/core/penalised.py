"""Fits a linear model under any likelihood, with a ridge penalty for each feature."""

import numpy as np
from scipy.optimize import minimize

from omicsbench.core.likelihoods import Likelihood, State


def fit_penalised(own: Likelihood, values: np.ndarray, penalties: np.ndarray) -> State:
    """Minimises the loss plus half of each feature's penalty times its squared coefficients."""
    x, penalties = np.c_[np.ones(len(values)), values], np.r_[0, penalties][:, None]
    # In these units the loss is about equally steep each way, so few steps are needed.
    units = (own.newton_step(own.zeros())[1] * (x**2).sum(axis=0)[:, None] + penalties) ** -0.5

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, own.width) * units
        loss, residual, _ = own.at(x @ weights)
        gradient = (penalties * weights - x.T @ residual) * units
        return loss + (penalties * weights**2).sum() / 2, gradient.ravel()

    start, options = np.zeros(len(units) * own.width), {"gtol": 1e-6, "ftol": 1e-13}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    weights = found.x.reshape(-1, own.width) * units
    return {"coef_": weights[1:].T, "intercept_": weights[0]}
