"""A study's `graphs`."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny, ValidationInfo

from omicsbase.errors import require_known, require_unique, some
from omicsbase.schema import Listed, shorthand
from omicsbench.core.arms import NO_GRAPH
from omicsgraph import kinds
from omicsgraph.kinds.base import Recipe


class TrueGraph(Recipe):
    """The graph that a simulated cohort was generated from."""


GRAPH_KINDS: dict[str, type[Recipe]] = {**kinds.GRAPH_KINDS, "true_graph": TrueGraph}
_MOST_KINDS_NAMED = 15  # in a message


def _graph_of_its_kind(given: Any, info: ValidationInfo) -> Recipe:
    given = shorthand("kind")(given)
    if not isinstance(given, dict) or "kind" not in given:
        raise ValueError(f"a graph needs a kind: one of {some(GRAPH_KINDS, _MOST_KINDS_NAMED)}")
    kind = GRAPH_KINDS[require_known(str(given["kind"]), GRAPH_KINDS, "kind")]
    return kind.model_validate({"name": given["kind"], **given}, context=info.context)


def named_apart(graphs: list[Recipe]) -> list[Recipe]:
    require_unique((graph.name for graph in graphs), "two graphs have the name")
    if any(graph.name == NO_GRAPH for graph in graphs):
        raise ValueError(f"the name {NO_GRAPH!r} stands for graph-free models; choose another")
    return graphs


Graphs = Annotated[
    Listed[Annotated[SerializeAsAny[Recipe], BeforeValidator(_graph_of_its_kind)]],
    AfterValidator(named_apart),
]
