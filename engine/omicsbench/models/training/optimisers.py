"""AdamW on a clipped gradient, for a network's parameters as one vector or each by itself."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

GRADIENT_NORM = 0.5  # a longer gradient is scaled down to this length
_NORM_EPSILON = 1e-6  # added to the norm before dividing by it, as in torch's `clip_grad_norm_`


class OneVector:
    """The parameters become views of one vector.

    In networks this small, clipping and Adam otherwise spend longer visiting each parameter than
    updating it. It calls torch's function, since the class takes a second to load a compiler.
    """

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float) -> None:
        self._parameters = parameters
        self._weight_decay = weight_decay
        self._vector = torch.cat([parameter.detach().reshape(-1) for parameter in parameters])
        nn.utils.vector_to_parameters(self._vector, parameters)
        self._gradient = torch.zeros_like(self._vector)
        self._mean = torch.zeros_like(self._vector)
        self._mean_square = torch.zeros_like(self._vector)
        self._steps = torch.zeros((), dtype=torch.float32, device=self._vector.device)

    def descend(self, loss: Tensor, lr: float | Tensor) -> None:
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        gradient = torch.cat([part.reshape(-1) for part in parts], out=self._gradient)
        norm = torch.dot(gradient, gradient).sqrt_()
        shrink = GRADIENT_NORM / (norm + _NORM_EPSILON)
        gradient.mul_(shrink.clamp_(max=1))
        adamw(
            params=[self._vector],
            grads=[gradient],
            exp_avgs=[self._mean],
            exp_avg_sqs=[self._mean_square],
            max_exp_avg_sqs=[],
            state_steps=[self._steps],
            fused=True,
            lr=lr,
            weight_decay=self._weight_decay,
            # The class's defaults.
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )


class EachParameter:
    """For a user's module, which may rebind a parameter and so cut it loose from a vector."""

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float) -> None:
        self._parameters = parameters
        self._adam = torch.optim.AdamW(parameters, weight_decay=weight_decay, fused=False)

    def descend(self, loss: Tensor, lr: float | Tensor) -> None:
        self._adam.param_groups[0]["lr"] = lr
        self._adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, GRADIENT_NORM)
        self._adam.step()
