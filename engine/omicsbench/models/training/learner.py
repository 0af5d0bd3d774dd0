"""One training step, and prediction, for any of the neural models."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.isolation import is_isolated
from omicsbench.models.training.replay import Replay

GRADIENT_NORM = 0.5  # a longer gradient is scaled down to this length
_NORM_EPSILON = 1e-6  # added to the norm before dividing by it, as in torch's `clip_grad_norm_`


class Learner:
    """A network with its graph, loss and optimiser.

    Our models' parameters become views of one vector. In networks this small, clipping and Adam
    otherwise spend longer visiting each parameter than updating it.
    """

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

        self._vector: Tensor | None = None
        # A user's module may rebind a parameter, which would cut it loose from the vector.
        if not getattr(network, "may_rebind_parameters", False):
            self._vector = _as_one_vector(self._parameters)

        # Only if it says so: what a module decides in Python, a replay would not decide again.
        replays = self.device.type == "cuda" and getattr(network, "is_replayable", False)
        self._replay = Replay() if replays else None
        # A replayed step reads its rate from the GPU.
        rate = torch.zeros((), dtype=torch.float32, device=self.device) if replays else lr
        optimised = self._parameters if self._vector is None else [self._vector]
        self._optimiser = torch.optim.AdamW(
            optimised, lr=rate, weight_decay=weight_decay, fused=self._vector is not None
        )

    def step(self, x: Tensor, labels: Tensor) -> Tensor:
        """One update. The loss stays on the device, so that no step waits for the host."""
        (group,) = self._optimiser.param_groups
        if self._replay:
            group["lr"].fill_(self.lr)
            return self._replay.run(self._update, x, labels)
        group["lr"] = self.lr
        return self._update(x, labels)

    def _update(self, x: Tensor, labels: Tensor) -> Tensor:
        logits, extra_loss = self._forward(x)
        loss = self._loss(logits, labels)
        if extra_loss is not None:
            loss = loss + extra_loss
        if is_isolated.get():
            _require_known_parameters(loss, self._parameters)
        if self._vector is None:
            self._optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self._parameters, GRADIENT_NORM)
        else:
            parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
            gradient = torch.cat([part.reshape(-1) for part in parts], out=self._vector.grad)
            norm = torch.dot(gradient, gradient).sqrt_()
            shrink = GRADIENT_NORM / (norm + _NORM_EPSILON)
            gradient.mul_(shrink.clamp_(max=1))
        if self._replay:  # torch refuses a recording without this, and warns of it outside one
            self._optimiser.param_groups[0]["capturable"] = torch.cuda.is_current_stream_capturing()
        self._optimiser.step()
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


def _as_one_vector(parameters: list[nn.Parameter]) -> Tensor:
    """Make the parameters views of a new vector, which has room for its gradient."""
    vector = torch.cat([parameter.detach().reshape(-1) for parameter in parameters])
    nn.utils.vector_to_parameters(vector, parameters)
    vector.grad = torch.zeros_like(vector)
    return vector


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
