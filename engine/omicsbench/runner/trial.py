"""One model fitted once."""

from dataclasses import dataclass

from omicsbench.core.task import Task
from omicsbench.fitting.spec import FitSpec
from omicsbench.models.data import Settings
from omicsbench.models.model import Model


@dataclass(frozen=True, slots=True)
class Trial:
    id: str
    cohort: str
    task: Task
    model_name: str  # in the study
    model: Model
    spec: FitSpec
    # What the planning has made of the spec.
    data: str  # the content hash of its TrialData
    graph: str | None  # a name in the store
    labels_chose_genes: bool = False
    seconds: float = 0  # estimated, on one core
    memory: int = 0  # estimated bytes

    @property
    def split(self) -> int:
        return self.spec.split.number

    @property
    def settings(self) -> Settings:
        return self.spec.settings

    @property
    def shared_fit(self) -> tuple[object, ...]:
        """Equal for the trials of a model that differ only in their settings."""
        return self.graph, *self.shared_across_graphs

    @property
    def shared_across_graphs(self) -> tuple[object, ...]:
        """Likewise, where their graphs may differ too."""
        return self.data, self.labels_chose_genes, self.spec.seed, self.spec.trains_on_validation

    @property
    def workers_of(self) -> str:
        """A user's model has worker processes to itself. Blank for those of the built-in ones."""
        return "" if self.model.is_built_in else self.model.name


Pack = list[Trial]  # of one model
