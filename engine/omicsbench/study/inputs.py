"""Reads and checks everything that a study names, before any work starts."""

from dataclasses import dataclass

from omicsbench.cohorts.builtin import BUILT_IN
from omicsbench.cohorts.cohort import Cohort
from omicsbench.cohorts.files import read_cohort
from omicsbench.prepare import Preparation
from omicsbench.splits import Split, column_split, repeated_splits
from omicsbench.study.graphs import fixed_network, network_note
from omicsbench.study.nodes import Nodes
from omicsbench.study.schema import CohortSpec, Study
from omicsgraph.errors import InputError
from omicsgraph.graph import Graph
from omicsgraph.kinds.base import Recipe

MAX_TRIALS = 1_000_000


@dataclass(frozen=True)
class CohortInputs:
    name: str
    source: str
    cohort: Cohort
    splits: list[Split]
    nodes: Nodes
    graphs: list[Recipe]
    networks: dict[str, Graph]  # by name, the graphs that do not depend on the split

    @property
    def notes(self) -> list[str]:
        return [*self.cohort.notes, *(network_note(*named) for named in self.networks.items())]


def read_inputs(study: Study) -> list[CohortInputs]:
    if (trials := _most_trials(study)) > MAX_TRIALS:
        raise InputError(
            f"the study asks for {trials:,} trials and the limit is {MAX_TRIALS:,}; "
            "shorten its grids, seeds or repeats"
        )
    inputs = []
    for spec in study.cohorts:
        try:
            inputs.append(_read_one(spec, study))
        except InputError as error:
            raise InputError(f"cohort {spec.name}: {error}") from None
    return inputs


def _read_one(spec: CohortSpec, study: Study) -> CohortInputs:
    column = study.splits.column
    if spec.data and spec.samples and spec.label:
        source = f"Read from {spec.data.name}, with the label {spec.label} of {spec.samples.name}."
        cohort = read_cohort(
            spec.data,
            spec.samples,
            label=spec.label,
            classes=spec.classes,
            features=spec.features,
            sample_id=spec.sample_id,
            split_column=column,
        )
    else:
        source, cohort = BUILT_IN[spec.name].source, BUILT_IN[spec.name].load()
    if column is None:
        splits = repeated_splits(cohort, **study.splits.model_dump(exclude={"column"}))
    else:
        splits = [column_split(cohort, column)]
    for split in splits:
        if len(Preparation.varying(cohort.values[split.train])) < 2:
            raise InputError(
                f"fewer than two genes vary among the training patients of split {split.number}"
            )
    graphs = spec.graphs or []
    networks = {one.name: graph for one in graphs if (graph := fixed_network(one, cohort))}
    return CohortInputs(
        spec.name, source, cohort, splits, spec.nodes or study.nodes, graphs, networks
    )


def _most_trials(study: Study) -> int:
    """Counted from the grids' lengths, so that an oversized study is refused without expanding."""
    splits = 1 if study.splits.column else study.splits.folds * study.splits.repeats
    total = 0
    for spec in study.cohorts:
        arms = len(spec.graphs or []) * (1 + len(study.controls))
        for model in study.models.values():
            nodes = model.nodes or spec.nodes or study.nodes
            copies = len(study.seeds) if model.kind.seeded else 1
            copies *= arms if model.kind.family == "graph" else 1
            total += (
                splits
                * len(nodes.select)
                * len(nodes.sizes())
                * copies
                * model.most_configurations()
            )
    return total
