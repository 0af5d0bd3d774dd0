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
_STRIP_COLUMNS = 128
_VALUES_IN_CACHE = 2**18  # an input up to this size is taken whole
_READS_WORTH_A_COPY = 40  # of the average row, above which copying it into strips pays

# A matrix whose entries are this near to its transpose's serves for the backward pass too.
_SYMMETRY_TOLERANCE = 1e-15


class Aggregation:
    """Multiplies [nodes, ...] tensors from the left by a [rows, nodes] matrix."""

    def __init__(
        self, matrix: sparse.sparray, device: torch.device, *, dense: bool | None = None
    ) -> None:
        def tensor(values: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
            return torch.tensor(values, dtype=dtype or torch.get_default_dtype(), device=device)

        self._csr = matrix.tocsr()
        self._device = device
        rows, nodes = matrix.shape
        is_dense = matrix.nnz > DENSE_ABOVE[device.type] * rows * nodes
        self.dense = is_dense if dense is None else dense
        self._in_strips = device.type == "cpu" and matrix.nnz > _READS_WORTH_A_COPY * nodes
        self.column_means = tensor(matrix.sum(axis=0) / rows)
        if self.dense:
            self._matrix = tensor(matrix.toarray())
        else:
            self._values = tensor(self._csr.data)
            self._columns = tensor(self._csr.indices, torch.int64)
            self._row_starts = tensor(self._csr.indptr[:-1], torch.int64)

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self)

    @cached_property
    def transposed(self) -> "Aggregation":
        is_square = self._csr.shape == self._csr.T.shape
        if is_square and abs(self._csr - self._csr.T).max() < _SYMMETRY_TOLERANCE:
            return self
        return Aggregation(self._csr.T, self._device, dense=self.dense)

    def multiply(self, x: Tensor) -> Tensor:
        flat = x.reshape(x.shape[0], -1)
        if self.dense:
            product = self._matrix.to(x.dtype) @ flat
        elif self._in_strips and flat.numel() > _VALUES_IN_CACHE:
            strips = flat.split(_STRIP_COLUMNS, dim=1)
            product = torch.cat([self._sparse_product(strip) for strip in strips], dim=1)
        else:
            product = self._sparse_product(flat)
        # Detached, because autograd forbids changing in place a view made inside a Function.
        return product.view(-1, *x.shape[1:]).detach()

    def _sparse_product(self, x: Tensor) -> Tensor:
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
        (gradient,) = gradients
        transposed = ctx.aggregation.transposed
        if torch.is_grad_enabled():  # for a second derivative
            return transposed(gradient), None
        return transposed.multiply(gradient), None
