"""Prepares a split and selects its genes, from training rows alone."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from omicsbench.core import seeds
from omicsbench.core.cohort import Cohort
from omicsbench.core.features import CLINICAL, Features
from omicsbench.core.splits import PARTS, Split, thinned
from omicsbench.fitting.data import TrialData
from omicsbench.models.data import Labelled
from omicsbench.steps.preparation import Preparation
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS, Selector, TrainingView
from omicsbench.steps.step import PreparationRules
from omicsgraph.graphs.graph import Graph


@dataclass(frozen=True, eq=False)
class SelectedGenes:
    selection: GeneSelection
    data: TrialData
    scores: np.ndarray  # the selectors', of `data.features`
    preparations: dict[str, Preparation]  # by layer, of those genes alone
    by_labels: bool  # whether the training labels had a part in it

    @cached_property
    def linked(self) -> tuple[int, ...]:
        """The positions of the nodes that a graph from the data may link: the most variable."""
        sd = self.preparations[self.data.features.layers[0]].sd
        most_variable = np.argsort(-sd, kind="stable")[: self.selection.linked_count(len(sd))]
        return tuple(np.sort(most_variable).tolist())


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
        self.cohort = cohort
        self.split = split
        self.seed = seed
        self._selectors = selectors
        self._cohort_rules = rules
        self._rules = {name: rules.of_layer(name) for name in cohort.layers}
        self._preparations = {}
        self._z = {}  # of every patient; no row's z-scores depend on another row
        for name, layer in cohort.layers.items():
            preparation = Preparation.fit(layer.rows(split.train), self._rules[name])
            self._preparations[name] = preparation
            self._z[name] = preparation.transform(layer)
        self._scores: dict[tuple[object, ...], np.ndarray] = {}
        self._with_fewer: dict[float, PreparedSplit] = {}  # by the share of the patients
        # The graph last built from it, by what it was built from. Refits often need it again.
        self.last_graph: dict[tuple[str, str], Graph] = {}

    @property
    def first_layer(self) -> np.ndarray:
        """The z-scores of every patient."""
        return self._z[self._first_name].values

    @property
    def _first_name(self) -> str:
        return next(iter(self._z))

    def altered(self, first_layer: np.ndarray, labels: np.ndarray) -> "PreparedSplit":
        """A copy with other z-scores and labels."""
        name = self._first_name
        altered = copy(self)
        altered.cohort = replace(self.cohort, labels=labels)
        altered._z = self._z | {name: replace(self._z[name], values=first_layer)}
        altered._scores = {}
        return altered

    def select(
        self, selection: GeneSelection, labels: np.ndarray | None = None, graph: Graph | None = None
    ) -> SelectedGenes:
        """`labels` replace the cohort's, for a null. `graph` is the one that a selector follows."""
        if selection.patient_share < 1:
            of_everyone = replace(selection, patient_share=1)
            selected = self._thinned(selection.patient_share).select(of_everyone, labels, graph)
            return replace(selected, selection=selection)
        labels = self.cohort.labels if labels is None else labels
        genes: list[str] = []
        layers = []
        columns = []
        scores = []
        preparations = {}
        by_labels = False
        for name in selection.layers or self.cohort.omics:
            z = self._z[name]
            positions = np.arange(len(z.genes))
            score = np.full(len(z.genes), np.nan)
            if name != CLINICAL:
                of_layer = self._rules[name].selecting(selection)
                if selection.among:
                    listed = self.cohort.layers[name].listed(selection.among)
                    positions = np.flatnonzero([gene in listed for gene in z.genes])
                candidates = len(positions)
                count = of_layer.gene_count(len(self.split.train), candidates)
                if graph and name == self._first_name:
                    view = replace(self._view(name, of_layer, labels), graph=graph, count=count)
                    score = self._selectors[of_layer.selector].score(view)
                else:
                    score = self._score(name, of_layer, labels)
                # In name order, so that selectors that pick the same genes share their trials.
                positions = np.sort(positions[np.argsort(-score[positions], kind="stable")[:count]])
                reads_labels = self._selectors[of_layer.selector].reads_labels
                by_labels |= reads_labels and count < candidates
            genes += [z.genes[position] for position in positions]
            layers += [name] * len(positions)
            columns.append(z.values[:, positions].astype(np.float32))
            scores.append(score[positions])
            preparations[name] = self._preparations[name].for_genes(positions)
        blocks = preparations[CLINICAL].encoding.blocks if CLINICAL in preparations else ()
        data = self._data(Features(tuple(genes), tuple(layers), blocks), np.hstack(columns), labels)
        return SelectedGenes(selection, data, np.concatenate(scores), preparations, by_labels)

    def all_features(self, layers: Sequence[str] | None) -> tuple[Features, np.ndarray]:
        """Of these layers or else all omics, with the z-scores of every patient."""
        by_layer = {name: self._z[name] for name in layers or self.cohort.omics}
        genes = tuple(gene for z in by_layer.values() for gene in z.genes)
        names = tuple(name for name, z in by_layer.items() for _ in z.genes)
        return Features(genes, names), np.hstack([z.values for z in by_layer.values()])

    def _thinned(self, share: float) -> "PreparedSplit":
        """Prepared anew, since the patients who are left out must teach it nothing."""
        if share not in self._with_fewer:
            seed = [self.seed, self.split.number, seeds.SUBSET]
            split = thinned(self.cohort, self.split, share, seed)
            cohort = replace(self.cohort, layers=self.cohort.omics)
            self._with_fewer[share] = PreparedSplit(
                cohort, split, self._cohort_rules, self.seed, self._selectors
            )
        return self._with_fewer[share]

    def _score(self, layer: str, selection: GeneSelection, labels: np.ndarray) -> np.ndarray:
        key = (layer, selection.selector, selection.class_coding, labels.tobytes())
        if key not in self._scores:
            view = self._view(layer, selection, labels)
            self._scores[key] = self._selectors[selection.selector].score(view)
        return self._scores[key]

    def _view(self, layer: str, selection: GeneSelection, labels: np.ndarray) -> TrainingView:
        return TrainingView(
            genes=self._z[layer].genes,
            z=self._z[layer].values[self.split.train],
            sd=self._preparations[layer].sd,
            task=self.cohort.task,
            labels=labels[self.split.train],
            class_coding=selection.class_coding,
            seed=[self.seed, self.split.number, seeds.SELECTION],
        )

    def _data(self, features: Features, values: np.ndarray, labels: np.ndarray) -> TrialData:
        parts = {}
        samples = {}
        for part in PARTS:
            rows = getattr(self.split, part)
            parts[part] = Labelled(np.ascontiguousarray(values[rows]), labels[rows])
            samples[part] = [self.cohort.samples[row] for row in rows]
        groups = self.cohort.related()[np.r_[self.split.train, self.split.validation]]
        are_single = len(set(groups)) == len(groups)
        return TrialData(features, parts, samples, groups[:0] if are_single else groups)
