"""A cohort's `data`, where it names several layers. Each may have keys of its own."""

from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, SerializationInfo, field_serializer, model_validator

from omicsbase.errors import some
from omicsbase.schema import Name, one_of
from omicsbench.core.features import CLINICAL, DATA
from omicsbench.io.keys import ReadingKeys
from omicsbench.io.sources import InMemory
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS
from omicsbench.steps.step import PreparationRules
from omicsbench.study.nodes import GeneCount

_OF_THE_WHOLE_COHORT = {
    "samples",
    "samples_sheet",
    "label",
    "time",
    "event_value",
    "task",
    "classes",
    "positive",
    "group",
    "group_pattern",
    "clinical",
    "allow_clinical",
}


class LayerKeys(ReadingKeys, PreparationRules):
    select: Annotated[str, one_of(SELECTORS, "selector")] | None = None
    count: GeneCount | None = None

    @model_validator(mode="after")
    def _only_its_own(self) -> Self:
        stray = self.model_fields_set & _OF_THE_WHOLE_COHORT
        if stray:
            raise ValueError(f"{some(sorted(stray))} is a key of the cohort, and not of one layer")
        if self.select and SELECTORS[self.select].follows_graph:
            raise ValueError(f"{self.select} follows the graph, and so goes under nodes")
        if self.data is None:
            raise ValueError("a layer with keys of its own names its file under data")
        return self

    def selecting(self, selection: GeneSelection) -> GeneSelection:
        """A model that takes all genes takes them of every layer."""
        if selection.count == "all":
            return selection
        selector = self.select or selection.selector
        if self.count:
            return replace(selection, selector=selector, count=self.count, samples_per_node=None)
        return replace(selection, selector=selector)


def with_keys(given: Any) -> Any:
    return given if isinstance(given, dict | LayerKeys) else {"data": given}


class CohortFiles(ReadingKeys, PreparationRules):
    """The keys of a cohort from files. With several layers, `data` is the first one's."""

    layers: dict[Name, Annotated[LayerKeys, BeforeValidator(with_keys)]] = {}

    @model_validator(mode="before")
    @classmethod
    def _data_as_layers(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        layers = given.get("data")
        if "layers" in given or isinstance(layers, list | tuple):
            raise ValueError("layers stand under data, by name, as in {rna: FILE, cnv: FILE}")
        if not isinstance(layers, dict):
            return given
        if not layers or CLINICAL in layers:
            raise ValueError(
                f"data takes one or more layers, and none named {CLINICAL!r}; list the clinical "
                "variables under that key"
            )
        first_layer = with_keys(next(iter(layers.values())))
        return given | {"layers": layers, "data": first_layer.get("data")}

    @field_serializer("layers")
    def _keys_in_effect(self, layers: Any, info: SerializationInfo) -> dict[str, object]:
        """A layer's own defaults would hide what it takes from the cohort."""
        return {
            name: self.of_layer(name).model_dump(mode=info.mode, exclude=_OF_THE_WHOLE_COHORT)
            for name in layers
        }

    @property
    def layer_names(self) -> tuple[str, ...]:
        """Of the omics."""
        return tuple(self.layers) or (DATA,)

    def of_layer(self, name: str) -> LayerKeys:
        """The cohort's keys, but for those that the layer has of its own."""
        keys = {key: value for key, value in self if key in LayerKeys.model_fields}
        layer = self.layers.get(name)
        if layer:
            keys |= {key: value for key, value in layer if key in layer.model_fields_set}
            if isinstance(layer.data, InMemory):
                keys["data"] = replace(layer.data, name=f"the table of {name}")
        return LayerKeys.model_construct(**keys)
