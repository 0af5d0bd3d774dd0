"""Neighbourhood sums for a whole batch, as one product with a fixed symmetric matrix."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

# The share of non-zero entries above which the dense product is used. It is fixed, not timed at
# run time, so that a seed gives the same sums on every run. docs/benchmarks.md has the CPU's
# crossover; a GPU's dense products are relatively far cheaper.
DENSE_ABOVE = {"cpu": 0.25, "cuda": 0.01}


class Aggregation:
    """Multiplies [nodes, ...] tensors from the left by a symmetric [nodes, nodes] matrix."""

    def __init__(
        self, matrix: sparse.csr_array, device: torch.device, *, dense: bool | None = None
    ) -> None:
        def tensor(values: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
            return torch.tensor(values, dtype=dtype or torch.get_default_dtype(), device=device)

        nodes = matrix.shape[0]
        self.dense = matrix.nnz > DENSE_ABOVE[device.type] * nodes**2 if dense is None else dense
        self.row_sums = tensor(matrix.sum(axis=1))
        if self.dense:
            self._matrix = tensor(matrix.toarray())
        else:
            self._values = tensor(matrix.data)
            self._columns = tensor(matrix.indices, torch.int64)
            self._row_starts = tensor(matrix.indptr[:-1], torch.int64)

    def __call__(self, x: Tensor) -> Tensor:
        return _SymmetricProduct.apply(x, self)

    def multiply(self, x: Tensor) -> Tensor:
        flat = x.reshape(x.shape[0], -1).contiguous()
        if self.dense:
            product = self._matrix.to(x.dtype) @ flat
        else:
            # A weighted bag of rows is a CSR product, with a faster kernel than torch.sparse has.
            weights = self._values.to(x.dtype)
            product = functional.embedding_bag(
                self._columns, flat, self._row_starts, mode="sum", per_sample_weights=weights
            )
        # Detached, because autograd forbids changing in place a view made inside a Function.
        return product.view(x.shape).detach()


class _SymmetricProduct(torch.autograd.Function):
    """The matrix is its own transpose, so the backward pass is the same product."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, aggregation: Aggregation) -> Tensor:
        ctx.aggregation = aggregation
        return aggregation.multiply(x.detach())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        aggregation = ctx.aggregation
        product = aggregation if torch.is_grad_enabled() else aggregation.multiply
        return product(gradients[0]), None
