"""The keys of a study file, their defaults and their rules. docs/study-file.md describes them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from omicsbench.cohorts.builtin import BUILT_IN
from omicsbench.models.catalog import Training
from omicsbench.results.vocabulary import NO_GRAPH
from omicsbench.study.graphs import GRAPH_KINDS
from omicsbench.study.models import ModelSpec
from omicsbench.study.nodes import Nodes
from omicsgraph.controls import CONTROLS
from omicsgraph.errors import require_known, some
from omicsgraph.kinds.base import Recipe
from omicsgraph.settings import (
    Axis,
    Count,
    InputFile,
    Listed,
    Name,
    Section,
    as_list,
    one_of,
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


def _read_model(named: tuple[str, Any], info: ValidationInfo) -> ModelSpec:
    shared = info.data.get("training", Training()).model_dump(exclude_unset=True)
    return ModelSpec.read(*named, shared, info.context or Path())


Model = Annotated[ModelSpec, PlainValidator(_read_model), PlainSerializer(ModelSpec.describe)]


class Study(Section):
    cohorts: Axis[Annotated[CohortSpec, BeforeValidator(shorthand("name"))]]
    splits: Splits = Splits()
    nodes: Nodes = Nodes()
    graphs: Graphs = Field(default=["wgcna"], validate_default=True)
    controls: Listed[Annotated[str, one_of(CONTROLS, "control")]] = ["empty", "rewired"]
    training: Training = Training()
    models: dict[Name, Model] = Field(
        default=["gcn", "mlp", "elastic_net"], min_length=1, validate_default=True
    )
    seeds: Axis[Seed] = [0]
    margin: Annotated[float, Field(gt=0, lt=1)] = 0.02
    keep_matrices: bool = False

    @field_validator("models", mode="before")
    @classmethod
    def _pair_with_names(cls, given: Any) -> Any:
        listed = given if isinstance(given, dict) else dict.fromkeys(map(str, as_list(given)))
        return {name: (str(name), own) for name, own in listed.items()}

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
        return [name for name, spec in self.models.items() if spec.kind.family == "graph"]


def _own_graphs(cohort: CohortSpec, listed: Iterable[Recipe]) -> list[Recipe]:
    simulated = cohort.data is None and BUILT_IN[cohort.name].has_true_graph
    if not simulated or any(graph.kind == "true_graph" for graph in listed):
        return []
    return [GRAPH_KINDS["true_graph"](kind="true_graph", name="true_graph")]
