"""Prepares a split and selects its genes, from training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from omicsbench.core import seeds
from omicsbench.core.cohort import Cohort
from omicsbench.core.features import CLINICAL, Features
from omicsbench.core.splits import PARTS, Split
from omicsbench.fitting.data import TrialData
from omicsbench.models.data import Labelled
from omicsbench.steps.preparation import Preparation
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS, Selector, TrainingView
from omicsbench.steps.step import PreparationRules


@dataclass(frozen=True, eq=False)
class SelectedGenes:
    selection: GeneSelection
    data: TrialData
    scores: np.ndarray  # the selectors', of `data.features`
    preparations: dict[str, Preparation]  # by layer, of those genes alone
    by_labels: bool  # whether the training labels had a part in it


class PreparedSplit:
    """`seed` is that of the study's splits."""

    def __init__(
        self,
        cohort: Cohort,
        split: Split,
        rules: PreparationRules,
        seed: int,
        selectors: Mapping[str, Selector] = SELECTORS,
    ) -> None:
        self.cohort, self.split, self.seed = cohort, split, seed
        self._rules, self._selectors = (
            {name: rules.of_layer(name) for name in cohort.layers},
            selectors,
        )
        self._preparations = {
            name: Preparation.fit(layer.rows(split.train), self._rules[name])
            for name, layer in cohort.layers.items()
        }
        # Of every patient. No row's z-scores depend on another row.
        self._z = {
            name: one.transform(cohort.layers[name]) for name, one in self._preparations.items()
        }
        self._scores: dict[tuple[object, ...], np.ndarray] = {}

    def select(self, selection: GeneSelection, labels: np.ndarray | None = None) -> SelectedGenes:
        """`labels` replace the cohort's, for a null."""
        labels = self.cohort.labels if labels is None else labels
        genes: list[str] = []
        layers, columns, scores, preparations, by_labels = [], [], [], {}, False
        for name in selection.layers or self.cohort.omics:
            z, own = self._z[name], self._rules[name].selecting(selection)
            positions, score = np.arange(len(z.genes)), np.full(len(z.genes), np.nan)
            if name != CLINICAL:
                score, count = (
                    self._score(name, own, labels),
                    own.gene_count(len(self.split.train), len(z.genes)),
                )
                # In name order, so that selectors that pick the same genes share their trials.
                positions = np.sort(np.argsort(-score, kind="stable")[:count])
                by_labels |= count < len(z.genes) and self._selectors[own.selector].reads_labels
            genes += [z.genes[position] for position in positions]
            layers += [name] * len(positions)
            columns.append(z.values[:, positions].astype(np.float32))
            scores.append(score[positions])
            preparations[name] = self._preparations[name].for_genes(positions)
        data = self._data(Features(tuple(genes), tuple(layers)), np.hstack(columns), labels)
        return SelectedGenes(selection, data, np.concatenate(scores), preparations, by_labels)

    def all_features(self, layers: Sequence[str] | None) -> tuple[Features, np.ndarray]:
        """Of these layers or else all omics, with the z-scores of every patient."""
        own = {name: self._z[name] for name in layers or self.cohort.omics}
        genes, names = zip(*((gene, name) for name in own for gene in own[name].genes), strict=True)
        return Features(genes, names), np.hstack([z.values for z in own.values()])

    def _score(self, layer: str, selection: GeneSelection, labels: np.ndarray) -> np.ndarray:
        rows, z, sd = self.split.train, self._z[layer], self._preparations[layer].sd
        key = layer, selection.selector, selection.class_coding, labels.tobytes()
        if key not in self._scores:
            stream, outcome = (
                [self.seed, self.split.number, seeds.SELECTION],
                (self.cohort.task, labels[rows]),
            )
            view = TrainingView(
                z.genes, z.values[rows], sd, *outcome, selection.class_coding, stream
            )
            self._scores[key] = self._selectors[selection.selector].score(view)
        return self._scores[key]

    def _data(self, features: Features, values: np.ndarray, labels: np.ndarray) -> TrialData:
        parts, samples = {}, {}
        for part in PARTS:
            rows = getattr(self.split, part)
            parts[part] = Labelled(np.ascontiguousarray(values[rows]), labels[rows])
            samples[part] = [self.cohort.samples[row] for row in rows]
        seen = np.r_[self.split.train, self.split.validation]
        groups = self.cohort.related()[seen]
        return TrialData(
            features, parts, samples, groups if len(set(groups)) < len(seen) else groups[:0]
        )
