"""What networks minimise, by the names that tasks give."""

import torch
from torch import Tensor
from torch.nn import functional

from omicsbench.core.task import Classification


class BalancedCrossEntropy:
    """Every class counts equally, however many of the training `labels` it has."""

    def __init__(self, labels: Tensor) -> None:
        counts = torch.bincount(labels)
        self._weights = len(labels) / (len(counts) * counts)

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(logits, labels, weight=self._weights)

    @staticmethod
    def predictions(logits: Tensor) -> Tensor:
        return logits.softmax(dim=1)


LOSSES = {Classification.loss: BalancedCrossEntropy}
