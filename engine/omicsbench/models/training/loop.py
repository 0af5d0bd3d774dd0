"""Two ways to train a network: by epochs with early stopping, or for a fixed number of steps."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from omicsbench.core.flags import Flag
from omicsbench.models.data import TrainingData
from omicsbench.models.fitted import predictor_of
from omicsbench.models.gnn.shared_graph import shared_graph
from omicsbench.models.isolation import is_isolated
from omicsbench.models.training.fitted import FittedNetwork
from omicsbench.models.training.learner import Learner, precomputed
from omicsbench.models.training.losses import LOSSES

_EPOCHS_PER_HALVING = 50  # of the learning rate
_DIVERGED = "training diverged before any epoch was kept; lower lr"


@dataclass(frozen=True)
class Schedule:
    lr: float
    min_epochs: int
    max_epochs: int
    patience: int
    batch_size: int
    weight_decay: float = 0


class _Training:
    """A new network, with the patients that it is fitted on."""

    def __init__(
        self,
        build: Callable[[], nn.Module],
        data: TrainingData,
        batch_size: int,
        weight_decay: float,
    ) -> None:
        self._data = data
        self._batch_size = batch_size
        device = data.device
        self._graph = shared_graph(data.graph, device) if data.graph else None
        torch.manual_seed(data.seed)
        if self._graph:
            self._graph.flags.clear()
        # Batches have a generator of their own, so that all models see patients in the same order.
        self._rng = np.random.default_rng(data.seed)
        self.network = build().to(device)
        self._x = self.inputs(data.fitting.values)
        self._labels = torch.tensor(data.fitting.labels, device=device)
        self.likelihood = data.task.likelihood(data.fitting.labels)
        if is_isolated.get():  # a user's module may make parameters in its first call
            with torch.no_grad():
                self.network.eval()
                self.network(self._x[:batch_size], self._graph)
        loss = LOSSES[data.task.name](self._labels)
        self._learner = Learner(
            self.network,
            self._graph,
            loss,
            lr=0,  # each step sets it
            weight_decay=weight_decay,
            device=device,
            precision=data.precision,
        )

    @torch.no_grad()
    def inputs(self, values: np.ndarray) -> Tensor:
        x = torch.tensor(values, device=self._data.device)
        return precomputed(self.network, x, self._graph)

    def scores(self, x: Tensor) -> np.ndarray:
        return self._learner.logits(x, self._batch_size).cpu().numpy()

    def epoch(self) -> tuple[Tensor, ...]:
        """Its batches. A last one of one patient joins the one before: batch norm needs two."""
        order = torch.tensor(self._rng.permutation(len(self._labels)), device=self._data.device)
        boundaries = range(self._batch_size, len(order) - 1, self._batch_size)
        return order.tensor_split(list(boundaries))

    def full_batches(self) -> Iterator[Tensor]:
        """Without end. Each epoch leaves out the patients that do not fill a batch."""
        while True:
            batches = self.epoch()
            full_size = len(batches[0])
            for rows in batches:
                if len(rows) >= full_size:
                    yield rows

    def step(self, rows: Tensor, lr: float) -> Tensor:
        self._learner.lr = lr
        return self._learner.step(self._x[rows], self._labels[rows])

    def fitted(
        self, flags: tuple[Flag, ...], best_epoch: int | None, curve: list[dict[str, float]]
    ) -> FittedNetwork:
        state = {
            name: value.numpy(force=True)
            for name, value in self.network.state_dict().items()
            # A user's model may hold what NumPy cannot, and is never restored from these.
            if isinstance(value, Tensor)
            and value.layout == torch.strided
            and value.dtype != torch.bfloat16
        }
        scores = self.scores(self._x) if self.likelihood.link_reads_scores else np.zeros(0)
        state |= self.likelihood.link(scores)

        def scores_of(values: np.ndarray) -> np.ndarray:
            return self.scores(self.inputs(values))

        if self._graph:
            flags += tuple(sorted(self._graph.flags))
        return FittedNetwork(
            predict=predictor_of(self._data.task, state, scores_of),
            state=state,
            flags=flags,
            best_epoch=best_epoch,
            curve=curve,
            network=self.network,
            graph=self._data.graph,
        )


def train(build: Callable[[], nn.Module], data: TrainingData, schedule: Schedule) -> FittedNetwork:
    """Fit `build()`, and restore the epoch that the task prefers on the validation patients.

    Without any, it trains for `max_epochs` and keeps the last.
    """
    task = data.task
    judged = data.validation or data.training
    training = _Training(build, data, schedule.batch_size, schedule.weight_decay)
    x_judged = training.inputs(judged.values)
    # No metric that judges an epoch reads the baseline hazard, so any will do.
    link = training.likelihood.link(training.likelihood.zeros())

    curve: list[dict[str, float]] = []
    best_key = (math.inf, math.inf)  # of `task.preference`, where lower is better
    best_epoch = 0
    last_gain_epoch = 0
    best_state: dict[str, Tensor] = {}
    flags: tuple[Flag, ...] = ()
    for epoch in range(1, schedule.max_epochs + 1):
        training.network.train()
        halvings = (epoch - 1) // _EPOCHS_PER_HALVING
        lr = schedule.lr / 2**halvings
        losses = [training.step(rows, lr) for rows in training.epoch()]
        if data.validation is None and epoch < schedule.max_epochs:
            continue

        logits = training.scores(x_judged)
        training_loss = torch.stack(losses).mean().item()
        is_finite = math.isfinite(training_loss) and np.isfinite(logits).all()
        if not is_finite:
            if not best_state:
                raise FloatingPointError(_DIVERGED)
            flags = (Flag.DIVERGED,)
            break

        scores = task.validation_scores(judged.labels, task.predictions(link, logits))
        curve.append({"training_loss": training_loss, **scores})
        key = task.preference(scores)
        if key[0] < best_key[0]:  # a tie that is won does not renew the patience
            last_gain_epoch = epoch
        if key < best_key:
            best_key = key
            best_epoch = epoch
            best_state = deepcopy(training.network.state_dict())
        is_out_of_patience = epoch - last_gain_epoch >= schedule.patience
        if epoch >= schedule.min_epochs and is_out_of_patience:
            break

    training.network.load_state_dict(best_state)
    return training.fitted(flags, best_epoch, curve)


def train_for_steps(
    build: Callable[[], nn.Module],
    data: TrainingData,
    *,
    steps: int,
    lr: float,
    batch_size: int,
    weight_decay: float = 0,
) -> FittedNetwork:
    """The rate falls to 0 by a cosine. Nothing is chosen on a handful of validation patients."""
    training = _Training(build, data, batch_size, weight_decay)
    training.network.train()
    for step, rows in enumerate(islice(training.full_batches(), steps)):
        annealed_lr = lr * (1 + math.cos(math.pi * step / steps)) / 2
        loss = training.step(rows, annealed_lr)
    if not math.isfinite(loss.item()):
        raise FloatingPointError(_DIVERGED)
    return training.fitted(flags=(), best_epoch=None, curve=[])
