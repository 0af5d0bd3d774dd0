"""What a result folder's manifest.json says about the study that made it.

The names of the fields are the keys in the file, so they never change.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict

from omicsbench.core.arms import Variant
from omicsbench.core.positive_class import likely_positive
from omicsbench.core.printable import cohort_size
from omicsbench.core.task import Task
from omicsbench.core.tasks import stored_task


class Stored(BaseModel):
    """Keys that no code reads, such as most of a study's, are carried along."""

    model_config = ConfigDict(extra="allow")


class StoredCohortKeys(Stored):
    name: str
    covariates: list[str]
    batch: str | None
    max_missing: int | float  # as it was written, because kept models are named by a hash of it
    impute: str
    graphs: list[dict[str, Any]]  # each graph's keys

    def of_layer(self, name: str) -> dict[str, Any]:
        """The keys that were in effect for one layer."""
        keys = self.model_dump()
        return keys | keys.get("layers", {}).get(name, {})


class StoredSplits(Stored):
    folds: int
    repeats: int
    seed: int
    column: str | None
    leave_out: str | None
    ogbench: bool


class StoredStudy(Stored):
    """With every default filled in."""

    cohorts: list[StoredCohortKeys]
    splits: StoredSplits
    controls: list[str]
    search: dict[str, int] | None
    models: dict[str, dict[str, Any]]  # each model's axes
    seeds: list[int]
    margin: float

    def cohort(self, name: str) -> StoredCohortKeys:
        return next(one for one in self.cohorts if one.name == name)


class LayerFacts(Stored):
    genes: int
    transform: str


class CohortFacts(Stored):
    source: str
    input_hash: str
    network_hashes: dict[str, str] = {}
    patients: int
    genes: int  # of the first layer, as is `transform`
    outcome: dict[str, Any]  # the task's state
    layers: dict[str, LayerFacts]  # of omics
    clinical: list[str]
    variants: dict[str, Variant]  # by name, the models that take other layers than all omics
    classes: list[str]  # in survival, events and censored; in regression, none
    class_sizes: list[int]
    positive: str | None  # the class that the study names as such
    groups: int | None
    transform: str
    metric: str
    shares_patients_with: list[str]  # other cohorts of the study
    split_names: dict[str, str]  # of the sites that are left out, by number
    unscored_splits: dict[str, str]  # the names of those whose test part has no score, by number
    published_as: str | None  # if it is one of OgBench's cohorts, whole
    leak: str | None  # how its files let held-out patients reach the models
    notes: list[str]

    @property
    def task(self) -> Task:
        return stored_task(self.outcome).decided_by(self.metric)

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.classes, self.class_sizes, strict=True))

    def variant(self, model: str) -> Variant:
        """What a name in the results' column `model` stands for."""
        return self.variants.get(model) or Variant(model)

    def positive_class(self) -> str | None:
        """None unless the outcome is one of two classes."""
        if self.task.logits != 2:
            return None
        sizes = dict(zip(self.classes, self.class_sizes, strict=True))
        return self.positive or likely_positive(sizes)

    def size(self) -> str:
        sizes = dict(zip(self.classes, self.class_sizes, strict=True))
        genes = {name: layer.genes for name, layer in self.layers.items()}
        return cohort_size(self.patients, bool(self.groups), sizes, genes, len(self.clinical))


class Manifest(Stored):
    study: StoredStudy
    source: dict[str, Any] | None  # for `reload_study`; None if a table was given in memory
    cohorts: dict[str, CohortFacts]
    families: dict[str, str]  # by model
    graph_is_optional: list[str]  # the models that flag what they take from a graph
    precision: str
    store: str
    versions: dict[str, str]
