"""Prepares a split and selects its genes, from training rows alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from omicsbench.core import seeds
from omicsbench.core.cohort import Cohort
from omicsbench.core.splits import PARTS, Split
from omicsbench.models.data import Labelled
from omicsbench.runner.data import TrialData
from omicsbench.steps.preparation import Preparation
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS, Selector, TrainingView
from omicsbench.steps.step import PreparationRules


@dataclass(frozen=True, eq=False)
class SelectedGenes:
    selection: GeneSelection
    data: TrialData
    scores: np.ndarray  # the selector's, of `data.genes`
    preparation: Preparation  # of those genes alone


class PreparedSplit:
    """`seed` is that of the study's splits."""

    def __init__(self, cohort: Cohort, split: Split, rules: PreparationRules, seed: int) -> None:
        self.cohort, self.split, self.seed = cohort, split, seed
        training = cohort.layer.rows(split.train)
        self._preparation = Preparation.fit(training, rules)
        self._training = self._preparation.transform(training)

    def select(
        self,
        selections: Sequence[GeneSelection],
        labels: np.ndarray | None = None,
        selectors: Mapping[str, Selector] = SELECTORS,
    ) -> Iterator[SelectedGenes]:
        """`labels` replace the cohort's, for a null."""
        labels = self.cohort.labels if labels is None else labels
        genes, z = self._training.genes, self._training.values
        sd, stream = self._preparation.sd, [self.seed, self.split.number, seeds.SELECTION]
        for (selector, coding), sizes in groupby(
            selections, lambda s: (s.selector, s.class_coding)
        ):
            view = TrainingView(genes, z, sd, labels[self.split.train], coding, stream)
            scores = selectors[selector].score(view)
            ranking = np.argsort(-scores, kind="stable")
            for selection in sizes:
                # In name order, so that selectors that pick the same genes share their trials.
                positions = np.sort(ranking[: selection.gene_count(*z.shape)])
                chosen = self._preparation.for_genes(positions)
                data = self._data(chosen, labels)
                yield SelectedGenes(selection, data, scores[positions], chosen)

    def _data(self, chosen: Preparation, labels: np.ndarray) -> TrialData:
        parts, samples = {}, {}
        for part in PARTS:
            rows = getattr(self.split, part)
            z = chosen.transform(self.cohort.layer.rows(rows))
            parts[part] = Labelled(z.values.astype(np.float32, order="C"), labels[rows])
            samples[part] = [self.cohort.samples[row] for row in rows]
        return TrialData(z.genes, parts, samples)
