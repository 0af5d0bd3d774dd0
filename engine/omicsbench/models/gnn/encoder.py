"""Linear, GraphNorm, ReLU, Linear: from a gene's value in each layer to `width` channels."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Encoder(nn.Module):
    """GraphNorm(h) = weight * (h - a mean(h)) / rms(h - a mean(h)) + bias, over a patient's genes.

    With one value per gene, every channel of h is w x + b for the same x. Its moments then follow
    from those of x, and the first two layers are one scale and one shift per patient and channel.
    """

    def __init__(self, width: int, positional_features: int = 0, inputs: int = 1) -> None:
        super().__init__()
        self.expand = nn.Linear(inputs + positional_features, width)
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.mean_scale = nn.Parameter(torch.ones(width))
        self.mix = nn.Linear(width, width)

    def activations(self, x: Tensor, positions: Tensor | None = None) -> Tensor:
        """All but `mix`, which the caller may merge into its own next layer.

        Takes [patients, genes] and any [genes, features], and returns [genes, patients, width].
        With several layers, `x` is [patients, genes, layers].
        """
        if x.ndim == 3:
            return self._of_channels(x, positions)
        variance, mean = torch.var_mean(x, dim=1, correction=0, keepdim=True)
        centred, slope = x - mean, self.expand.weight[:, 0]
        variance, mean = variance * slope**2, torch.addcmul(self.expand.bias, mean, slope)
        if positions is not None:
            # In full precision, or the variance of the sum could round to below zero.
            with torch.autocast(x.device.type, enabled=False):
                placed = positions @ self.expand.weight[:, 1:].T
                mean, placed = mean + placed.mean(dim=0), placed - placed.mean(dim=0)
                shared = 2 * slope * (centred @ placed) / len(placed)
                variance = variance + shared + placed.square().mean(dim=0)
        offset = mean * (1 - self.mean_scale)
        gain = self.weight * torch.rsqrt(variance + offset**2 + 1e-5)
        h = centred.T.contiguous().unsqueeze(-1) * (gain * slope)
        if positions is not None:
            h = torch.addcmul(h, placed.unsqueeze(1), gain)
        return h.add_(torch.addcmul(self.bias, gain, offset)).relu_()

    def _of_channels(self, x: Tensor, positions: Tensor | None) -> Tensor:
        if positions is not None:
            x = torch.cat([x, positions.expand(len(x), -1, -1)], dim=2)
        h = self.expand(x.transpose(0, 1))
        h = h - self.mean_scale * h.mean(dim=0)
        return (self.weight * h * torch.rsqrt(h.square().mean(dim=0) + 1e-5) + self.bias).relu()

    def forward(self, x: Tensor, positions: Tensor | None = None) -> Tensor:
        return self.mix(self.activations(x, positions))


def linear(h: Tensor, weight: Tensor, bias: Tensor | None, before: nn.Linear | None) -> Tensor:
    """A linear map of `before(h)`. The two maps are multiplied, so `h` passes through only one."""
    if before is not None:
        weight, bias = weight @ before.weight, functional.linear(before.bias, weight, bias)
    return functional.linear(h, weight, bias)
