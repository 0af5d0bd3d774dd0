"""Gives any network a cohort's further layers and its clinical variables."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from omicsbench.core.features import Features
from omicsbench.models.gnn.readout import in_full_precision
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.training.learner import precomputed

_SIDE_DROPOUT = 0.5


class LayeredNetwork(nn.Module):
    """A graph network gets a channel per layer, and features off the graph join at the readout.

    One that takes a single value per gene gets a learnt mix of the channels. The clinical model's
    scores are added as they were fitted, so no dropout or decay reaches them.
    """

    clinical: Tensor  # [1 + terms, logits], from the intercept
    channels: Tensor
    beside: Tensor

    def __init__(
        self,
        build: Callable[[int, int], nn.Module],
        features: Features,
        clinical: np.ndarray,
        *,
        on_graph: bool,
        takes_channels: bool,
        side_gain: float = 1,
    ) -> None:
        """`build` takes the numbers of genes and of channels. `side_gain` scales `side`."""
        super().__init__()
        self.side_gain = side_gain
        channels = features.channels if on_graph else np.arange(features.omics)[:, None]
        beside, (nodes, count) = np.setdiff1d(range(features.omics), channels), channels.shape
        self.omics, self.network = features.omics, build(nodes, count if takes_channels else 1)
        self.mix = None if takes_channels or count == 1 else nn.Parameter(torch.ones(count, 1))
        self.side = nn.Parameter(torch.zeros(len(beside), clinical.shape[1]))
        self.register_buffer("clinical", torch.tensor(clinical, dtype=self.side.dtype))
        # A layer that lacks a gene reads the zero that `forward` appends.
        self.register_buffer("channels", torch.tensor(channels % (self.omics + 1)), False)
        self.register_buffer("beside", torch.tensor(beside, dtype=torch.int64), False)
        self.may_rebind_parameters = getattr(self.network, "may_rebind_parameters", False)
        self.is_replayable = getattr(self.network, "is_replayable", False)

    def forward(self, x: Tensor, graph: SharedGraph | None) -> Tensor | tuple[Tensor, Tensor]:
        on_nodes = functional.pad(x[:, : self.omics], (0, 1))[:, self.channels]
        with in_full_precision(x):
            on_nodes = on_nodes if self.mix is None else on_nodes @ self.mix / len(self.mix) ** 0.5
            side = functional.dropout(x[:, self.beside], _SIDE_DROPOUT, self.training)
            side = side @ (self.side_gain * self.side)
            added = side / max(len(self.side), 1) ** 0.5 + self.clinical[0]
            added = added + x[:, self.omics :] @ self.clinical[1:]
        output = self.network(precomputed(self.network, on_nodes.squeeze(2), graph), graph)
        return (output[0] + added, output[1]) if isinstance(output, tuple) else output + added
