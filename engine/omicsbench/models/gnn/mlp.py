"""A multilayer perceptron on the selected genes, with no graph."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn


def perceptron(
    widths: Sequence[int], classes: int, *, dropout: float, norm: type[nn.Module] | None
) -> nn.Sequential:
    """Linear, optional norm, ReLU and AlphaDropout per hidden layer, then Linear."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers.append(nn.Linear(inputs, outputs))
        if norm is not None:
            layers.append(norm(outputs))
        layers.append(nn.ReLU())
        layers.append(nn.AlphaDropout(dropout))
    layers.append(nn.Linear(widths[-1], classes))
    return nn.Sequential(*layers)


class MLP(nn.Module):
    is_replayable = True

    def __init__(
        self, nodes: int, classes: int, *, hidden: Sequence[int], batch_norm: bool, dropout: float
    ) -> None:
        super().__init__()
        norm = nn.BatchNorm1d if batch_norm else None
        self.layers = perceptron([nodes, *hidden], classes, dropout=dropout, norm=norm)

    def forward(self, x: Tensor, graph: None = None) -> Tensor:
        return self.layers(x)
