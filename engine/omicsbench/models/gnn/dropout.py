"""Dropout for [nodes, patients, channels] tensors, where torch's own is a fifth of a CPU step."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """Cuts each 64-bit random number into four, so `p` is rounded to a multiple of 1/65,536."""

    def forward(self, input: Tensor) -> Tensor:
        if input.device.type != "cpu" or not self.training or self.p == 0:
            return functional.dropout(input, self.p, self.training)
        words = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[: input.numel()].view(input.shape)
        dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        # Clamping whole numbers to 0 or 1 is several times faster than a boolean mask.
        kept = draws.float().add_(_LEVELS // 2 + 1 - dropped).clamp_(0, 1)
        return input * kept.mul_(_LEVELS / (_LEVELS - dropped)).to(input.dtype)
