"""The keys of a study file, their defaults and their rules. docs/study-file.md describes them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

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

from omicsbench.cohorts.builtin import BUILT_IN, BuiltIn
from omicsbench.cohorts.spec import CohortFiles, Layout
from omicsbench.models.catalog import Training
from omicsbench.results.vocabulary import NO_GRAPH
from omicsbench.study.graphs import GRAPH_KINDS
from omicsbench.study.models import ModelSpec, require_search
from omicsbench.study.nodes import Nodes
from omicsbench.study.search import Search, Seed, is_range, with_ends
from omicsbench.study.tracking import Tracking
from omicsgraph.controls import CONTROLS
from omicsgraph.errors import require_known, require_unique, some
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


class Splits(Section):
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 3
    seed: Seed = 0
    column: str | None = None
    leave_out: str | None = None
    ogbench: bool = False

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = [
            self.column,
            self.leave_out,
            self.ogbench,
            {"folds", "repeats"} & self.model_fields_set,
        ]
        if sum(map(bool, ways)) > 1:
            raise ValueError("give either column, or folds and repeats, or leave_out, or ogbench")
        return self

    @property
    def is_single(self) -> bool:
        return self.column is not None or self.ogbench


def _named_splits(given: Any) -> Any:
    return {require_known(given, ["ogbench"], "splits"): True} if isinstance(given, str) else given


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


class CohortSpec(CohortFiles):
    name: Name
    nodes: Nodes | None = None
    graphs: Graphs | None = None

    @model_validator(mode="after")
    def _built_in_or_files(self) -> Self:
        given = self.model_fields_set & CohortFiles.model_fields.keys()
        if self.name in BUILT_IN and self.data is None:
            simulated = BUILT_IN[self.name].files is None
            if stray := given if simulated else given & Layout.model_fields.keys():
                raise ValueError(f"{self.name} is built in, and takes no {some(sorted(stray))}")
        elif not given:
            require_known(self.name, BUILT_IN, "built-in cohort")
        elif missing := [key for key in ("data", "label") if getattr(self, key) is None]:
            raise ValueError(
                f"a cohort with {some(sorted(given))} is read from files, "
                f"and also needs {some(missing)}"
            )
        return self

    @property
    def built_in(self) -> BuiltIn | None:
        return None if self.data else BUILT_IN[self.name]


def _read_training(given: Any, info: ValidationInfo) -> dict[str, Any]:
    """The keys that were given, as axes or ranges."""
    if isinstance(given, dict):
        require_search(given, info.data.get("search"))
    checked = Training.model_validate(with_ends(given) if isinstance(given, dict) else given)
    ranges = {key: one for key, one in (given or {}).items() if is_range(one)}
    return checked.model_dump(exclude_unset=True) | ranges


def _read_model(named: tuple[str, Any], info: ValidationInfo) -> ModelSpec:
    shared, search = info.data.get("training", {}), info.data.get("search")
    return ModelSpec.read(*named, shared, search, info.context or Path())


Model = Annotated[ModelSpec, PlainValidator(_read_model), PlainSerializer(ModelSpec.describe)]


class Study(Section):
    cohorts: Axis[Annotated[CohortSpec, BeforeValidator(shorthand("name"))]]
    splits: Annotated[Splits, BeforeValidator(_named_splits)] = Splits()
    nodes: Nodes = Nodes()
    graphs: Graphs = Field(default=["wgcna"], validate_default=True)
    controls: Listed[Annotated[str, one_of(CONTROLS, "control")]] = ["empty", "rewired"]
    search: Search | None = None
    training: Annotated[dict[str, Any], BeforeValidator(_read_training)] = {}
    models: dict[Name, Model] = Field(
        default=["gcn", "mlp", "elastic_net", "graphlinear"], min_length=1, validate_default=True
    )
    seeds: Axis[Seed] = [0]
    margin: Annotated[float, Field(gt=0, lt=1)] = 0.02
    gene_sets: Listed[InputFile] = []
    keep_matrices: bool = False
    tracking: Tracking | None = None
    # Enough to read the study again: its folder, and its text or, if they are plain, its keys.
    _source: dict[str, Any] | None = None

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
    simulated = cohort.built_in and cohort.built_in.files is None
    if not simulated or any(graph.kind == "true_graph" for graph in listed):
        return []
    return [GRAPH_KINDS["true_graph"](kind="true_graph", name="true_graph")]
