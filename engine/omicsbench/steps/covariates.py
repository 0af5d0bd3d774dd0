"""Removes the linear effect of covariates from each gene."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbase.errors import InputError
from omicsbench.core.layer import Layer
from omicsbench.steps.step import PreparationRules, Step


@dataclass(frozen=True, eq=False)
class CovariateRegression(Step):
    covariates: np.ndarray  # text [terms]
    levels: np.ndarray  # text [terms]: the category of an indicator, or "" for a number
    centres: np.ndarray  # [terms], the training means
    slopes: np.ndarray  # [terms, genes]

    stored_as, stored_keys = "regression", ("covariates", "levels", "centres", "slopes")

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self | None:
        """Least squares on each gene's observed values and, if there are batches, within those."""
        values, batches = training.values, training.covariates.batches
        if not training.covariates.columns:
            return None
        terms = [
            (name, level)
            for name, cells in training.covariates.columns.items()
            for level in ([""] if cells.dtype.kind == "f" else sorted(set(cells.tolist()) - {""}))
        ]
        if len(terms) > len(values) / 2:
            raise InputError(
                f"the covariates make {len(terms):,} terms for {len(values):,} training patients; "
                "is one of them an id?"
            )
        covariates, levels = np.array(terms, dtype=str).reshape(-1, 2).T
        raw = term_values(covariates, levels, training)
        known = np.maximum((~np.isnan(raw)).sum(axis=0), 1)
        centres = np.nansum(raw, axis=0) / known
        design = np.nan_to_num(raw - centres)
        scale = np.where(design.any(axis=0), design.std(axis=0), 1)

        batches = np.zeros(len(values)) if batches is None else batches
        member = (batches[:, None] == np.unique(batches)).astype(float)
        seen, y, x = (~np.isnan(values)).astype(float), np.nan_to_num(values), design / scale
        # The normal equations of all genes at once, with the batch means projected out.
        count = np.maximum(seen.T @ member, 1)
        x_sums = np.einsum("pg,pb,pt->gbt", seen, member, x, optimize=True)
        xx = np.einsum("pg,ps,pt->gst", seen, x, x, optimize=True)
        xx -= np.einsum("gbs,gbt->gst", x_sums / count[..., None], x_sums)
        xy = y.T @ x - np.einsum("gbt,gb->gt", x_sums, y.T @ member / count)
        # A little ridge leaves at zero what the rows cannot tell, such as a term of one batch.
        xx += 1e-9 * len(values) * np.eye(len(terms))
        slopes = np.linalg.solve(xx, xy[..., None])[..., 0]
        return cls(covariates, levels, centres, slopes.T / scale[:, None])

    def for_genes(self, positions: np.ndarray) -> Self:
        return replace(self, slopes=self.slopes[:, positions])

    def transform(self, layer: Layer) -> Layer:
        """A missing value, or a category unseen in training, counts as the training average."""
        terms = term_values(self.covariates, self.levels, layer)
        effects = np.nan_to_num(terms - self.centres) @ self.slopes
        return replace(layer, values=layer.values - effects)


def term_values(covariates: np.ndarray, levels: np.ndarray, layer: Layer) -> np.ndarray:
    terms = np.empty((len(layer.values), len(levels)))
    for term, (name, level) in enumerate(zip(covariates.tolist(), levels.tolist(), strict=True)):
        cells = layer.covariates.columns[name]
        if level:
            known = np.isin(cells, levels[covariates == name])
            cells = np.where(known, cells == level, np.nan)
        terms[:, term] = cells
    return terms
