"""A study's `nodes`: how genes are selected."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from omicsbase.schema import Axis, Positive, Schema, one_of
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.gene_lists import GeneList


def _count_or_all(given: Any, as_count: ValidatorFunctionWrapHandler) -> Any:
    try:
        return as_count(given)
    except ValueError:
        raise ValueError(f"expected 'all' or a number of genes from 2 up, not {given!r}") from None


GeneCount = Annotated[Annotated[int, Field(ge=2)] | Literal["all"], WrapValidator(_count_or_all)]


class Nodes(Schema):
    select: Axis[Annotated[str, one_of(SELECTORS, "selector")]] = ["anova"]
    count: Axis[GeneCount] = [300]
    samples_per_node: Axis[Positive] | None = None
    class_coding: Literal["indicators", "code"] = "indicators"
    linked: Annotated[int, Field(ge=2)] | None = None
    genes: GeneList | None = None

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if self.samples_per_node and "count" in self.model_fields_set:
            raise ValueError("give either count or samples_per_node")
        if self.genes and self.model_fields_set & {"select", "count", "samples_per_node"}:
            raise ValueError("a list of genes is taken whole, so give no selector and no count")
        return self

    def selections(self) -> list[GeneSelection]:
        if self.genes:
            return [GeneSelection("anova", "all", linked=self.linked, among=tuple(self.genes))]
        sizes: list[tuple[Any, Any]] = [(count, None) for count in self.count]
        if self.samples_per_node:
            sizes = [(None, ratio) for ratio in self.samples_per_node]
        return [
            GeneSelection(
                selector,
                count,
                ratio,
                self.class_coding,
                linked=self.linked,
                follows_graph=SELECTORS[selector].follows_graph and count != "all",
            )
            for selector, (count, ratio) in product(self.select, sizes)
        ]
