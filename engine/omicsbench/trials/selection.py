"""Prepares a split and selects its genes, from training rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsbench.cohorts.cohort import Cohort
from omicsbench.cohorts.spec import Rules
from omicsbench.models.fitted import Labelled
from omicsbench.prepare.preparation import Preparation
from omicsbench.selectors import SELECTORS
from omicsbench.selectors.view import TrainingView
from omicsbench.splits import PARTS, Split
from omicsbench.study.nodes import Nodes
from omicsbench.trials.data import TrialData


@dataclass(frozen=True, eq=False)
class Selection:
    settings: dict[str, Any]  # one point of the study's `nodes` grid
    data: TrialData
    scores: np.ndarray  # of `data.genes`
    preparation: Preparation  # likewise


class PreparedSplit:
    def __init__(self, cohort: Cohort, split: Split, rules: Rules) -> None:
        self.cohort, self.split = cohort, split
        training, traits = cohort.values[split.train], cohort.traits[split.train]
        self._preparation = Preparation.fit(training, traits, rules)
        self._z = self._preparation.z_scores(training, traits)

    def select(
        self, nodes: Nodes, *, seed: list[int], labels: np.ndarray | None = None
    ) -> Iterator[Selection]:
        """`labels` replace the cohort's, for a null."""
        labels = self.cohort.labels if labels is None else labels
        sd, training = self._preparation.sd, labels[self.split.train]
        view = TrainingView(self._z, sd, training, nodes.class_coding, seed)
        for selector in nodes.select:
            scores = SELECTORS[selector](view)
            ranking = np.argsort(-scores, kind="stable")
            for size in nodes.sizes():
                # In name order, so that selectors that pick the same genes share their trials.
                positions = np.sort(ranking[: gene_count(size, *self._z.shape)])
                chosen = self._preparation.keep(positions)
                coding = {"class_coding": "code"} if nodes.class_coding == "code" else {}
                settings = {"select": selector, **size, **coding}
                yield Selection(settings, self._data(chosen, labels), scores[positions], chosen)

    def _data(self, chosen: Preparation, labels: np.ndarray) -> TrialData:
        cohort, parts, samples = self.cohort, {}, {}
        for part in PARTS:
            rows = getattr(self.split, part)
            z = chosen.z_scores(cohort.values[rows], cohort.traits[rows])
            parts[part] = Labelled(z.astype(np.float32, order="C"), labels[rows])
            samples[part] = [cohort.samples[row] for row in rows]
        return TrialData(tuple(cohort.genes[column] for column in chosen.columns), parts, samples)


def gene_count(size: dict[str, Any], patients: int, genes: int) -> int:
    if "samples_per_node" in size:
        return max(int(min(patients / size["samples_per_node"], genes)), 2)
    return genes if size["count"] == "all" else size["count"]
