"""The keys of a study file, their defaults and their rules. docs/study-file.md describes them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
    field_validator,
    model_validator,
)

from omicsbench.cohorts.builtin import BUILT_IN
from omicsbench.models.catalog import MODELS, Grid, Training
from omicsbench.results.vocabulary import NO_GRAPH
from omicsbench.selectors import SELECTORS
from omicsbench.study.graphs import GRAPH_KINDS
from omicsgraph.controls import CONTROLS
from omicsgraph.errors import some
from omicsgraph.kinds.base import Recipe
from omicsgraph.settings import (
    Axis,
    Count,
    InputFile,
    Listed,
    Name,
    Positive,
    Section,
    as_list,
    one_of,
    require_known,
    shorthand,
)
from omicsgraph.text.tables import require_unique

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Splits(Section):
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 3
    seed: Seed = 0
    column: str | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.column is not None and self.model_fields_set != {"column"}:
            raise ValueError("give either column, or folds, repeats and seed")
        return self


def _count_or_all(given: Any, as_count: ValidatorFunctionWrapHandler) -> Any:
    try:
        return as_count(given)
    except ValueError:
        raise ValueError(f"expected 'all' or a number of genes from 2 up, not {given!r}") from None


GeneCount = Annotated[Annotated[int, Field(ge=2)] | Literal["all"], WrapValidator(_count_or_all)]


class Nodes(Section):
    select: Axis[Annotated[str, one_of(SELECTORS, "selector")]] = ["anova"]
    count: Axis[GeneCount] = [300]
    samples_per_node: Axis[Positive] | None = None
    class_coding: Literal["indicators", "code"] = "indicators"

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if self.samples_per_node and "count" in self.model_fields_set:
            raise ValueError("give either count or samples_per_node")
        return self

    def sizes(self) -> list[dict[str, Any]]:
        if self.samples_per_node:
            return [{"samples_per_node": ratio} for ratio in self.samples_per_node]
        return [{"count": count} for count in self.count]


def _graph_of_its_kind(given: Any, info: ValidationInfo) -> Recipe:
    given = shorthand("kind")(given)
    if not isinstance(given, dict) or "kind" not in given:
        raise ValueError(f"a graph needs a kind: one of {some(GRAPH_KINDS, 15)}")
    kind = GRAPH_KINDS[require_known(str(given["kind"]), GRAPH_KINDS, "kind")]
    return kind.model_validate({"name": given["kind"], **given}, context=info.context)


def _named_apart(graphs: list[Recipe]) -> list[Recipe]:
    require_unique((graph.name for graph in graphs), "two graphs have the name")
    if any(graph.name == NO_GRAPH for graph in graphs):
        raise ValueError(f"the name {NO_GRAPH!r} stands for graph-free models; choose another")
    return graphs


Graphs = Annotated[
    Listed[Annotated[SerializeAsAny[Recipe], BeforeValidator(_graph_of_its_kind)]],
    AfterValidator(_named_apart),
]


def _as_mapping(given: Any) -> Any:
    return given if isinstance(given, dict) else {str(name): str(name) for name in as_list(given)}


class CohortSpec(Section):
    name: Name
    data: InputFile | None = None
    samples: InputFile | None = None
    label: str | None = None
    classes: Annotated[dict[str, Name], BeforeValidator(_as_mapping)] | None = None
    features: Literal["rows", "columns"] | None = None
    sample_id: str | None = None
    nodes: Nodes | None = None
    graphs: Graphs | None = None

    @model_validator(mode="after")
    def _built_in_or_files(self) -> Self:
        file_keys = self.model_fields_set - {"name", "nodes", "graphs"}
        if not file_keys:
            require_known(self.name, BUILT_IN, "built-in cohort")
        elif missing := [key for key in ("data", "samples", "label") if not getattr(self, key)]:
            raise ValueError(
                f"a cohort with {some(sorted(file_keys))} is read from files, "
                f"and also needs {some(missing)}"
            )
        return self


# One field per model, so that an error in a model's settings carries the model's name.
_grid_fields: dict[str, Any] = {name: (kind.grid, None) for name, kind in MODELS.items()}
_Grids = create_model("Grids", **_grid_fields)


class Study(Section):
    cohorts: Axis[Annotated[CohortSpec, BeforeValidator(shorthand("name"))]]
    splits: Splits = Splits()
    nodes: Nodes = Nodes()
    graphs: Graphs = Field(default=["wgcna"], validate_default=True)
    controls: Listed[Annotated[str, one_of(CONTROLS, "control")]] = ["empty", "rewired"]
    training: Training = Training()
    models: dict[str, SerializeAsAny[Grid]] = Field(
        default=["gcn", "mlp", "elastic_net"], min_length=1, validate_default=True
    )
    seeds: Axis[Seed] = [0]
    margin: Annotated[float, Field(gt=0, lt=1)] = 0.02
    keep_matrices: bool = False

    @field_validator("models", mode="before")
    @classmethod
    def _grid_per_model(cls, given: Any, info: ValidationInfo) -> Any:
        listed = given if isinstance(given, dict) else dict.fromkeys(map(str, as_list(given)))
        shared = info.data.get("training", Training()).model_dump()
        merged = {}
        for name, own in listed.items():
            grid = MODELS[require_known(str(name), MODELS, "model")].grid
            inherits = issubclass(grid, Training) and isinstance(own or {}, dict)
            merged[name] = {**shared, **(own or {})} if inherits else own
        grids = _Grids.model_validate(merged)
        return {name: getattr(grids, name) for name in merged}

    @model_validator(mode="after")
    def _resolve_cohorts(self) -> Self:
        require_unique((cohort.name for cohort in self.cohorts), "two cohorts have the name")
        for cohort in self.cohorts:
            cohort.nodes = cohort.nodes or self.nodes
            if cohort.graphs is None:
                cohort.graphs = _named_apart([*_own_graphs(cohort, self.graphs), *self.graphs])
            if not self.graph_models():
                cohort.graphs = []
            elif not cohort.graphs:
                raise ValueError(
                    f"{some(self.graph_models())} needs a graph, and {cohort.name!r} has none"
                )
        return self

    def graph_models(self) -> list[str]:
        return [name for name in self.models if MODELS[name].family == "graph"]


def _own_graphs(cohort: CohortSpec, listed: Iterable[Recipe]) -> list[Recipe]:
    simulated = cohort.data is None and BUILT_IN[cohort.name].has_true_graph
    if not simulated or any(graph.kind == "true_graph" for graph in listed):
        return []
    return [GRAPH_KINDS["true_graph"](kind="true_graph", name="true_graph")]
