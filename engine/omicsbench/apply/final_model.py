"""A model fitted on a whole cohort, with all that new patients go through."""

import json
import pkgutil
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from omicsbench.apply.choice import Choice, Refitter
from omicsbench.apply.scale import Usual, sample_signs
from omicsbench.cohorts.cohort import Scaling
from omicsbench.models.catalog import MODELS, Schedule
from omicsbench.models.fitted import Predictor, Weights
from omicsbench.models.graphlinear import FLAG
from omicsbench.models.kind import ModelKind
from omicsbench.prepare.preparation import Preparation
from omicsbench.splits import Split
from omicsbench.trials.fitting import fit, ready_to_fit, shared_graph
from omicsbench.trials.selection import PreparedSplit
from omicsgraph.graph import Graph

_READING = {"label", "classes", "batch", "unseen_batch", "group", "group_pattern"}


@dataclass(frozen=True, eq=False)
class FinalModel:
    kind: str | None  # its name among the built-in models; None for a user's
    settings: dict[str, Any]
    genes: list[str]
    classes: list[str]
    reading: dict[str, Any]  # the cohort's keys that apply to new patients too
    scaling: Scaling
    preparation: Preparation  # of `genes` alone
    usual: Usual
    graph: Graph | None
    weights: Weights

    def predictor(self) -> Predictor:
        assert self.kind is not None
        kind = MODELS[self.kind].kind
        if not kind.neural:
            restore = import_module(kind.entry.partition(":")[0]).restore
            return restore(self.weights, *([self.graph.to_scipy()] if self.graph else []))
        from omicsbench.models.training import restore as restore_network

        own = {key: one for key, one in self.settings.items() if key not in Schedule.model_fields}
        network = pkgutil.resolve_name(kind.entry)(len(self.genes), len(self.classes), **own)
        return restore_network(
            network, self.weights, shared_graph(self.graph, "cpu") if self.graph else None
        )


def final_settings(choice: Choice) -> tuple[str, dict[str, Any]]:
    """The validation-best configuration, with what its trials chose on validation patients."""
    trials = choice.best_trials()
    settings = json.loads(trials["settings"].iloc[0])
    if trials["best_epoch"].notna().all():
        settings["max_epochs"] = round(trials["best_epoch"].median())
    return trials["nodes"].iloc[0], settings


def refit(choice: Choice, refitter: Refitter) -> tuple[FinalModel, Predictor]:
    cohort, spec, kind = refitter.inputs.cohort, refitter.inputs.spec, refitter.kind
    nodes, settings = final_settings(choice)
    everyone, nobody = np.arange(len(cohort.samples)), np.arange(0)
    prepared = PreparedSplit(cohort, Split(0, everyone, nobody, nobody), spec)
    selection, graph = refitter.select(prepared, nodes)
    training, preparation = selection.data.parts["train"], selection.preparation
    blocks = {"blocks": usual_blocks(choice)} if kind.linear else {}
    with ready_to_fit(kind):
        fitted = fit(refitter.fitting(settings | blocks, 0), training, None, graph)

    signs = sample_signs(cohort.values[:, preparation.columns], training.values)
    model = FinalModel(
        kind=_built_in_name(kind),
        settings=settings,
        genes=list(selection.data.genes),
        classes=list(cohort.classes),
        reading=spec.model_dump(include=_READING),
        scaling=cohort.scaling,
        preparation=preparation.alone(),
        usual=Usual.of(signs, cohort.labels),
        graph=graph,
        weights=fitted.weights,
    )
    return model, model.predictor() if model.kind else fitted.predict


def usual_blocks(choice: Choice) -> list[str]:
    """If half the trials used the graph, every block that one of them took.

    Blocks stand in for each other, so a vote on each could leave none.
    """
    used = [
        {flag.removeprefix(FLAG) for flag in flags.split() if flag.startswith(FLAG)}
        for flags in choice.best_trials()["flags"]
    ]
    return sorted(set().union(*used)) if 2 * sum(map(bool, used)) >= len(used) else []


def _built_in_name(kind: ModelKind) -> str | None:
    return next((name for name, model in MODELS.items() if model.kind == kind), None)
