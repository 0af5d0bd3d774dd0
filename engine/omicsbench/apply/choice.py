"""Which of a finished study's models to use, and its inputs as they were."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from omicsbench.cohorts.spec import Rules
from omicsbench.models.kind import ModelKind
from omicsbench.results.results import Results
from omicsbench.results.vocabulary import CONFIGURATION, NO_GRAPH, REAL
from omicsbench.stats.arms import rank_configurations
from omicsbench.study.inputs import CohortInputs, cohort_inputs
from omicsbench.study.load import StudySource, load_study, reload_study
from omicsbench.study.nodes import Nodes
from omicsbench.study.schema import Study
from omicsbench.trials import streams
from omicsbench.trials.fitting import Fitting
from omicsbench.trials.graphs import unstored_graph
from omicsbench.trials.selection import PreparedSplit, Selection
from omicsgraph.errors import InputError, require_known, some
from omicsgraph.graph import Graph
from omicsgraph.kinds.base import FromMatrix


@dataclass(frozen=True, eq=False)
class Choice:
    cohort: str
    model: str
    graph: str
    ranked: pd.DataFrame  # its finished trials, as `rank_configurations` gives them

    def best_trials(self) -> pd.DataFrame:
        """Those of the configuration with the best validation score over all splits and seeds."""
        return _best(self.ranked, CONFIGURATION)


def choose_model(
    results: Results, cohort: str | None, model: str | None, graph: str | None
) -> Choice:
    """By default the recommended one. A named model's graph is chosen by validation scores."""
    cohorts = list(results.manifest["cohorts"])
    if cohort is None and len(cohorts) > 1:
        raise InputError(f"the study has the cohorts {some(cohorts, 15)}; name one with --cohort")
    cohort = require_known(cohort or cohorts[0], cohorts, "cohort")
    plan = results.plan[(results.plan["cohort"] == cohort) & (results.plan["control"] == REAL)]
    if model is None:
        (advice,) = results.recommendations.query("cohort == @cohort").to_dict("records")
        if pd.isna(advice["model"]):
            raise InputError(f"no model is recommended: {advice['reason']}; name one with --model")
        model, graph = advice["model"], graph or advice["graph"]
    plan = plan[plan["model"] == require_known(model, plan["model"].unique(), "model")]
    if graph is not None:
        plan = plan[
            plan["graph"] == require_known(graph, plan["graph"].unique(), f"graph of {model}")
        ]
    outcomes = results.trials.drop(columns=plan.columns.drop("trial_id"))
    ranked = rank_configurations(plan.merge(outcomes, "left", "trial_id"))
    whole = ranked.groupby(["graph", *CONFIGURATION])["split"].transform("nunique")
    if (ranked := ranked[whole == plan["split"].nunique()]).empty:
        raise InputError(f"no configuration of {model} has finished on every split of {cohort}")
    graph = _best(ranked, ["graph", *CONFIGURATION])["graph"].iloc[0]
    return Choice(cohort, model, graph, ranked[ranked["graph"] == graph])


def _best(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    means = trials.groupby(keys)[["validation_f1_macro", "validation_log_loss"]].mean().round(9)
    first = means.sort_values([*means.columns], ascending=[False, True])[:1]
    return trials.merge(first.reset_index()[keys], on=keys)


@dataclass(frozen=True, eq=False)
class Refitter:
    """What it takes to fit a choice again."""

    inputs: CohortInputs
    kind: ModelKind
    graph: str
    coding: str
    split_seed: int
    training_seed: int

    @classmethod
    def of(cls, results: Results, choice: Choice, source: StudySource | None) -> "Refitter":
        stored = results.manifest["study"]
        study = _study(results, source)
        specs = {spec.name: spec for spec in study.cohorts}
        spec = specs[require_known(choice.cohort, specs, "cohort")]
        model = study.models[require_known(choice.model, study.models, "model")]
        (then,) = (one for one in stored["cohorts"] if one["name"] == choice.cohort)
        graphs = [recipe for recipe in spec.graphs or [] if recipe.name == choice.graph]
        rules = {key: then[key] for key in Rules.model_fields if key in then}
        spec = spec.model_copy(update=rules | {"graphs": graphs})
        try:
            inputs = cohort_inputs(spec, study.model_copy(update={"gene_sets": []}))
        except InputError as error:
            raise InputError(f"refitting needs the study's own files: {error}") from None

        facts, recipes = (
            results.manifest["cohorts"][choice.cohort],
            {g["name"]: g for g in then["graphs"]},
        )
        tested = results.splits.query("cohort == @choice.cohort and part == 'test'")["sample"]
        same = {
            "data": inputs.cohort.content_hash() == facts["input_hash"],
            "splits": tested.tolist()
            == [inputs.cohort.samples[r] for s in inputs.splits for r in s.test],
            "model": model.describe() == stored["models"][choice.model],
            "graph": (choice.graph == NO_GRAPH) != bool(graphs)
            and all(
                g.content_hash == facts["network_hashes"].get(n) for n, g in inputs.networks.items()
            )
            and all(g.model_dump() == recipes[g.name] for g in graphs if isinstance(g, FromMatrix)),
        }
        if changed := [what for what, is_same in same.items() if not is_same]:
            raise InputError(
                f"the {changed[0]} of {choice.cohort} changed after the study ran; run it again"
            )
        coding = (model.nodes or inputs.nodes).class_coding
        return cls(
            inputs, model.kind, choice.graph, coding, stored["splits"]["seed"], stored["seeds"][0]
        )

    def select(
        self, prepared: PreparedSplit, nodes: str, **labels: Any
    ) -> tuple[Selection, Graph | None]:
        point = Nodes.model_validate(json.loads(nodes) | {"class_coding": self.coding})
        seed = [self.split_seed, prepared.split.number, streams.SELECTION]
        (selection,) = prepared.select(point, seed=seed, **labels)
        graphs = [unstored_graph(one, self.inputs, selection.data) for one in self.inputs.graphs]
        return selection, next(iter(graphs), None)

    def fitting(self, settings: dict[str, Any], split: int) -> Fitting:
        return Fitting(
            self.kind, settings, streams.training_seed(self.training_seed, split), "float32"
        )


def _study(results: Results, source: StudySource | None) -> Study:
    if source is not None:
        return load_study(source)
    if results.manifest["source"] is None:
        raise InputError(
            f"{results.path} does not say where its inputs are; give its study with --study"
        )
    return reload_study(results.manifest["source"])
