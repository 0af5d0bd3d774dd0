"""An arm is a model on one graph or control. These are the words that name one."""

from typing import NamedTuple

NO_GRAPH = "none"  # the `graph` of a graph-free model
REAL = "real"  # the `control` of an arm that is no control

GENES = "genes"
PATIENTS = "patients"
ARM = ["model", "graph", "control"]
CONFIGURATION = ["nodes", "settings"]  # the columns that tell an arm's configurations apart


class ArmKey(NamedTuple):
    model: str  # a variant's name
    graph: str = NO_GRAPH
    control: str = REAL

    @property
    def name(self) -> str:
        return arm_name(self.model, self.graph, self.control)

    def named(self, prefix: str = "") -> dict[str, str]:
        """As the columns of a table."""
        return {f"{prefix}model": self.model, f"{prefix}graph": self.graph}


class Variant(NamedTuple):
    """A study's model as it is, or as a question needs it."""

    model: str
    with_clinical: bool = False
    without: str | None = None  # a layer
    control: str | None = None  # what else a question has changed, to have a rival
    subset: str | None = None  # GENES or PATIENTS, if that change is to have fewer of them

    @property
    def name(self) -> str:
        """In the results' column `model`."""
        if self.control:
            return f"{self.model} ({self.control})"
        if self.without:
            return f"{self.model} without {self.without}"
        return f"{self.model} + clinical" if self.with_clinical else self.model

    @property
    def is_plain(self) -> bool:
        """Whether it is the model as the study gives it."""
        return self.name == self.model

    @property
    def is_only_a_rival(self) -> bool:
        """Whether it ran to be compared with, and is never recommended."""
        return bool(self.without or self.control)


def arm_name(model: str, graph: str, control: str = REAL) -> str:
    name = model if graph == NO_GRAPH else f"{model} on {graph}"
    return name if control == REAL else f"{name} ({control} control)"
