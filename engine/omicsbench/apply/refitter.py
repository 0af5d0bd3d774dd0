"""Fits a finished study's model again, on its inputs as they were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, require_known
from omicsbench.apply.choice import Choice
from omicsbench.core import seeds
from omicsbench.core.arms import NO_GRAPH
from omicsbench.core.splits import PARTS, Split
from omicsbench.fitting.prepared import PreparedSplit, SelectedGenes
from omicsbench.inputs.study_inputs import CohortInputs, cohort_inputs
from omicsbench.io.keys import NO_GROUP
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import TrainingData
from omicsbench.models.model import Model
from omicsbench.results.data_files import outdated_trials
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import Results
from omicsbench.runner.graphs import unstored_graph
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS, Selector
from omicsbench.study.load import StudySource, load_study, reload_study
from omicsbench.study.models import ModelSpec
from omicsbench.study.schema import Study
from omicsgraph.kinds.base import FromMatrix

_STORED_RULES = ("max_missing", "impute", "unseen_batch", "clip")
_LAYER_RULES = (*_STORED_RULES, "select", "count")
_CODE = ("kind", "class", "source_hash")  # what says which model an entry is


@dataclass(frozen=True, eq=False)
class Refitter:
    inputs: CohortInputs  # with only the chosen graph
    model: Model
    class_coding: str
    split_seed: int
    training_seed: int
    selectors: Mapping[str, Selector]  # carried along, since another process lacks a script's own
    gene_sets: Sequence[Path]  # the study's files

    @classmethod
    def of(cls, results: Results, choice: Choice, source: StudySource | None) -> "Refitter":
        stored, study = results.typed_manifest.study, _study(results, source)
        facts, specs = (
            results.typed_manifest.cohorts[choice.cohort],
            {one.name: one for one in study.cohorts},
        )
        spec, name = (
            specs[require_known(choice.cohort, specs, "cohort")],
            facts.variant(choice.model).model,
        )
        if name in MODELS and "models" not in study.model_fields_set:  # the defaults of its day
            study.models.setdefault(name, ModelSpec.built_in(name))
        entry = study.models[require_known(name, study.models, "model")]
        # What the run decided stands: its rules and metric here, its groups and splits below.
        keys = stored.cohort(choice.cohort).model_dump()
        decided = {key: keys.get(key) for key in _STORED_RULES} | {"task": facts.task.name}
        decided |= {"group": spec.group or NO_GROUP, "allow_clinical": spec.clinical}
        decided["graphs"] = [recipe for recipe in spec.graphs or [] if recipe.name == choice.graph]
        decided["as_published"] = facts.leak is not None
        decided |= {} if spec.layers else {"transform": facts.transform}
        decided["layers"] = {
            name: layer.model_copy(update={"transform": facts.layers[name].transform})
            if name in facts.layers
            else layer
            for name, layer in spec.layers.items()
        }
        try:
            inputs = cohort_inputs(
                spec.model_copy(update=decided),
                study.model_copy(update={"gene_sets": [], "metric": facts.metric}),
            )
        except InputError as error:
            raise InputError(f"refitting needs the study's own files: {error}") from None
        if changed := _what_changed(results, choice, inputs, entry):
            raise InputError(
                f"the {changed} of {choice.cohort} changed after the study ran; run it again"
            )
        inputs = _as_split(inputs, results.splits[results.splits["cohort"] == choice.cohort])
        coding = (entry.nodes or inputs.nodes).class_coding
        first_seeds = stored.splits.seed, stored.seeds[0]
        return cls(inputs, entry.model, coding, *first_seeds, SELECTORS, study.gene_sets)

    def prepare(self, split: Split) -> PreparedSplit:
        cohort, rules = self.inputs.cohort, self.inputs.spec
        return PreparedSplit(cohort, split, rules, self.split_seed, self.selectors)

    def select(
        self, prepared: PreparedSplit, nodes: str, labels: np.ndarray | None = None
    ) -> tuple[SelectedGenes, TrainingData]:
        """Selects the genes that the label `nodes` stands for, and builds their graph."""
        # The labels in the first folders leave the coding out.
        selection = replace(GeneSelection.from_label(nodes), class_coding=self.class_coding)
        selected, inputs = prepared.select(selection, labels), self.inputs
        graphs = (unstored_graph(one, inputs.networks, selected.data) for one in inputs.graphs)
        seed = seeds.training_seed(self.training_seed, prepared.split.number)
        data = selected.data.for_training(inputs.cohort.task, next(graphs, None), seed)
        merges = not self.model.needs_validation
        return selected, replace(
            data, labels_chose_genes=selected.by_labels, trains_on_validation=merges
        )


def _as_split(inputs: CohortInputs, stored: pd.DataFrame) -> CohortInputs:
    """With the splits and groups of a result folder's table `splits`."""
    samples, splits = pd.Index(inputs.cohort.samples), []
    for number, own in stored.groupby("split"):
        parts = (samples.get_indexer(own["sample"][own["part"] == part]) for part in PARTS)
        splits.append(Split(number, *parts))
    group_of = dict(zip(stored["sample"], stored["group"], strict=True))
    # A sample that the one split left out has no group there.
    groups = tuple(repr(group_of.get(sample, sample)) for sample in samples)
    return replace(inputs, cohort=replace(inputs.cohort, groups=groups), splits=splits)


def _what_changed(
    results: Results, choice: Choice, inputs: CohortInputs, entry: ModelSpec
) -> str | None:
    stored, facts = results.typed_manifest.study, results.typed_manifest.cohorts[choice.cohort]
    keys = stored.cohort(choice.cohort)
    axes = stored.models[facts.variant(choice.model).model]
    outdated = outdated_trials(ResultFolder(results.path).records)
    same = {
        "data": inputs.cohort.content_hash() == facts.input_hash,
        "preparation of a layer": all(
            getattr(inputs.spec.of_layer(name), key) == keys.of_layer(name)[key]
            for name in inputs.spec.layers
            for key in _LAYER_RULES
        ),
        # Its settings are those of the stored trials, whatever the entry says now.
        "model": all(entry.describe().get(key) == axes[key] for key in _CODE if key in axes),
        "model's own data": not choice.best_trials()["trial_id"].isin(outdated).any(),
        "graph": (choice.graph == NO_GRAPH) != bool(inputs.graphs)
        and all(g.content_hash == facts.network_hashes.get(n) for n, g in inputs.networks.items())
        and all(g.model_dump() in keys.graphs for g in inputs.graphs if isinstance(g, FromMatrix)),
    }
    return next((what for what, is_same in same.items() if not is_same), None)


def _study(results: Results, source: StudySource | None) -> Study:
    if source is not None:
        return load_study(source)
    if results.typed_manifest.source is None:
        raise InputError(
            f"{results.path} does not say where its inputs are; give its study with --study"
        )
    return reload_study(results.typed_manifest.source)
