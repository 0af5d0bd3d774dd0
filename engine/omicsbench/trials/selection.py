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
from omicsbench.splits import Split
from omicsbench.study.nodes import Nodes
from omicsbench.trials.data import TrialData


@dataclass(frozen=True, eq=False)
class Selection:
    settings: dict[str, Any]  # one point of the study's `nodes` grid
    data: TrialData
    scores: np.ndarray  # of `data.genes`
    preparation: Preparation  # likewise


def select_genes(
    cohort: Cohort, split: Split, nodes: Nodes, rules: Rules, *, seed: list[int]
) -> Iterator[Selection]:
    training, traits = cohort.values[split.train], cohort.traits[split.train]
    preparation = Preparation.fit(training, traits, rules)
    z, usable = preparation.z_scores(training, traits), len(preparation.columns)
    view = TrainingView(z, preparation.sd, cohort.labels[split.train], nodes.class_coding, seed)
    rows = {"train": split.train, "validation": split.validation, "test": split.test}
    samples = {part: [cohort.samples[row] for row in rows[part]] for part in rows}
    for selector in nodes.select:
        scores = SELECTORS[selector](view)
        ranking = np.argsort(-scores, kind="stable")
        for size in nodes.sizes():
            # In name order, so that selectors that pick the same genes share their trials.
            positions = np.sort(ranking[: gene_count(size, len(training), usable)])
            chosen = preparation.keep(positions)
            parts = {
                part: Labelled(
                    chosen.z_scores(cohort.values[members], cohort.traits[members]).astype(
                        np.float32, order="C"
                    ),
                    cohort.labels[members],
                )
                for part, members in rows.items()
            }
            data = TrialData(tuple(cohort.genes[i] for i in chosen.columns), parts, samples)
            settings = {"select": selector, **size}
            yield Selection(settings, data, scores[positions], chosen)


def gene_count(size: dict[str, Any], patients: int, genes: int) -> int:
    if "samples_per_node" in size:
        return max(int(min(patients / size["samples_per_node"], genes)), 2)
    return genes if size["count"] == "all" else size["count"]
