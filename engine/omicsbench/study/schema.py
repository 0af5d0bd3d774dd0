"""The keys of a study file, their defaults and their rules. docs/study-file.md describes them."""

from collections.abc import Iterable
from math import isnan
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic

from omicsbase.errors import require_known, require_unique, some
from omicsbase.schema import (
    Axis,
    InputFile,
    Listed,
    Name,
    Schema,
    as_list,
    one_of,
    shorthand,
)
from omicsbench.core.features import CLINICAL
from omicsbench.core.metrics import METRICS
from omicsbench.core.priors import GENE_GRAPH, KNOWN_CONTROLS
from omicsbench.models.training.grid import TrainingGrid
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.graphs import GRAPH_KINDS, Graphs, named_apart
from omicsbench.study.models import ModelSpec, require_search
from omicsbench.study.nodes import Nodes
from omicsbench.study.questions import JUDGES_OF_LAYERS
from omicsbench.study.search import Search, Seed, is_range, with_ends
from omicsbench.study.splits import Splits
from omicsbench.study.subsets import Subsets
from omicsbench.study.tracking import Tracking
from omicsgraph.kinds.base import Recipe
from omicsgraph.kinds.string import String

StudyKeys = dict[str, Any]  # the keys of a study file or of an entry in it, with their values
# Enough to read a study again: its "folder", and its "text" or, if they are plain, its "keys".
KeptSource = dict[str, Any]

DEFAULT_MODELS = ["resgcn", "ridge", "forest", "blend", "mlp", "elastic_net", "graphridge"]


def _named_splits(given: Any) -> Any:
    if isinstance(given, str):
        return {require_known(given, ["ogbench"], "splits"): True}
    return given


def _deciding_metric(name: str) -> str:
    """It must have a level of chance to be above."""
    able = [
        known
        for known, metric in METRICS.items()
        if metric.higher_is_better and not isnan(metric.chance(2))
    ]
    return require_known(name, able, "metric for verdicts")


def _read_training(given: Any, info: pydantic.ValidationInfo) -> StudyKeys:
    """The keys that were given, as axes or ranges."""
    axes = given
    if isinstance(given, dict):
        require_search(given, info.data.get("search"))
        axes = with_ends(given)
    checked = TrainingGrid.model_validate(axes)
    ranges = {key: value for key, value in (given or {}).items() if is_range(value)}
    return checked.model_dump(exclude_unset=True) | ranges


def _named_model(given: Any) -> tuple[str, Any]:
    if isinstance(given, type):
        return given.__name__, given
    return str(given), None


def _read_model(named: tuple[str, Any], info: pydantic.ValidationInfo) -> ModelSpec:
    name, given = named
    training = info.data.get("training", {})
    search = info.data.get("search")
    return ModelSpec.read(name, given, training, search, info.context or Path())


ModelEntry = Annotated[
    ModelSpec, pydantic.PlainValidator(_read_model), pydantic.PlainSerializer(ModelSpec.describe)
]


class Study(Schema):
    cohorts: Axis[Annotated[CohortSpec, pydantic.BeforeValidator(shorthand("name"))]]
    splits: Annotated[Splits, pydantic.BeforeValidator(_named_splits)] = Splits()
    nodes: Nodes = Nodes()
    graphs: Graphs = pydantic.Field(default=["wgcna"], validate_default=True)
    controls: Listed[Annotated[str, one_of(KNOWN_CONTROLS, "control")]] = list(
        GENE_GRAPH.usual_controls
    )
    positive_controls: bool = True
    search: Search | None = None
    training: Annotated[StudyKeys, pydantic.BeforeValidator(_read_training)] = {}
    models: dict[Name, ModelEntry] = pydantic.Field(
        default=DEFAULT_MODELS, min_length=1, validate_default=True
    )
    subsets: Subsets | None = None
    seeds: Axis[Seed] = [0]
    metric: Annotated[str, pydantic.AfterValidator(_deciding_metric)] | None = None
    margin: Annotated[float, pydantic.Field(gt=0, lt=1)] = 0.02
    precision: Literal["float32", "mixed"] = "float32"
    gene_sets: Listed[InputFile] = []
    keep_matrices: bool = False
    tracking: Tracking | None = None
    _source: KeptSource | None = None

    @pydantic.field_validator("models", mode="before")
    @classmethod
    def _pair_with_names(cls, given: Any) -> Any:
        listed = given if isinstance(given, dict) else dict(map(_named_model, as_list(given)))
        return {name: (str(name), entry) for name, entry in listed.items()}

    @pydantic.model_validator(mode="after")
    def _resolve_cohorts(self) -> Self:
        require_unique((cohort.name for cohort in self.cohorts), "two cohorts have the name")
        self._add_models_that_questions_need()
        for cohort in self.cohorts:
            cohort.nodes = cohort.nodes or self.nodes
            if cohort.graphs is None:
                cohort.graphs = named_apart([*_own_graphs(cohort, self.graphs), *self.graphs])
            species = cohort.built_in.species if cohort.built_in else None
            if species:
                cohort.graphs = [_of_species(graph, species) for graph in cohort.graphs]
        has_graphs = any(cohort.graphs for cohort in self.cohorts)
        if not has_graphs and "models" not in self.model_fields_set:
            for name in self.graph_models():
                del self.models[name]
        for cohort in self.cohorts:
            if not self.graph_models():
                cohort.graphs = []
            elif not cohort.graphs:
                raise ValueError(
                    f"{some(self.graph_models())} needs a graph, and {cohort.name!r} has none"
                )
        if self.subsets:
            self.subsets.models = self._models_of_subsets(self.subsets.models)
        return self

    def _models_of_subsets(self, named: list[str]) -> list[str]:
        """By default the classical ones, which are quick, or else all that take omics."""
        families = {name: spec.model.family for name, spec in self.models.items()}
        on_omics = [name for name in families if families[name] != CLINICAL]
        classical = [name for name in families if families[name] == "classical"]
        return [require_known(name, on_omics, "model") for name in named] or classical or on_omics

    def _add_models_that_questions_need(self) -> None:
        has_clinical = any(cohort.clinical for cohort in self.cohorts)
        has_layers = any(len(cohort.layers) > 1 for cohort in self.cohorts)
        judges = JUDGES_OF_LAYERS if has_layers else ()
        for name in (CLINICAL, *judges) if has_clinical else judges:
            if name not in self.models:
                self.models[name] = ModelSpec.built_in(name)
        baselines = [name for name, spec in self.models.items() if spec.model.family == CLINICAL]
        expected = [CLINICAL] if has_clinical else []
        if baselines != expected:
            raise ValueError(
                f"the model {CLINICAL!r} takes the variables that a cohort lists under clinical, "
                "and joins the study by itself under that name"
            )
        for name in judges:
            if self.models[name].model.prior:
                raise ValueError(f"the model named {name} judges layers, and takes no graph")

    def graph_models(self) -> list[str]:
        return [name for name, spec in self.models.items() if spec.model.prior]


def _of_species(graph: Recipe, species: int) -> Recipe:
    if isinstance(graph, String) and graph.species is None:
        return graph.model_copy(update={"species": species})
    return graph


def _own_graphs(cohort: CohortSpec, listed: Iterable[Recipe]) -> list[Recipe]:
    simulated = cohort.built_in and cohort.built_in.files is None
    if not simulated or any(graph.kind == "true_graph" for graph in listed):
        return []
    return [GRAPH_KINDS["true_graph"](kind="true_graph", name="true_graph")]
