"""Dropout for [nodes, patients, channels] tensors, where torch's own is a fifth of a CPU step."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEVELS = 2**16  # the values that one 16-bit draw can take
_DRAWS_PER_WORD = 4  # of 64 bits


class Dropout(nn.Dropout):
    """Cuts each 64-bit random number into four, so `p` is rounded to a multiple of 1/65,536."""

    def forward(self, input: Tensor) -> Tensor:
        if input.device.type != "cpu" or not self.training or self.p == 0:
            return functional.dropout(input, self.p, self.training)
        word_count = (input.numel() + _DRAWS_PER_WORD - 1) // _DRAWS_PER_WORD
        words = torch.empty(word_count, dtype=torch.int64)
        words.random_(torch.iinfo(torch.int64).min, None)
        draws = words.view(torch.int16)[: input.numel()].view(input.shape)

        dropped_levels = min(round(self.p * _LEVELS), _LEVELS - 1)
        highest_dropped = torch.iinfo(torch.int16).min + dropped_levels - 1
        # Clamping whole numbers to 0 or 1 is several times faster than a boolean mask.
        mask = draws.float().add_(-highest_dropped).clamp_(0, 1)
        mask.mul_(_LEVELS / (_LEVELS - dropped_levels))
        return input * mask.to(input.dtype)
