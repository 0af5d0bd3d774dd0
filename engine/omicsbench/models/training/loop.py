"""The training loop that all neural models share."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from omicsbench.models.data import TrainingData
from omicsbench.models.gnn.shared_graph import shared_graph
from omicsbench.models.training.fitted import FittedNetwork
from omicsbench.models.training.learner import Learner, precomputed
from omicsbench.models.training.losses import LOSSES

_EPOCHS_PER_HALVING = 50


@dataclass(frozen=True)
class Schedule:
    lr: float
    min_epochs: int
    max_epochs: int
    patience: int
    batch_size: int


def train(build: Callable[[], nn.Module], data: TrainingData, schedule: Schedule) -> FittedNetwork:
    """Fit `build()`, and restore the epoch that the task prefers on the validation patients.

    Without any, it trains for `max_epochs` and keeps the last.
    """
    task, device, judged = data.task, data.device, data.validation or data.training
    graph = shared_graph(data.graph, device) if data.graph else None
    torch.manual_seed(data.seed)
    if graph:
        graph.flags.clear()
    # Batches have a generator of their own, so that all models see patients in the same order.
    rng = np.random.default_rng(data.seed)
    network = build().to(device)

    @torch.no_grad()
    def inputs(values: np.ndarray) -> Tensor:
        return precomputed(network, torch.tensor(values, device=device), graph)

    def predict(x: Tensor) -> np.ndarray:
        return loss.predictions(learner.logits(x, schedule.batch_size)).cpu().numpy()

    x, x_judged = inputs(data.training.values), inputs(judged.values)
    labels = torch.tensor(data.training.labels, device=device)
    if any(map(nn.parameter.is_lazy, network.parameters())):
        with torch.no_grad():  # lazy layers take their shapes from a first call
            network.eval()(x[:2], graph)
    loss = LOSSES[task.loss](labels)
    learner = Learner(network, graph, loss, lr=schedule.lr, device=device, precision=data.precision)
    halving = torch.optim.lr_scheduler.StepLR(learner.optimiser, _EPOCHS_PER_HALVING, 0.5)

    curve: list[dict[str, float]] = []
    best, best_epoch, last_gain = (math.inf, math.inf), 0, 0
    best_state: dict[str, Tensor] = {}
    flags: tuple[str, ...] = ()
    for epoch in range(1, schedule.max_epochs + 1):
        network.train()
        order = torch.tensor(rng.permutation(len(labels)), device=device)
        losses = [learner.step(x[rows], labels[rows]) for rows in _batches(order, schedule)]
        halving.step()
        if data.validation is None and epoch < schedule.max_epochs:
            continue
        predictions, training_loss = predict(x_judged), torch.stack(losses).mean().item()
        if not (math.isfinite(training_loss) and np.isfinite(predictions).all()):
            if not best_state:
                raise FloatingPointError("training diverged before any epoch was kept; lower lr")
            flags = ("diverged",)
            break
        scores = task.validation_scores(judged.labels, predictions)
        curve.append({"training_loss": training_loss, **scores})
        key = task.preference(scores)
        if key[0] < best[0]:  # a tie that is won does not renew the patience
            last_gain = epoch
        if key < best:
            best, best_epoch, best_state = key, epoch, deepcopy(network.state_dict())
        if epoch >= schedule.min_epochs and epoch - last_gain >= schedule.patience:
            break
    network.load_state_dict(best_state)

    state = {
        name: value.numpy(force=True)
        for name, value in best_state.items()
        # A user's model may hold what NumPy cannot, and is never restored from these.
        if isinstance(value, Tensor)
        and value.layout == torch.strided
        and value.dtype != torch.bfloat16
    }
    flags = (*flags, *sorted(graph.flags if graph else ()))
    outcome = (lambda values: predict(inputs(values)), state, flags, best_epoch, curve)
    return FittedNetwork(*outcome, network=network, graph=data.graph)


def _batches(order: Tensor, schedule: Schedule) -> tuple[Tensor, ...]:
    # A last batch of one patient joins the batch before it: batch norm has no variance for one.
    return order.tensor_split(list(range(schedule.batch_size, len(order) - 1, schedule.batch_size)))
