"""One entry under a study's `cohorts`, and loading it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from pydantic import model_validator

from omicsbase.errors import require_known, some
from omicsbase.schema import Name
from omicsbench.core.cohort import DATA, Cohort
from omicsbench.datasets.catalog import DATASETS, Dataset
from omicsbench.datasets.planted import planted
from omicsbench.io.cohort_files import read_cohort
from omicsbench.io.keys import Layout, ReadingKeys
from omicsbench.steps.preparation import Scaling, scale
from omicsbench.steps.step import PreparationRules
from omicsbench.study.graphs import Graphs
from omicsbench.study.nodes import Nodes


class CohortFiles(ReadingKeys, PreparationRules):
    """The keys of a cohort from files."""


class CohortSpec(CohortFiles):
    name: Name
    nodes: Nodes | None = None
    graphs: Graphs | None = None

    @model_validator(mode="after")
    def _built_in_or_files(self) -> Self:
        given = self.model_fields_set & CohortFiles.model_fields.keys()
        if self.name in DATASETS and self.data is None:
            simulated = DATASETS[self.name].keys is None
            if stray := given if simulated else given & Layout.model_fields.keys():
                raise ValueError(f"{self.name} is built in, and takes no {some(sorted(stray))}")
        elif not given:
            require_known(self.name, DATASETS, "built-in cohort")
        elif missing := [key for key in ("data", "label") if getattr(self, key) is None]:
            raise ValueError(
                f"a cohort with {some(sorted(given))} is read from files, "
                f"and also needs {some(missing)}"
            )
        return self

    @property
    def built_in(self) -> Dataset | None:
        return None if self.data else DATASETS[self.name]


class LoadedCohort(NamedTuple):
    cohort: Cohort  # scaled and sorted
    scaling: Scaling


def load_cohort(spec: CohortSpec, split_column: str | None = None) -> LoadedCohort:
    dataset = spec.built_in
    keys: CohortFiles
    if dataset is None:
        cohort, keys = _read(spec, split_column), spec
    elif dataset.keys is None:
        cohort, keys = planted(), CohortFiles(transform="none")
    else:
        given = spec.model_fields_set & CohortFiles.model_fields.keys()
        own = {key: getattr(spec, key) for key in given}
        keys = CohortFiles.model_validate(dataset.keys()).model_copy(update=own)
        cohort = _read(keys, None, () if keys.classes else dataset.classes)
    layer, scaling, notes = scale(cohort.layer, keys)
    notes = [*cohort.notes, *notes, *(dataset.caveats if dataset else ())]
    return LoadedCohort(replace(cohort, layers={DATA: layer}, notes=tuple(notes)).sorted(), scaling)


def _read(keys: CohortFiles, split_column: str | None, class_order: Sequence[str] = ()) -> Cohort:
    merge = keys.collapse or "mean"
    return read_cohort(keys, merge=merge, split_column=split_column, class_order=class_order)
