"""Removes the linear effect of covariates from each gene."""

from dataclasses import dataclass, replace

import numpy as np

from omicsbench.cohorts.traits import Traits
from omicsgraph.errors import InputError


@dataclass(frozen=True, eq=False)
class Regression:
    covariates: np.ndarray  # text [terms]
    levels: np.ndarray  # text [terms]: the category of an indicator, or "" for a number
    centres: np.ndarray  # [terms], the training means
    slopes: np.ndarray  # [terms, genes]

    @classmethod
    def fit(cls, values: np.ndarray, traits: Traits) -> "Regression":
        """Least squares on each gene's observed values and, if there are batches, within those."""
        terms = [
            (name, level)
            for name, cells in traits.covariates.items()
            for level in ([""] if cells.dtype.kind == "f" else sorted(set(cells.tolist()) - {""}))
        ]
        if len(terms) > len(values) / 2:
            raise InputError(
                f"the covariates make {len(terms):,} terms for {len(values):,} training patients; "
                "is one of them an id?"
            )
        covariates, levels = np.array(terms, dtype=str).reshape(-1, 2).T
        raw = _terms(covariates, levels, traits, len(values))
        known = np.maximum((~np.isnan(raw)).sum(axis=0), 1)
        centres = np.nansum(raw, axis=0) / known
        design = np.nan_to_num(raw - centres)
        scale = np.where(design.any(axis=0), design.std(axis=0), 1)

        batches = np.zeros(len(values)) if traits.batches is None else traits.batches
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

    def keep(self, positions: np.ndarray) -> "Regression":
        return replace(self, slopes=self.slopes[:, positions])

    def apply(self, values: np.ndarray, traits: Traits) -> np.ndarray:
        """A missing value, or a category unseen in training, counts as the training average."""
        terms = _terms(self.covariates, self.levels, traits, len(values))
        return values - np.nan_to_num(terms - self.centres) @ self.slopes


def _terms(covariates: np.ndarray, levels: np.ndarray, traits: Traits, rows: int) -> np.ndarray:
    terms = np.empty((rows, len(levels)))
    for term, (name, level) in enumerate(zip(covariates.tolist(), levels.tolist(), strict=True)):
        cells = traits.covariates[name]
        if level:
            known = np.isin(cells, levels[covariates == name])
            cells = np.where(known, cells == level, np.nan)
        terms[:, term] = cells
    return terms
