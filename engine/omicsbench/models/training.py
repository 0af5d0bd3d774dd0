"""The training loop that all neural models share."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from omicsbench.metrics import f1_macro, log_loss
from omicsbench.models.fitted import Fitted, Labelled, Predictor, Weights
from omicsbench.models.learner import Learner, precomputed
from omicsbench.models.shared_graph import SharedGraph

_EPOCHS_PER_HALVING = 50


@dataclass(frozen=True)
class Schedule:
    lr: float
    min_epochs: int
    max_epochs: int
    patience: int
    batch_size: int


def train(
    build: Callable[[], nn.Module],
    graph: SharedGraph | None,
    training: Labelled,
    validation: Labelled | None,
    schedule: Schedule,
    *,
    seed: int,
    device: str = "cpu",
    precision: str = "float32",
) -> Fitted:
    """Fit `build()` and restore its best epoch, by validation macro-F1 and then log loss.

    Without `validation`, it trains for `max_epochs` and keeps the last.
    """
    torch.manual_seed(seed)
    if graph:
        graph.flags.clear()
    # Batches have a generator of their own, so that all models see patients in the same order.
    rng = np.random.default_rng(seed)
    network = build().to(device)

    def inputs(values: np.ndarray) -> Tensor:
        return precomputed(network, torch.tensor(values, device=device), graph)

    x, x_validation = inputs(training.values), inputs((validation or training).values)
    labels = torch.tensor(training.labels, device=device)
    if any(map(nn.parameter.is_lazy, network.parameters())):
        with torch.no_grad():  # lazy layers take their shapes from a first call
            network.eval()(x[:2], graph)
    counts = torch.bincount(labels)
    class_weights = len(labels) / (len(counts) * counts)
    learner = Learner(network, graph, class_weights, lr=schedule.lr, precision=precision)
    halving = torch.optim.lr_scheduler.StepLR(learner.optimiser, _EPOCHS_PER_HALVING, 0.5)

    curve: list[dict[str, float]] = []
    best, best_epoch, last_gain = (-math.inf, -math.inf), 0, 0
    best_state: dict[str, Tensor] = {}
    flags: tuple[str, ...] = ()
    for epoch in range(1, schedule.max_epochs + 1):
        network.train()
        order = torch.tensor(rng.permutation(len(labels)), device=device)
        losses = [learner.step(x[rows], labels[rows]) for rows in _batches(order, schedule)]
        halving.step()
        if validation is None and epoch < schedule.max_epochs:
            continue
        probabilities = learner.probabilities(x_validation, schedule.batch_size)
        training_loss = torch.stack(losses).mean().item()
        if not (math.isfinite(training_loss) and np.isfinite(probabilities).all()):
            if not best_state:
                raise FloatingPointError("training diverged before any epoch was kept; lower lr")
            flags = ("diverged",)
            break
        truth = (validation or training).labels
        f1, loss = (score(truth, probabilities) for score in (f1_macro, log_loss))
        curve.append(
            {"training_loss": training_loss, "validation_f1_macro": f1, "validation_log_loss": loss}
        )
        f1 = round(f1, 9)  # equal scores from different confusions may differ in the last bit
        if f1 > best[0]:
            last_gain = epoch
        if (f1, -loss) > best:
            best, best_epoch = (f1, -loss), epoch
            best_state = deepcopy(network.state_dict())
        if epoch >= schedule.min_epochs and epoch - last_gain >= schedule.patience:
            break
    network.load_state_dict(best_state)

    def predict(values: np.ndarray) -> np.ndarray:
        return learner.probabilities(inputs(values), schedule.batch_size)

    weights = {
        name: value.numpy(force=True)
        for name, value in best_state.items()
        # A user's model may hold what NumPy cannot, and is never restored from these.
        if isinstance(value, Tensor)
        and value.layout == torch.strided
        and value.dtype != torch.bfloat16
    }
    flags = (*flags, *sorted(graph.flags if graph else ()))
    return Fitted(predict, weights, best_epoch, curve, flags, partial(_logits, network))


def restore(network: nn.Module, weights: Weights, graph: SharedGraph | None) -> Predictor:
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    @torch.no_grad()
    def predict(values: np.ndarray) -> np.ndarray:
        return _logits(network, torch.tensor(values), graph).softmax(dim=1).numpy()

    return predict


def _logits(network: nn.Module, x: Tensor, graph: SharedGraph | None) -> Tensor:
    precompute = getattr(network.eval(), "precompute", None)
    output = network(precompute(x, graph) if precompute else x, graph)
    return output[0] if isinstance(output, tuple) else output


def _batches(order: Tensor, schedule: Schedule) -> tuple[Tensor, ...]:
    # A last batch of one patient joins the batch before it: batch norm has no variance for one.
    return order.tensor_split(list(range(schedule.batch_size, len(order) - 1, schedule.batch_size)))
