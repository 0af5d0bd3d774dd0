"""A prior is what a model knows beside the data. Each kind brings its own controls."""

from collections.abc import Iterable, Sequence
from itertools import product

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsgraph.graphs.controls import CONTROLS, control_graph, control_recipe
from omicsgraph.graphs.graph import Graph


class Prior:
    """This one is no knowledge at all. A kind of prior overrides what it has.

    A study lists priors of every kind under `graphs`, and each is stored as a `Graph`.
    """

    name = ""  # also the family of the models that take it
    controls: tuple[str, ...] = ()  # that a study may name
    removal = ""  # the control that takes the prior away; the others shuffle it

    def __bool__(self) -> bool:
        """So that `if model.prior` asks whether it has one."""
        return bool(self.name)

    def arms(self, graphs: Sequence[str], controls: Sequence[str]) -> list[tuple[str, str]]:
        """Of a study's graphs and controls, the pairs that a model with this prior runs on."""
        return [(NO_GRAPH, REAL)]

    def features_reached(self, layer_sizes: Sequence[int]) -> int:
        """How many features decide what a model with this prior costs."""
        return sum(layer_sizes)

    def draw_control(self, real: Graph, control: str, seed: list[int]) -> Graph:
        raise NotImplementedError

    def control_recipe(self, control: str, seed: list[int]) -> dict[str, object]:
        """All that `draw_control` depends on, beside the real graph."""
        raise NotImplementedError


class GeneGraph(Prior):
    """A graph over the selected genes of a cohort's first layer."""

    name = "graph"
    controls = tuple(CONTROLS)
    removal = "empty"
    usual_controls = (removal, "rewired")

    def arms(self, graphs: Sequence[str], controls: Sequence[str]) -> list[tuple[str, str]]:
        return list(product(graphs, [REAL, *controls]))

    def features_reached(self, layer_sizes: Sequence[int]) -> int:
        """Further layers hardly add to it."""
        return layer_sizes[0]

    def draw_control(self, real: Graph, control: str, seed: list[int]) -> Graph:
        return control_graph(real, control, seed=seed)

    def control_recipe(self, control: str, seed: list[int]) -> dict[str, object]:
        return control_recipe(control, seed)


NO_PRIOR = Prior()
GENE_GRAPH = GeneGraph()

PRIORS = {prior.name: prior for prior in [GENE_GRAPH]}
KNOWN_CONTROLS = [control for prior in PRIORS.values() for control in prior.controls]
REMOVALS = [prior.removal for prior in PRIORS.values()]


def shuffles(controls: Iterable[str]) -> list[str]:
    """Those of `controls` that keep a prior, and scramble what it says."""
    return [control for control in controls if control != REAL and control not in REMOVALS]
