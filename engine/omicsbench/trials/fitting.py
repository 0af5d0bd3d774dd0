"""Fits one trial's model. Test rows are not among the arguments: they only reach `predict`."""

import pkgutil
import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from omicsbench.models.fitted import Fitted, Labelled
from omicsbench.models.kind import ModelKind
from omicsgraph.graph import Graph

if TYPE_CHECKING:
    from omicsbench.models.shared_graph import SharedGraph

_GRAPHS_KEPT = 4


@dataclass(frozen=True)
class Fitting:
    kind: ModelKind
    settings: dict[str, Any]
    seed: int | None
    precision: str


@contextmanager
def ready_to_fit(kind: ModelKind) -> Iterator[None]:
    """One thread a trial: workers fill the cores, and no result depends on their number."""
    with kind.source.importable() if kind.source else nullcontext():
        # Imported before the limit is set, which only reaches libraries that are already loaded.
        pkgutil.resolve_name(kind.entry)
        with threadpool_limits(1):
            yield


def fit(
    how: Fitting,
    training: Labelled,
    validation: Labelled | None,
    graph: Graph | None,
    device: str = "cpu",
) -> Fitted:
    entry, settings = pkgutil.resolve_name(how.kind.entry), deepcopy(how.settings)
    if how.kind.source:  # a user's code may draw from the global generators
        random.seed(how.seed or 0)
        np.random.seed(how.seed or 0)  # noqa: NPY002
    if how.kind.neural:
        shared = shared_graph(graph, device) if graph else None
        return _train(how, entry, settings, training, validation, shared, device)
    if graph:
        return entry(training, validation, graph.to_scipy(), **settings)
    if not how.kind.source:
        return entry(training, **settings)

    from omicsbench.models.estimators import fit_estimator

    seeded = {"random_state": how.seed} if how.kind.seeded else {}
    return fit_estimator(entry(**settings, **seeded), training)


def _train(
    how: Fitting,
    entry: Any,
    settings: dict[str, Any],
    training: Labelled,
    validation: Labelled | None,
    graph: "SharedGraph | None",
    device: str,
) -> Fitted:
    # Workers that fit only classical models are spared importing torch.
    from omicsbench.models.training import Schedule, train
    from omicsbench.models.user_network import UserNetwork

    schedule = Schedule(**{field.name: settings.pop(field.name) for field in fields(Schedule)})
    genes, classes = training.values.shape[1], int(training.labels.max()) + 1

    def build() -> Any:
        network = entry(genes, classes, **settings)
        return UserNetwork(network, how.kind.input, classes) if how.kind.input else network

    seed, precision = how.seed or 0, how.precision
    return train(
        build, graph, training, validation, schedule, seed=seed, device=device, precision=precision
    )


def shared_graph(graph: Graph, device: str) -> "SharedGraph":
    return _shared_graph(_ByContent(graph), device)


class _ByContent(str):
    """A cache key for a graph: its content hash."""

    graph: Graph

    def __new__(cls, graph: Graph) -> "_ByContent":
        key = super().__new__(cls, graph.content_hash)
        key.graph = graph
        return key


@lru_cache(_GRAPHS_KEPT)
def _shared_graph(key: _ByContent, device: str) -> "SharedGraph":
    from omicsbench.models.shared_graph import SharedGraph

    graph = key.graph
    # Relative to the strongest edge, which then counts as much as a self-loop in any unit.
    weight = graph.weight / graph.weight.max() if graph.edge_count else None
    return SharedGraph(len(graph.node), graph.edge_index, weight, device=device)
