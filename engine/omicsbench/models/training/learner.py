"""One training step, and prediction, for any of the neural models."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.isolation import is_isolated
from omicsbench.models.training.optimisers import EachParameter, OneVector
from omicsbench.models.training.replay import Replay


class Learner:
    """A network with its graph, loss and optimiser."""

    def __init__(
        self,
        network: nn.Module,
        graph: SharedGraph | None,
        loss: Callable[[Tensor, Tensor], Tensor],
        *,
        lr: float,
        weight_decay: float = 0,
        device: str = "cpu",
        precision: str = "float32",
    ) -> None:
        self.device = torch.device(device)
        self.network = network.to(self.device)
        self.lr = lr
        self._graph = graph
        self._loss = loss
        self._bf16 = precision == "mixed"
        self._parameters = [
            parameter for parameter in network.parameters() if parameter.requires_grad
        ]

        may_rebind = getattr(network, "may_rebind_parameters", False)
        optimiser = EachParameter if may_rebind else OneVector
        self._optimiser = optimiser(self._parameters, weight_decay)

        # Only if it says so: what a module decides in Python, a replay would not decide again.
        replays = self.device.type == "cuda" and getattr(network, "is_replayable", False)
        self._replay = Replay() if replays else None
        # A replayed step reads its rate from the GPU.
        self._replayed_lr = torch.zeros((), dtype=torch.float32, device=self.device)

    def step(self, x: Tensor, labels: Tensor) -> Tensor:
        """One update. The loss stays on the device, so that no step waits for the host."""
        if self._replay:
            self._replayed_lr.fill_(self.lr)
            return self._replay.run(self._update, x, labels)
        return self._update(x, labels)

    def _update(self, x: Tensor, labels: Tensor) -> Tensor:
        logits, extra_loss = self._forward(x)
        loss = self._loss(logits, labels)
        if extra_loss is not None:
            loss = loss + extra_loss
        if is_isolated.get():
            _require_known_parameters(loss, self._parameters)
        self._optimiser.descend(loss, self._replayed_lr if self._replay else self.lr)
        return loss.detach()

    @torch.no_grad()
    def logits(self, x: Tensor, batch_size: int) -> Tensor:
        self.network.eval()
        return torch.cat([self._forward(batch)[0] for batch in x.split(batch_size)])

    def _forward(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16):
            output = self.network(x, self._graph)
        if isinstance(output, tuple):
            logits, extra_loss = output
            return logits.to(x.dtype), extra_loss
        return output.to(x.dtype), None


def _require_known_parameters(loss: Tensor, known: list[nn.Parameter]) -> None:
    """A parameter that the optimiser lacks would keep its random start."""
    known_ids = {id(parameter) for parameter in known}
    pending: list[Any] = [loss.grad_fn]  # nodes of the autograd graph
    visited = {None, loss.grad_fn}
    while pending:
        node = pending.pop()
        leaf = getattr(node, "variable", None)
        if isinstance(leaf, nn.Parameter) and id(leaf) not in known_ids:
            raise ValueError(
                f"a parameter of shape {list(leaf.shape)} would never be trained; make it in "
                "__init__ or in the first call, and keep it as an attribute or in an nn.ModuleList"
            )
        inputs = {function for function, _ in getattr(node, "next_functions", ())}
        unvisited = inputs - visited
        visited.update(unvisited)
        pending.extend(unvisited)


def precomputed(network: nn.Module, x: Tensor, graph: SharedGraph | None) -> Tensor:
    """What `network` takes for `x`. Some models have a part without weights, which runs once."""
    precompute = getattr(network, "precompute", None)
    return precompute(x, graph) if precompute else x
