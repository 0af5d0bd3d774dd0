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

_SIDE_DROPOUT = 0.5  # the share of the features off the graph that each step loses


class LayeredNetwork(nn.Module):
    """A graph network gets a channel per layer, and features off the graph join at the readout.

    One that takes a single value per gene gets a learnt mix of the channels. The clinical model's
    scores are added as they were fitted, so no dropout or decay reaches them.
    """

    clinical: Tensor  # [1 + terms, logits], from the intercept
    channels: Tensor  # [nodes, channels]: columns of the input
    beside: Tensor  # the columns of the omics features that are on no node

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
        self.omics = features.omics
        channels = features.channels if on_graph else np.arange(self.omics)[:, None]
        nodes, channel_count = channels.shape
        beside = np.setdiff1d(range(self.omics), channels)

        self.network = build(nodes, channel_count if takes_channels else 1)
        needs_mix = channel_count > 1 and not takes_channels
        self.mix = nn.Parameter(torch.ones(channel_count, 1)) if needs_mix else None
        self.side = nn.Parameter(torch.zeros(len(beside), clinical.shape[1]))

        self.register_buffer("clinical", torch.tensor(clinical, dtype=self.side.dtype))
        # A layer that lacks a gene has -1 there, and reads the zero that `forward` appends.
        channels = channels % (self.omics + 1)
        self.register_buffer("channels", torch.tensor(channels), persistent=False)
        self.register_buffer("beside", torch.tensor(beside, dtype=torch.int64), persistent=False)
        self.may_rebind_parameters = getattr(self.network, "may_rebind_parameters", False)
        self.is_replayable = getattr(self.network, "is_replayable", False)

    def forward(self, x: Tensor, graph: SharedGraph | None) -> Tensor | tuple[Tensor, Tensor]:
        on_nodes = functional.pad(x[:, : self.omics], (0, 1))[:, self.channels]
        with in_full_precision(x):
            if self.mix is not None:
                on_nodes = on_nodes @ self.mix / len(self.mix) ** 0.5
            linear_logits = self._linear_logits(x)
        inputs = precomputed(self.network, on_nodes.squeeze(2), graph)
        output = self.network(inputs, graph)
        if isinstance(output, tuple):  # the logits, and an extra loss
            return output[0] + linear_logits, output[1]
        return output + linear_logits

    def _linear_logits(self, x: Tensor) -> Tensor:
        """What the features off the graph and the clinical model add."""
        off_graph = functional.dropout(x[:, self.beside], _SIDE_DROPOUT, self.training)
        logits = off_graph @ (self.side_gain * self.side)
        logits = logits / max(len(self.side), 1) ** 0.5
        intercept = self.clinical[0]
        logits = logits + intercept
        clinical_terms = x[:, self.omics :]
        coefficients = self.clinical[1:]
        return logits + clinical_terms @ coefficients
