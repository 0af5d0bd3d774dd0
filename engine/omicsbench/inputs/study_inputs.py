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

_MOST_GENES_NAMED = 20  # in a note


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
        built_in = spec.built_in
        if built_in:
            return f"{built_in.source} Licence: {built_in.licence}. Cite: {built_in.citation}."
        data = [spec.of_layer(name).data for name in spec.layer_names]
        files = " and ".join(table.name for table in (*data, *spec.samples) if table)
        label = f"time {spec.time} and the event" if spec.time else "label"
        return f"Read from {files}, with the {label} {spec.label}."

    def summary(self) -> str:
        cohort = self.cohort
        size = cohort_size(
            samples=len(cohort.samples),
            has_groups=bool(cohort.groups),
            sizes=cohort.sizes(),
            genes={name: len(layer.genes) for name, layer in cohort.omics.items()},
            clinical=len(self.spec.clinical),
        )
        return f"{self.name}: {size}"


def read_inputs(study: Study) -> list[CohortInputs]:
    require_few_enough_trials(study)
    inputs = [cohort_inputs(spec, study) for spec in study.cohorts]
    require_metric_in_use(study, inputs)
    return inputs


def require_metric_in_use(study: Study, inputs: list[CohortInputs]) -> None:
    """The study's metric decides for the cohorts whose task has it. The others keep their own."""
    tasks = [of_cohort.cohort.task for of_cohort in inputs]
    if study.metric and study.metric not in [task.metric.name for task in tasks]:
        task_names = " or ".join(sorted({task.name for task in tasks}))
        raise InputError(f"{study.metric} is no metric of {task_names}")


def cohort_inputs(
    spec: CohortSpec, study: Study, *, download: bool = True, loaded: LoadedCohort | None = None
) -> CohortInputs:
    """Without `download`, a network that is not at hand is left out of `networks`."""
    try:
        split_column = study.splits.column or study.splits.leave_out
        cohort, scalings = loaded or load_cohort(spec, split_column)
        if study.metric and study.metric in [metric.name for metric in cohort.task.metrics]:
            cohort = replace(cohort, task=cohort.task.decided_by(study.metric))
        _require_models_for(cohort.task.name, study)
        positive = named_positive(spec.positive, cohort.task)
        splits = study.splits.make(cohort)

        notes = list(cohort.notes)
        if cohort.leak:
            notes.append(f"In these files, {cohort.leak}.")
        notes += group_notes(cohort, splits, as_published=study.splits.ogbench)
        notes += check_splits(cohort, splits, spec)

        notes += _listed_gene_notes(cohort, spec, study)
        gene_sets = memberships(study.gene_sets, cohort.layer)
        graphs = spec.graphs or []
        networks = _fixed_networks(graphs, cohort, download=download)
    except InputError as error:
        raise InputError(f"cohort {spec.name}: {error}") from None
    notes += [network_note(name, network) for name, network in networks.items()]
    return CohortInputs(
        spec=spec,
        cohort=cohort,
        scalings=scalings,
        splits=splits,
        nodes=spec.nodes or study.nodes,
        graphs=graphs,
        networks=networks,
        gene_sets=gene_sets,
        notes=notes,
        positive=positive,
    )


def _listed_gene_notes(cohort: Cohort, spec: CohortSpec, study: Study) -> list[str]:
    """A model with under half of its list would not stand for it."""
    notes = []
    of_models = {name: entry.nodes or spec.nodes for name, entry in study.models.items()}
    for name, nodes in of_models.items():
        if not (nodes and nodes.genes):
            continue
        found = {layer: cohort.layers[layer].listed(nodes.genes) for layer in cohort.omics}
        measured = {name for genes in found.values() for names in genes.values() for name in names}
        absent = [gene for gene in nodes.genes if gene not in measured]
        lack = f"lacks {len(absent):,} of the {len(nodes.genes):,} genes listed for {name}"
        if len(absent) > len(measured):
            raise InputError(
                f"the data {lack}: {some(absent)}; its own look like {some(cohort.layer.genes[:3])}"
            )
        if study.models[name].model.prior and len(next(iter(found.values()))) < 2:
            raise InputError(
                f"{name} needs two of its listed genes in the first layer, for a graph"
            )
        if absent:
            notes.append(f"The data {lack}: {some(absent, _MOST_GENES_NAMED)}.")
    return notes


def _require_models_for(task: str, study: Study) -> None:
    unable = [name for name, entry in study.models.items() if task not in entry.model.tasks]
    if unable:
        raise InputError(f"{some(unable)} cannot do {task}; leave it out of models")


def _fixed_networks(graphs: list[Recipe], cohort: Cohort, *, download: bool) -> dict[str, Graph]:
    networks = {}
    for recipe in graphs:
        if not download and isinstance(recipe, FromNetwork) and not recipe.is_at_hand():
            continue
        network = fixed_network(recipe, cohort)
        if network:
            networks[recipe.name] = network
    return networks
