"""A study's `subsets`: its models again, on fewer genes or fewer patients."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from omicsbase.schema import Listed, Name, Schema
from omicsbench.core.arms import GENES, PATIENTS, Variant
from omicsbench.study.grids import TrialGrid


class Subsets(Schema):
    genes: Listed[Annotated[int, Field(ge=2)]] = []
    patients: Listed[Annotated[float, Field(gt=0, lt=1)]] = []  # shares
    models: Listed[Name] = []  # the study fills in its default

    @model_validator(mode="after")
    def _some(self) -> Self:
        if not (self.genes or self.patients):
            raise ValueError("give numbers of genes, or shares of the patients, such as 0.5")
        return self

    def grids(self, grid: TrialGrid) -> Iterator[TrialGrid]:
        model = grid.variant.model
        if model not in self.models:
            return
        for count in sorted(self.genes):
            variant = Variant(model, control=f"{count} genes", subset=GENES)
            yield grid.as_variant(variant, count=count, samples_per_node=None)
        for share in sorted(self.patients):
            variant = Variant(model, control=f"{100 * share:g}% of patients", subset=PATIENTS)
            yield grid.as_variant(variant, patient_share=share)
