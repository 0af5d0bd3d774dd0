"""Reads and checks everything that a study names, before any work starts."""

from dataclasses import dataclass, replace

from omicsbase.errors import InputError, some
from omicsbench.core.cohort import Cohort
from omicsbench.core.printable import cohort_size
from omicsbench.core.splits import Split
from omicsbench.inputs.checks import check_splits, group_notes
from omicsbench.inputs.cohorts import LoadedCohort, load_cohort
from omicsbench.inputs.gene_sets import Membership, memberships
from omicsbench.inputs.networks import fixed_network, network_note
from omicsbench.io.labels import named_positive
from omicsbench.steps.preparation import Scaling
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.nodes import Nodes
from omicsbench.study.schema import Study
from omicsbench.study.trials import require_few_enough_trials
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import FromNetwork, Recipe


@dataclass(frozen=True)
class CohortInputs:
    spec: CohortSpec
    cohort: Cohort
    scalings: dict[str, Scaling]  # of each omics layer
    splits: list[Split]
    nodes: Nodes
    graphs: list[Recipe]
    networks: dict[str, Graph]  # by name, the graphs that do not depend on the split
    gene_sets: list[Membership]
    notes: list[str]
    positive: str | None  # the class that the study names as such

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def source(self) -> str:
        spec = self.spec
        if built_in := spec.built_in:
            return f"{built_in.source} Licence: {built_in.licence}. Cite: {built_in.citation}."
        data = [spec.of_layer(name).data for name in spec.layer_names]
        files = " and ".join(one.name for one in (*data, *spec.samples) if one)
        label = f"time {spec.time} and the event" if spec.time else "label"
        return f"Read from {files}, with the {label} {spec.label}."

    def summary(self) -> str:
        cohort = self.cohort
        genes = {name: len(layer.genes) for name, layer in cohort.omics.items()}
        counts = len(cohort.samples), bool(cohort.groups), cohort.sizes()
        return f"{self.name}: {cohort_size(*counts, genes, len(self.spec.clinical))}"


def read_inputs(study: Study) -> list[CohortInputs]:
    require_few_enough_trials(study)
    inputs = [cohort_inputs(spec, study) for spec in study.cohorts]
    require_metric_in_use(study, inputs)
    return inputs


def require_metric_in_use(study: Study, inputs: list[CohortInputs]) -> None:
    """The study's metric decides for the cohorts whose task has it. The others keep their own."""
    if study.metric and study.metric not in (one.cohort.task.metric.name for one in inputs):
        tasks = " or ".join(sorted({one.cohort.task.name for one in inputs}))
        raise InputError(f"{study.metric} is no metric of {tasks}")


def cohort_inputs(
    spec: CohortSpec, study: Study, *, download: bool = True, loaded: LoadedCohort | None = None
) -> CohortInputs:
    """Without `download`, a network that is not at hand is left out of `networks`."""
    try:
        cohort, scalings = loaded or load_cohort(
            spec, study.splits.column or study.splits.leave_out
        )
        if study.metric and study.metric in [metric.name for metric in cohort.task.metrics]:
            cohort = replace(cohort, task=cohort.task.decided_by(study.metric))
        if unable := [n for n, m in study.models.items() if cohort.task.name not in m.model.tasks]:
            raise InputError(f"{some(unable)} cannot do {cohort.task.name}; leave it out of models")
        positive = named_positive(spec.positive, cohort.task)
        splits = study.splits.make(cohort)
        grouping = group_notes(cohort, splits, as_published=study.splits.ogbench)
        leak = [f"In these files, {cohort.leak}."] if cohort.leak else []
        notes = [*cohort.notes, *leak, *grouping, *check_splits(cohort, splits, spec)]
        gene_sets = memberships(study.gene_sets, cohort.layer)
        graphs, networks = spec.graphs or [], {}
        for recipe in graphs:
            if download or not isinstance(recipe, FromNetwork) or recipe.is_at_hand():
                networks[recipe.name] = fixed_network(recipe, cohort)
    except InputError as error:
        raise InputError(f"cohort {spec.name}: {error}") from None
    fixed = {name: graph for name, graph in networks.items() if graph}
    notes += [network_note(*named) for named in fixed.items()]
    nodes = spec.nodes or study.nodes
    return CohortInputs(
        spec, cohort, scalings, splits, nodes, graphs, fixed, gene_sets, notes, positive
    )
