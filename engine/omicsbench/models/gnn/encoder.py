"""Linear, GraphNorm, ReLU, Linear: from a gene's value in each layer to `width` channels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_EPSILON = 1e-5  # added to the variance, as in PyG's `GraphNorm`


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
        x_variance, x_mean = torch.var_mean(x, dim=1, correction=0, keepdim=True)
        centred = x - x_mean
        slope = self.expand.weight[:, 0]

        # The moments of h over each patient's genes.
        variance = x_variance * slope**2
        mean = torch.addcmul(self.expand.bias, x_mean, slope)
        if positions is not None:
            # In full precision, or the variance of the sum could round to below zero.
            with torch.autocast(x.device.type, enabled=False):
                positional = positions @ self.expand.weight[:, 1:].T
                mean = mean + positional.mean(dim=0)
                positional = positional - positional.mean(dim=0)
                twice_covariance = 2 * slope * (centred @ positional) / len(positional)
                variance = variance + twice_covariance + positional.square().mean(dim=0)

        remaining_mean = mean * (1 - self.mean_scale)
        gain = self.weight * torch.rsqrt(variance + remaining_mean**2 + _EPSILON)
        h = centred.T.contiguous().unsqueeze(-1) * (gain * slope)
        if positions is not None:
            h = torch.addcmul(h, positional.unsqueeze(1), gain)
        shift = torch.addcmul(self.bias, gain, remaining_mean)
        return h.add_(shift).relu_()

    def _of_channels(self, x: Tensor, positions: Tensor | None) -> Tensor:
        if positions is not None:
            x = torch.cat([x, positions.expand(len(x), -1, -1)], dim=2)
        h = self.expand(x.transpose(0, 1))
        h = h - self.mean_scale * h.mean(dim=0)
        h = self.weight * h * torch.rsqrt(h.square().mean(dim=0) + _EPSILON)
        h = h + self.bias
        return h.relu()

    def forward(self, x: Tensor, positions: Tensor | None = None) -> Tensor:
        return self.mix(self.activations(x, positions))


def linear(h: Tensor, weight: Tensor, bias: Tensor | None, before: nn.Linear | None) -> Tensor:
    """A linear map of `before(h)`. The two maps are multiplied, so `h` passes through only one."""
    if before is None:
        return functional.linear(h, weight, bias)
    merged_weight = weight @ before.weight
    merged_bias = functional.linear(before.bias, weight, bias)
    return functional.linear(h, merged_weight, merged_bias)
