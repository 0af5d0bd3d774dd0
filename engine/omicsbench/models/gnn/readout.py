"""Readouts: from [genes, patients, channels] to [patients, classes]."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from omicsbench.models.gnn.mlp import perceptron


def in_full_precision(h: Tensor) -> torch.autocast:
    """For readouts. Patients' means over genes differ by less than bf16 can tell apart."""
    return torch.autocast(h.device.type, enabled=False)


class MeanReadout(nn.Module):
    """The mean over genes, then Linear. It cannot tell which gene is which."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.head = nn.Linear(width, classes)

    def forward(self, h: Tensor) -> Tensor:
        with in_full_precision(h):
            pooled = h.mean(dim=0, dtype=self.head.weight.dtype)
            return self.head(pooled)


class FlattenReadout(nn.Module):
    """LayerNorm over all genes and channels, then a perceptron.

    With thousands of inputs, one Adam step moves a hidden unit far enough to silence it for good.
    `head_norm` prevents that with a LayerNorm before each ReLU.
    """

    def __init__(
        self, inputs: int, classes: int, *, head: Sequence[int], head_norm: bool, dropout: float
    ) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(inputs)
        norm = nn.LayerNorm if head_norm else None
        self.head = perceptron([inputs, *head], classes, dropout=dropout, norm=norm)

    def forward(self, h: Tensor) -> Tensor:
        with in_full_precision(h):
            by_patient = h.transpose(0, 1).flatten(1).to(self.norm.weight.dtype)
            by_patient = self.norm(by_patient)
            return self.head(by_patient)


def make_readout(
    nodes: int, width: int, classes: int, *, readout: str, **head: Any
) -> MeanReadout | FlattenReadout:
    """`head` has the settings that only `flatten` takes."""
    if readout == "mean":
        return MeanReadout(width, classes)
    return FlattenReadout(nodes * width, classes, **head)
