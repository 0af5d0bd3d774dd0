"""Fits a finished study's model again, on its inputs as they were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from omicsbase.errors import InputError, require_known
from omicsbench.apply.choice import Choice
from omicsbench.core import seeds
from omicsbench.core.arms import NO_GRAPH
from omicsbench.core.splits import PARTS, Split
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import CohortInputs, cohort_inputs
from omicsbench.io.keys import NO_GROUP
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Settings
from omicsbench.models.model import Model
from omicsbench.results.data_files import outdated_trials
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import CohortFacts, StoredCohortKeys
from omicsbench.results.results import StoredResults
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.load import StudySource, load_study, reload_study
from omicsbench.study.models import ModelSpec
from omicsbench.study.schema import Study
from omicsgraph.kinds.base import FromMatrix

_STORED_RULES = ("max_missing", "impute", "unseen_batch", "clip")
_LAYER_RULES = (*_STORED_RULES, "select", "count")
_CODE = ("kind", "class", "source_hash")  # what says which model an entry is


@dataclass(frozen=True, eq=False)
class Refitter:
    fitter: Fitter  # whose inputs have only the chosen graph
    model: Model
    graph: str
    class_coding: str
    training_seed: int  # the study's first
    gene_sets: Sequence[Path]  # the study's files

    @classmethod
    def of(cls, results: StoredResults, choice: Choice, source: StudySource | None) -> "Refitter":
        stored = results.typed_manifest.study
        facts = results.typed_manifest.cohorts[choice.cohort]
        study = _study(results, source)
        specs = {spec.name: spec for spec in study.cohorts}
        spec = specs[require_known(choice.cohort, specs, "cohort")]
        entry = _entry(study, facts.variant(choice.model).model)
        # What the run decided stands: its rules and metric here, its groups and splits below.
        spec = _as_decided(spec, stored.cohort(choice.cohort), facts, choice.graph)
        as_scored = study.model_copy(update={"gene_sets": [], "metric": facts.metric})
        try:
            inputs = cohort_inputs(spec, as_scored)
        except InputError as error:
            raise InputError(f"refitting needs the study's own files: {error}") from None
        if changed := _what_changed(results, choice, inputs, entry):
            raise InputError(
                f"the {changed} of {choice.cohort} changed after the study ran; run it again"
            )
        inputs = _as_split(inputs, results.splits[results.splits["cohort"] == choice.cohort])
        return cls(
            fitter=Fitter(inputs, stored.splits.seed, SELECTORS),
            model=entry.model,
            graph=choice.graph,
            class_coding=(entry.nodes or inputs.nodes).class_coding,
            training_seed=stored.seeds[0],
            gene_sets=study.gene_sets,
        )

    @property
    def inputs(self) -> CohortInputs:
        return self.fitter.inputs

    def spec(self, split: Split, selection: GeneSelection, settings: Settings) -> FitSpec:
        return FitSpec(
            split,
            # The first folders do not store the coding with a selection.
            replace(selection, class_coding=self.class_coding),
            settings,
            graph=self.graph,
            seed=seeds.training_seed(self.training_seed, split.number),
            trains_on_validation=not self.model.needs_validation,  # its choices are made
        )


def _entry(study: Study, name: str) -> ModelSpec:
    if name in MODELS and "models" not in study.model_fields_set:  # the defaults of its day
        study.models.setdefault(name, ModelSpec.built_in(name))
    return study.models[require_known(name, study.models, "model")]


def _as_decided(
    spec: CohortSpec, stored: StoredCohortKeys, facts: CohortFacts, graph: str
) -> CohortSpec:
    keys = stored.model_dump()
    decided = {rule: keys.get(rule) for rule in _STORED_RULES}
    decided["task"] = facts.task.name
    decided["group"] = spec.group or NO_GROUP
    decided["allow_clinical"] = spec.clinical
    decided["graphs"] = [recipe for recipe in spec.graphs or [] if recipe.name == graph]
    decided["as_published"] = facts.leak is not None
    if not spec.layers:
        decided["transform"] = facts.transform
    layers = dict(spec.layers)
    for name in layers.keys() & facts.layers:
        layers[name] = layers[name].model_copy(update={"transform": facts.layers[name].transform})
    return spec.model_copy(update=decided | {"layers": layers})


def _as_split(inputs: CohortInputs, stored: pd.DataFrame) -> CohortInputs:
    """With the splits and groups of a result folder's table `splits`."""
    samples = pd.Index(inputs.cohort.samples)
    splits = []
    for number, rows in stored.groupby("split"):
        parts = {part: samples.get_indexer(rows["sample"][rows["part"] == part]) for part in PARTS}
        splits.append(Split(number, **parts))
    group_of = dict(zip(stored["sample"], stored["group"], strict=True))
    # A sample that the one split left out has no group there.
    groups = tuple(repr(group_of.get(sample, sample)) for sample in samples)
    return replace(inputs, cohort=replace(inputs.cohort, groups=groups), splits=splits)


def _what_changed(
    results: StoredResults, choice: Choice, inputs: CohortInputs, entry: ModelSpec
) -> str | None:
    stored = results.typed_manifest.study
    facts = results.typed_manifest.cohorts[choice.cohort]
    keys = stored.cohort(choice.cohort)
    axes = stored.models[facts.variant(choice.model).model]
    outdated = outdated_trials(ResultFolder(results.path).records)
    is_same = {
        "data": inputs.cohort.content_hash() == facts.input_hash,
        "preparation of a layer": all(
            getattr(inputs.spec.of_layer(name), key) == keys.of_layer(name)[key]
            for name in inputs.spec.layers
            for key in _LAYER_RULES
        ),
        # Its settings are those of the stored trials, whatever the entry says now.
        "model": all(entry.describe().get(key) == axes[key] for key in _CODE if key in axes),
        "model's own data": not choice.best_trials()["trial_id"].isin(outdated).any(),
        "graph": choice.graph == NO_GRAPH or _has_the_same_graph(inputs, keys, facts),
    }
    return next((what for what in is_same if not is_same[what]), None)


def _has_the_same_graph(inputs: CohortInputs, keys: StoredCohortKeys, facts: CohortFacts) -> bool:
    if not inputs.graphs:
        return False
    (recipe,) = inputs.graphs
    if isinstance(recipe, FromMatrix):
        return recipe.model_dump() in keys.graphs
    return inputs.networks[recipe.name].content_hash == facts.network_hashes.get(recipe.name)


def _study(results: StoredResults, source: StudySource | None) -> Study:
    if source is not None:
        return load_study(source)
    if results.typed_manifest.source is None:
        raise InputError(
            f"{results.path} does not say where its inputs are; give its study with --study"
        )
    return reload_study(results.typed_manifest.source)
