"""Arms from made-up predictions, for tests of the statistics."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from omicsbench.core.arms import Variant
from omicsbench.core.tasks import Classification
from omicsbench.results.tables import BATCHES
from omicsbench.stats.arms import collect_arms
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from omicsbench.steps.selection import GeneSelection
from omicsbench.study.questions import QUESTIONS, PlannedArm

TASK = Classification(("case", "control"))


def probabilities(logits):
    return np.c_[expit(-logits), expit(logits)]


def plates(levels):
    samples = [f"s{row}" for row in range(len(levels))]
    return BATCHES.frame({"column": "plate", "sample": samples, "level": levels, "kind": "batch"})


def declared(question, arms, variants=None):
    """The contrasts that a built-in question declares among these arms."""
    planned = []
    for key in arms.by_key:
        family = "graph" if key.graph != "none" else "classical"
        variant = (variants or {}).get(key.model, Variant(key.model))
        planned.append(PlannedArm(key, variant, "clinical" if key.model == "clinical" else family))
    return list(QUESTIONS[question].contrasts(planned))


def single_split(labels, groups=None, metric=TASK.metric):
    part = HeldOutPart(labels, np.arange(len(labels)) if groups is None else groups)
    return Design(metric, HeldOut({0: part}, {}), [0])


def several_splits(labels, tests, metric, **options):
    parts = {split: HeldOutPart(labels[rows], rows) for split, rows in enumerate(tests)}
    return Design(metric, HeldOut(parts, {}), [*parts], **options)


def by_the_docs(placements, inflation):
    """The t distribution of an AUROC, from placements by label, sample and split in equal folds."""
    placements = placements.astype(float)
    by_class = [own for _, own in placements.groupby("label")]
    patients = [own.groupby("sample").mean() for own in by_class]
    explained = sum(own.var(ddof=0) / len(own) for own in by_class)
    splits = by_class[0].groupby("split").mean()
    variances = [inflation * stats.sem(own) ** 2 for own in patients]
    variances = np.array([*variances, max(stats.sem(splits) ** 2 - explained, 0)])
    df = variances.sum() ** 2 / (variances**2 / [len(one) - 1 for one in (*patients, splits)]).sum()
    return stats.t(df, splits.mean(), np.sqrt(variances.sum()))


class MadeUp:
    """A cross-validation. `labels` must have each class at least once in every fold."""

    def __init__(self, patients=200, *, labels=None, folds=5, repeats=3, seed=0):
        self.labels = np.arange(patients) % 2 if labels is None else labels
        self.rng, self.rows, self.predictions = np.random.default_rng(seed), [], {}
        self.shared = self.noise()
        orders = [np.lexsort([self.noise(), self.labels]) for _ in range(repeats)]
        self.tests = [order[fold::folds] for order in orders for fold in range(folds)]

    def noise(self):
        return self.rng.normal(size=len(self.labels))

    def logits(self, separation, own=0.0):
        """Classes so many SDs apart, in noise that all arms share, and `own` noise beside it."""
        return separation * (self.labels - 0.5) + self.shared + own * self.noise()

    def add(self, logits, model="gcn", graph="ppi", control="real", *, unsteady=0.0, **columns):
        """A column is one value, or a list of one for each split."""
        ids = [f"t{len(self.predictions) + split}" for split in range(len(self.tests))]
        for trial, test in zip(ids, self.tests, strict=True):
            self.predictions[trial] = probabilities((logits + unsteady * self.noise())[test])
        usual = {"nodes": "", "settings": "", "seed": 0, "status": "ok", "stored_as": "g"}
        usual |= {"selection": GeneSelection("anova", 300)}
        usual |= {"validation_auroc": 0.5, "validation_log_loss": 0.5}
        key = {"trial_id": ids, "model": model, "graph": graph, "control": control}
        usual |= {"flags": [()] * len(ids), "blocks": [()] * len(ids)}
        self.rows.append(pd.DataFrame({"split": range(len(ids)), **key, **usual, **columns}))
        return self

    def arms(self, task=TASK, **options):
        parts = {
            split: HeldOutPart(self.labels[test], test, [f"s{row}" for row in test])
            for split, test in enumerate(self.tests)
        }
        design = Design(task.metric, HeldOut(parts, self.predictions), sorted(parts), **options)
        return collect_arms(pd.concat(self.rows, ignore_index=True), design, task)
