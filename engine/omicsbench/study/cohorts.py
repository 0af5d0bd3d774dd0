"""One entry under a study's `cohorts`."""

from typing import Self

from pydantic import model_validator

from omicsbase.errors import require_known, some
from omicsbase.schema import Name
from omicsbench.datasets.catalog import DATASETS, Dataset
from omicsbench.io.keys import Layout
from omicsbench.study.graphs import Graphs
from omicsbench.study.layers import CohortFiles
from omicsbench.study.nodes import Nodes


class CohortSpec(CohortFiles):
    name: Name
    nodes: Nodes | None = None
    graphs: Graphs | None = None
    as_published: bool = False

    @model_validator(mode="after")
    def _built_in_or_files(self) -> Self:
        given = self.model_fields_set & CohortFiles.model_fields.keys()
        if self.name in DATASETS and self.data is None:
            simulated = DATASETS[self.name].files is None
            stray = given if simulated else given & Layout.model_fields.keys()
            if stray:
                raise ValueError(f"{self.name} is built in, and takes no {some(sorted(stray))}")
        elif self.as_published:
            raise ValueError("as_published is a key of built-in cohorts")
        elif not given:
            require_known(self.name, DATASETS, "built-in cohort")
        else:
            missing = [key for key in ("data", "label") if getattr(self, key) is None]
            if missing:
                raise ValueError(
                    f"a cohort with {some(sorted(given))} is read from files, "
                    f"and also needs {some(missing)}"
                )
        return self

    @property
    def built_in(self) -> Dataset | None:
        return None if self.data else DATASETS[self.name]
