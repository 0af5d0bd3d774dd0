"""A cohort whose modules are known."""

import numpy as np
import pandas as pd


def planted_modules(sizes=(60, 45, 30), loose=65, patients=100, seed=0):
    """The genes on a log scale, each one's module, and the factor behind each module."""
    rng = np.random.default_rng(seed)
    truth = np.r_[np.repeat(np.arange(1, len(sizes) + 1), np.array(sizes, int)), [0] * loose]
    factors = rng.normal(size=(patients, len(sizes)))
    # In every cohort, a module's first genes follow it most closely.
    weights = np.r_[*(np.linspace(2, 0.9, size) for size in sizes), np.zeros(loose)]
    shared = np.c_[np.zeros(patients), factors][:, truth] * weights
    values = np.linspace(7, 10, len(truth)) + 0.5 * (shared + rng.normal(size=shared.shape))
    ids = pd.Index([f"patient{number:03}" for number in range(patients)], name="sample")
    return pd.DataFrame(values.round(3), ids, [f"G{n}" for n in range(len(truth))]), truth, factors
