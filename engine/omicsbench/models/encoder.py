"""Linear, GraphNorm, ReLU, Linear: from one value per gene to `width` channels."""

import torch
from torch import Tensor, nn


class Encoder(nn.Module):
    """GraphNorm(h) = weight * (h - a mean(h)) / rms(h - a mean(h)) + bias, over a patient's genes.

    Every channel of h is w x + b for the same x, so its moments follow from those of x, and the
    first two layers are one scale and one shift per patient and channel.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.expand = nn.Linear(1, width)
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.mean_scale = nn.Parameter(torch.ones(width))
        self.mix = nn.Linear(width, width)

    def activations(self, x: Tensor) -> Tensor:
        """All but `mix`, which the caller may merge into its own next layer.

        Takes [patients, genes] and returns [genes, patients, width].
        """
        variance, mean = torch.var_mean(x, dim=1, correction=0, keepdim=True)
        slope = self.expand.weight.T
        offset = torch.addcmul(self.expand.bias, mean, slope) * (1 - self.mean_scale)
        gain = self.weight * torch.rsqrt(variance * slope**2 + offset**2 + 1e-5)
        centred = (x - mean).T.contiguous().unsqueeze(-1)
        return (centred * (gain * slope)).add_(torch.addcmul(self.bias, gain, offset)).relu_()
