"""An arm is a model on one graph or control. These are the words that name one."""

from typing import NamedTuple

NO_GRAPH = "none"  # the `graph` of a graph-free model
REAL = "real"  # the `control` of an arm that is no control
EMPTY = "empty"  # the control without edges

ARM = ["model", "graph", "control"]
CONFIGURATION = ["nodes", "settings"]  # the columns that tell an arm's configurations apart


class Variant(NamedTuple):
    """A study's model on all omics, on those and the clinical variables, or without one layer."""

    model: str
    with_clinical: bool = False
    without: str | None = None

    @property
    def name(self) -> str:
        """In the results' column `model`."""
        if self.without:
            return f"{self.model} without {self.without}"
        return f"{self.model} + clinical" if self.with_clinical else self.model


def arm_name(model: str, graph: str, control: str = REAL) -> str:
    name = model if graph == NO_GRAPH else f"{model} on {graph}"
    return name if control == REAL else f"{name} ({control} control)"
