"""Reads and checks everything that a study names, before any work starts."""

from dataclasses import dataclass

import pandas as pd

from omicsbench.cohorts.cohort import Cohort
from omicsbench.cohorts.files import read_cohort
from omicsbench.cohorts.spec import CohortFiles
from omicsbench.splits import Split, column_split, leave_out_splits, ogbench_split, repeated_splits
from omicsbench.study.checks import check_splits
from omicsbench.study.gene_sets import memberships
from omicsbench.study.graphs import fixed_network, network_note
from omicsbench.study.nodes import Nodes
from omicsbench.study.schema import CohortSpec, Splits, Study
from omicsgraph.errors import InputError
from omicsgraph.formats.files import short_name
from omicsgraph.graph import Graph
from omicsgraph.kinds.base import FromNetwork, Recipe

MAX_TRIALS = 1_000_000


@dataclass(frozen=True)
class CohortInputs:
    spec: CohortSpec
    cohort: Cohort
    splits: list[Split]
    nodes: Nodes
    graphs: list[Recipe]
    networks: dict[str, Graph]  # by name, the graphs that do not depend on the split
    gene_sets: pd.DataFrame
    notes: list[str]

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def source(self) -> str:
        spec = self.spec
        if built_in := spec.built_in:
            return f"{built_in.source} Licence: {built_in.licence}. Cite: {built_in.citation}."
        files = " and ".join(short_name(one) for one in (spec.data, *spec.samples) if one)
        return f"Read from {files}, with the label {spec.label}."

    def summary(self) -> str:
        sizes = ", ".join(f"{size} {name}" for name, size in self.cohort.class_sizes().items())
        samples, genes = self.cohort.values.shape
        unit = "samples" if self.cohort.groups else "patients"
        return f"{self.name}: {samples:,} {unit} ({sizes}), {genes:,} genes"


def read_inputs(study: Study) -> list[CohortInputs]:
    require_few_enough_trials(study)
    return [cohort_inputs(spec, study) for spec in study.cohorts]


def require_few_enough_trials(study: Study) -> None:
    if (trials := _most_trials(study)) > MAX_TRIALS:
        raise InputError(
            f"the study asks for {trials:,} trials and the limit is {MAX_TRIALS:,}; "
            "shorten its grids, seeds or repeats"
        )


def cohort_inputs(
    spec: CohortSpec, study: Study, *, download: bool = True, cohort: Cohort | None = None
) -> CohortInputs:
    """Without `download`, a network that is not at hand is left out of `networks`."""
    try:
        cohort = cohort or load_cohort(spec, study.splits.column or study.splits.leave_out)
        splits = _splits(cohort, study.splits)
        notes = [*cohort.notes, *check_splits(cohort, splits, spec)]
        gene_sets = memberships(study.gene_sets, cohort)
        graphs, networks = spec.graphs or [], {}
        for recipe in graphs:
            if download or not isinstance(recipe, FromNetwork) or recipe.is_at_hand():
                networks[recipe.name] = fixed_network(recipe, cohort)
    except InputError as error:
        raise InputError(f"cohort {spec.name}: {error}") from None
    fixed = {name: graph for name, graph in networks.items() if graph}
    notes += [network_note(*named) for named in fixed.items()]
    return CohortInputs(
        spec, cohort, splits, spec.nodes or study.nodes, graphs, fixed, gene_sets, notes
    )


def load_cohort(spec: CohortSpec, split_column: str | None = None) -> Cohort:
    if spec.built_in is None:
        return read_cohort(spec, split_column=split_column)
    given = spec.model_fields_set & CohortFiles.model_fields.keys()
    return spec.built_in.load(**{key: getattr(spec, key) for key in given})


def _splits(cohort: Cohort, rule: Splits) -> list[Split]:
    if rule.ogbench:
        return [ogbench_split(cohort)]
    if rule.column is not None:
        return [column_split(cohort, rule.column)]
    if rule.leave_out is not None:
        return leave_out_splits(cohort, rule.leave_out, seed=rule.seed)
    return repeated_splits(cohort, folds=rule.folds, repeats=rule.repeats, seed=rule.seed)


def _most_trials(study: Study) -> int:
    """Counted from the grids' lengths, so that an oversized study is refused without expanding."""
    rule = study.splits
    splits = 1 if rule.is_single else 2 if rule.leave_out else rule.folds * rule.repeats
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
