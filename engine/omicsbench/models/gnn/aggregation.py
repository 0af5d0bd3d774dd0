"""Neighbourhood sums for a whole batch, as one product with a fixed matrix."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

# The share of non-zero entries above which the dense product is used. It is fixed, not timed at
# run time, so that a seed gives the same sums on every run. docs/benchmarks.md has the crossovers.
DENSE_ABOVE = {"cpu": 0.25, "cuda": 0.01}
# Where every row is read many times, a CPU gains by taking columns in strips that stay in cache.
_STRIP, _VALUES_IN_CACHE, _READS_WORTH_A_COPY = 128, 2**18, 40


class Aggregation:
    """Multiplies [nodes, ...] tensors from the left by a [rows, nodes] matrix."""

    def __init__(
        self, matrix: sparse.sparray, device: torch.device, *, dense: bool | None = None
    ) -> None:
        def tensor(values: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
            return torch.tensor(values, dtype=dtype or torch.get_default_dtype(), device=device)

        self._source, self._device = matrix.tocsr(), device
        rows, nodes = matrix.shape
        is_full = matrix.nnz > DENSE_ABOVE[device.type] * rows * nodes
        self.dense = is_full if dense is None else dense
        self._in_strips = device.type == "cpu" and matrix.nnz > _READS_WORTH_A_COPY * nodes
        self.column_means = tensor(matrix.sum(axis=0) / rows)
        if self.dense:
            self._matrix = tensor(matrix.toarray())
        else:
            self._values = tensor(self._source.data)
            self._columns = tensor(self._source.indices, torch.int64)
            self._row_starts = tensor(self._source.indptr[:-1], torch.int64)

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self)

    @cached_property
    def transposed(self) -> "Aggregation":
        square = self._source.shape == self._source.T.shape
        if square and abs(self._source - self._source.T).max() < 1e-15:
            return self
        return Aggregation(self._source.T, self._device, dense=self.dense)

    def multiply(self, x: Tensor) -> Tensor:
        flat = x.reshape(x.shape[0], -1)
        if self.dense:
            product = self._matrix.to(x.dtype) @ flat
        elif self._in_strips and flat.numel() > _VALUES_IN_CACHE:
            product = torch.cat([self._sparse(strip) for strip in flat.split(_STRIP, dim=1)], dim=1)
        else:
            product = self._sparse(flat)
        # Detached, because autograd forbids changing in place a view made inside a Function.
        return product.view(-1, *x.shape[1:]).detach()

    def _sparse(self, x: Tensor) -> Tensor:
        # A weighted bag of rows is a CSR product, with a faster kernel than torch.sparse has.
        weights = self._values.to(x.dtype)
        return functional.embedding_bag(
            self._columns, x.contiguous(), self._row_starts, mode="sum", per_sample_weights=weights
        )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, aggregation: Aggregation) -> Tensor:
        ctx.aggregation = aggregation
        return aggregation.multiply(x.detach())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        transposed = ctx.aggregation.transposed
        product = transposed if torch.is_grad_enabled() else transposed.multiply
        return product(gradients[0]), None
