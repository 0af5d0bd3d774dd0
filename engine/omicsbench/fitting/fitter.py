"""The steps from a `FitSpec` to a fit: prepare its rows, select its genes, build its prior.

`Fitter.fit` takes them one after another. A study takes the same steps once for all the trials that
share them, and its workers find the outcome in the cache and the graph store.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

from omicsbench.core import seeds
from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.splits import Split
from omicsbench.fitting.graphs import GraphSource, part_of
from omicsbench.fitting.prepared import PreparedSplit, SelectedGenes
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.models.data import TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.model import Model
from omicsbench.steps.selectors import Selector
from omicsgraph.graphs.graph import Graph


class FitInputs(NamedTuple):
    selected: SelectedGenes  # with the test rows
    training: TrainingData


class Fit(NamedTuple):
    selected: SelectedGenes
    training: TrainingData
    fitted: Fitted


@dataclass(frozen=True, eq=False)
class Fitter:
    """For one cohort. It holds no model, whose code another process may lack."""

    inputs: CohortInputs
    seed: int  # that of the study's splits
    selectors: Mapping[str, Selector]  # carried along, since another process lacks a script's own

    def prepare(self, split: Split) -> PreparedSplit:
        return PreparedSplit(self.inputs.cohort, split, self.inputs.spec, self.seed, self.selectors)

    def graph_source(self, name: str, selected: SelectedGenes) -> GraphSource:
        recipes = {recipe.name: recipe for recipe in self.inputs.graphs}
        return GraphSource(recipes[name], self.inputs.networks, selected)

    def control_seed(self, split: Split) -> list[int]:
        return [self.seed, split.number, seeds.CONTROL]

    def inputs_of(
        self,
        model: Model,
        spec: FitSpec,
        prepared: PreparedSplit | None = None,
        *,
        device: str = "cpu",
    ) -> FitInputs:
        """`prepared` spares the first step, if the spec's split has been through it."""
        prepared = prepared or self.prepare(spec.split)
        graph = None
        if spec.selection.follows_graph:
            whole = self._graph(model, spec, prepared, prepared.select(spec.selection.whole()))
            selected = prepared.select(spec.selection, spec.labels, whole)
            graph = part_of(whole, selected.data.features.nodes)
        else:
            selected = prepared.select(spec.selection, spec.labels)
            if spec.graph != NO_GRAPH:
                graph = self._graph(model, spec, prepared, selected)
        task = self.inputs.cohort.task
        training = spec.training_data(
            task, selected.data, graph, labels_chose_genes=selected.by_labels, device=device
        )
        return FitInputs(selected, training)

    def fit(self, model: Model, spec: FitSpec, prepared: PreparedSplit | None = None) -> Fit:
        """Inside `model.ready()`."""
        selected, training = self.inputs_of(model, spec, prepared)
        (fitted,) = model.fit(training, [deepcopy(spec.settings)])
        return Fit(selected, training, fitted)

    def _graph(
        self, model: Model, spec: FitSpec, prepared: PreparedSplit, selected: SelectedGenes
    ) -> Graph:
        source = self.graph_source(spec.graph, selected)
        key = (spec.graph, source.input_hash)
        if key not in prepared.last_graph:
            prepared.last_graph = {key: source.build_in_passing()}
        real = prepared.last_graph[key]
        if spec.control == REAL:
            return real
        return model.prior.draw_control(real, spec.control, self.control_seed(spec.split))
