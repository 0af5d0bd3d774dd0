"""What a result folder's manifest.json says about the study that made it.

The names of the fields are the keys in the file, so they never change.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict

from omicsbench.core.arms import Variant
from omicsbench.core.contrasts import Asked, Contrast
from omicsbench.core.positive_class import likely_positive
from omicsbench.core.printable import cohort_size
from omicsbench.core.task import Task
from omicsbench.core.tasks import stored_task

Keys = dict[str, Any]  # of a study file or of a task, as JSON has them


class Stored(BaseModel):
    """Keys that no code reads, such as most of a study's, are carried along."""

    model_config = ConfigDict(extra="allow")


class StoredCohortKeys(Stored):
    name: str
    covariates: list[str]
    batch: str | None
    max_missing: int | float  # as it was written, because kept models are named by a hash of it
    impute: str
    graphs: list[Keys]  # each graph's keys

    def of_layer(self, name: str) -> Keys:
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
    models: dict[str, Keys]  # each model's axes
    seeds: list[int]
    margin: float

    def cohort(self, name: str) -> StoredCohortKeys:
        return next(cohort for cohort in self.cohorts if cohort.name == name)


class LayerFacts(Stored):
    genes: int
    transform: str


class CohortFacts(Stored):
    source: str
    input_hash: str
    network_hashes: dict[str, str] = {}
    patients: int
    genes: int  # of the first layer, as is `transform`
    outcome: Keys  # the task's state
    layers: dict[str, LayerFacts]  # of omics
    clinical: list[str]
    variants: dict[str, Variant]  # by name, those that questions added
    contrasts: list[Contrast]
    classes: list[str]  # in the order of the probabilities; empty for the other tasks
    sizes: dict[str, int]  # what its task counts: each class, or the events and the censored
    event_values: list[str]  # in survival, the cells that were read as an event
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

    def asked(self, answer_id: str) -> Asked:
        """What an entry in the column `question` of answers.csv stands for."""
        by_id = {contrast.asked.id: contrast.asked for contrast in self.contrasts}
        return by_id.get(answer_id, Asked(answer_id))

    def variant(self, model: str) -> Variant:
        """What a name in the results' column `model` stands for."""
        return self.variants.get(model) or Variant(model)

    @property
    def subsets(self) -> list[str]:
        """The variants on fewer genes or patients, which have a table of their own."""
        return [name for name, variant in self.variants.items() if variant.subset]

    def positive_class(self) -> str | None:
        """None unless the outcome is one of two classes."""
        if len(self.classes) != 2:
            return None
        return self.positive or likely_positive(self.sizes)

    def size(self) -> str:
        genes = {name: layer.genes for name, layer in self.layers.items()}
        return cohort_size(self.patients, bool(self.groups), self.sizes, genes, len(self.clinical))


class Manifest(Stored):
    study: StoredStudy
    source: Keys | None  # for `reload_study`; None if a table was given in memory
    cohorts: dict[str, CohortFacts]
    families: dict[str, str]  # by model
    graph_is_optional: list[str]  # the models that name what they take from a graph
    titles: dict[str, str]  # of the questions that were registered from outside, by name
    precision: str
    store: str
    versions: dict[str, str]

    @property
    def tasks(self) -> list[Task]:
        return [cohort.task for cohort in self.cohorts.values()]

    def title(self, asked: Asked) -> str:
        """Of a question from outside."""
        title = self.titles.get(asked.question) or asked.question
        return f"{title} ({asked.subject})" if asked.subject else title

    def independent_cohorts(self) -> list[str]:
        """Those without a leak and, of those with one metric that share patients, the largest."""
        counted: dict[str, CohortFacts] = {}
        for name, cohort in sorted(self.cohorts.items(), key=lambda item: -item[1].patients):
            sharing = (counted[other] for other in cohort.shares_patients_with if other in counted)
            if not cohort.leak and all(other.metric != cohort.metric for other in sharing):
                counted[name] = cohort
        return [name for name in self.cohorts if name in counted]
