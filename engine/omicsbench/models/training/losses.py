"""What networks minimise. Each loss is made from the training patients' labels."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from omicsbench.core.tasks import Classification, Regression, Survival

Loss = Callable[[Tensor, Tensor], Tensor]  # of a batch's logits and labels


class BalancedCrossEntropy:
    """Every class counts equally, however many of the training `labels` it has."""

    def __init__(self, labels: Tensor) -> None:
        counts = torch.bincount(labels)
        self._weights = len(labels) / (len(counts) * counts)

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(logits, labels, weight=self._weights)


class SquaredError:
    """On the standardised outcome."""

    def __init__(self, labels: Tensor) -> None:
        self._sd, self._mean = torch.std_mean(labels, correction=0)

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        outcome = ((labels - self._mean) / self._sd).to(logits.dtype)
        return functional.mse_loss(logits[:, 0], outcome) / 2


class PartialLikelihood:
    """Cox's, with Efron's handling of ties. A batch's patients are its risk sets."""

    def __init__(self, labels: Tensor) -> None:
        self._share_of_events = labels[:, 1].mean().float()

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        risks = logits[:, 0]
        times = labels[:, 0]
        events = labels[:, 1].to(logits.dtype)
        # [i, j] says whether j has an event at i's time.
        tied = (times[:, None] == times) * events
        # Efron: for the k-th of d tied events, counted from 0, each of the d weighs k / d less.
        earlier_ties = tied.tril(-1).sum(dim=1)
        tie_counts = tied.sum(dim=1).clamp(min=1)
        discount = earlier_ties / tie_counts * events
        # [i, j] is the weight of j in i's risk set.
        at_risk = (times[:, None] <= times).to(logits.dtype) - discount[:, None] * tied
        terms = torch.logsumexp(risks + at_risk.log(), dim=1) - risks
        return (terms * events).mean() / self._share_of_events


LOSSES: dict[str, Callable[[Tensor], Loss]] = {
    Classification.name: BalancedCrossEntropy,
    Regression.name: SquaredError,
    Survival.name: PartialLikelihood,
}
