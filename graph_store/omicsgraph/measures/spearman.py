"""Spearman correlation: Pearson's, on ranks. Ties share their mean rank."""

import numpy as np
from scipy.stats import rankdata

from omicsgraph.measures import pearson

TILE = pearson.TILE
tile = pearson.tile


def prepare(genes: np.ndarray) -> np.ndarray:
    return pearson.prepare(rankdata(genes, axis=1))
