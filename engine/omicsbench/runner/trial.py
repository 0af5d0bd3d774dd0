"""One model fitted once."""

from dataclasses import dataclass, replace

from omicsbench.core.task import Task
from omicsbench.fitting.data import TrialData
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.model import Model
from omicsgraph.graphs.graph import Graph


@dataclass(frozen=True, slots=True)
class Trial:
    id: str
    cohort: str
    split: int
    task: Task
    model_name: str  # in the study
    model: Model
    settings: Settings
    data: str  # the content hash of its TrialData
    graph: str | None  # a name in the store
    seed: int | None  # None for a model that draws nothing
    precision: str
    seconds: float = 0  # estimated, on one core
    memory: int = 0  # estimated bytes
    labels_chose_genes: bool = False
    trains_on_validation: bool = False  # and then it predicts only the test patients

    @property
    def shared_fit(self) -> tuple[object, ...]:
        """Equal for the trials of a model that differ only in their settings."""
        return self.data, self.graph, self.seed, self.labels_chose_genes, self.trains_on_validation

    @property
    def workers_of(self) -> str:
        """A user's model has worker processes to itself. Blank for those of the built-in ones."""
        return "" if self.model.is_built_in else self.model.name

    def training_data(self, data: TrialData, graph: Graph | None, device: str) -> TrainingData:
        return replace(
            data.for_training(self.task, graph, self.seed or 0),
            device=device,
            precision=self.precision,
            labels_chose_genes=self.labels_chose_genes,
            trains_on_validation=self.trains_on_validation,
        )


Pack = list[Trial]  # of one model
