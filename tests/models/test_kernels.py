import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric.transforms import AddLaplacianEigenvectorPE

from omicsbench.models.gnn import attention, positions
from omicsbench.models.gnn.aggregation import Aggregation
from omicsbench.models.gnn.attention import FusedAttention, check_kernels, cpu, kernels_for
from omicsbench.models.gnn.attention.plain import Drop, plain_attention
from omicsbench.models.gnn.dropout import Dropout
from omicsbench.models.gnn.shared_graph import SharedGraph
from pyg_reference import pyg_graph
from support import run_python

CPU, SEED = torch.device("cpu"), torch.tensor(7)
PAIRS = np.array(np.triu_indices(24, 1))
EDGES = PAIRS[:, np.random.default_rng(0).random(PAIRS.shape[1]) < 0.25]


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("rows", [9, 4])
def test_aggregation_passes_gradcheck(dense, rows):
    matrix = sparse.random_array((rows, 9), density=0.3, rng=np.random.default_rng(0))
    aggregate, x = Aggregation(matrix, CPU, dense=dense), torch.randn(9, 2, 2, requires_grad=True)
    np.testing.assert_allclose(
        aggregate(x).detach().flatten(1), matrix @ x.detach().flatten(1).numpy()
    )
    assert torch.autograd.gradcheck(aggregate, x)
    assert torch.autograd.gradgradcheck(aggregate, x)


def test_a_large_product_in_strips_equals_scipy():
    matrix = sparse.random_array((300, 300), density=0.2, rng=np.random.default_rng(0))
    x = torch.randn(300, 1000)
    np.testing.assert_allclose(Aggregation(matrix, CPU)(x), matrix @ x.numpy(), atol=1e-4)


def test_the_product_is_chosen_by_density():
    assert not SharedGraph(240, EDGES).normalised.dense
    assert SharedGraph(24, PAIRS).normalised.dense


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("drop", [Drop(0, SEED), Drop(0.4, SEED)])
def test_attention_passes_gradcheck(drop):
    torch.manual_seed(0)
    neighbours = SharedGraph(5, np.array([[0, 0, 1, 2], [1, 2, 2, 3]])).neighbours
    inputs = [torch.randn(*shape, requires_grad=True) for shape in ((5, 3, 2), (5, 3, 2), (3, 2))]
    assert torch.autograd.gradcheck(
        lambda *x: FusedAttention.apply(cpu, *x, neighbours, drop), inputs
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("channels", [1, 5, 64])
def test_the_devices_kernels_equal_plain_torch(device, dtype, channels):
    kernels = kernels_for(torch.device(device), dtype, channels)
    assert kernels.__name__.endswith(device)
    check_kernels(kernels, torch.device(device), dtype, channels)


def test_huge_scores_do_not_overflow():
    torch.manual_seed(0)
    inputs = (
        *(300 * torch.randn(2, 24, 16, 4)),
        torch.randn(16, 4),
        SharedGraph(24, EDGES).neighbours,
        Drop(0, SEED),
    )
    torch.testing.assert_close(
        FusedAttention.apply(cpu, *inputs), plain_attention(*inputs), rtol=1e-3, atol=0.1
    )


def test_attention_dropout_drops_its_share_of_weights_independently():
    graph, ones = SharedGraph(2000, EDGES[:, :0]), torch.ones(2000, 8, 4)
    torch.manual_seed(0)
    first, second = (attention.attend(ones, ones, torch.ones(4, 1), graph, 0.3) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert first.mean() == pytest.approx(1, abs=0.01)
    for other in (second, first.roll(1, 0), first.roll(1, 2)):
        assert ((first == 0) & (other == 0)).float().mean() == pytest.approx(0.09, abs=0.005)


def test_a_gpu_kernel_that_fails_its_check_is_not_used(monkeypatch):
    def skewed(*arguments):
        return [1.01 * gradient for gradient in cpu.backward(*arguments)]

    wrong = SimpleNamespace(forward=cpu.forward, backward=skewed)
    monkeypatch.setitem(sys.modules, "omicsbench.models.gnn.attention.cuda", wrong)
    monkeypatch.setattr(
        attention, "check_kernels", lambda k, _, *rest: check_kernels(k, CPU, *rest)
    )
    with pytest.warns(UserWarning, match="not close"):
        assert kernels_for.__wrapped__(torch.device("cuda"), torch.float32, 4) is None

    graph, inputs = SharedGraph(24, EDGES), (*torch.randn(2, 24, 3, 8), torch.randn(2, 4))
    fused = attention.attend(*inputs, graph, 0)
    monkeypatch.setattr(attention, "kernels_for", lambda *_: None)
    torch.testing.assert_close(attention.attend(*inputs, graph, 0), fused)
    assert graph.flags == {"unfused_attention"}


needs_triton = pytest.mark.skipif(sys.platform != "linux", reason="Triton is built for Linux only")


@needs_triton
def test_the_triton_kernels_equal_plain_torch_in_the_interpreter():
    code = """
import os; os.environ["TRITON_INTERPRET"] = "1"
import torch
from omicsbench.models.gnn.attention import check_kernels, cuda
for dtype, channels in (torch.float32, 1), (torch.float32, 5), (torch.bfloat16, 64):
    check_kernels(cuda, torch.device("cpu"), dtype, channels)
print("equal")
"""
    assert run_python(code) == "equal\n"


@needs_triton
def test_the_triton_kernels_compile_for_gpus(tmp_path):
    code = """
import os, sys; os.environ["TRITON_CACHE_DIR"] = sys.argv[1]
import triton
from triton.backends.compiler import GPUTarget
from omicsbench.models.gnn.attention import cuda
shape = cuda.block_shape(5)
for capability, values in (75, "*fp32"), (90, "*bf16"):
    types = {"source": values, "target": values, "scale": "fp32"}
    types |= dict.fromkeys(["starts", "members", "seed_at"], "*i64")
    types |= dict.fromkeys(cuda._UNSPECIALISED, "i32") | dict.fromkeys(shape, "constexpr")
    for kernel in cuda.forward_kernel, cuda.backward_kernel:
        signature = {name: types.get(name, "*fp32") for name in kernel.arg_names}
        source = triton.compiler.ASTSource(kernel, signature, shape)
        print(len(triton.compile(source, GPUTarget("cuda", capability, 32)).asm["cubin"]))
"""
    assert [int(size) > 0 for size in run_python(code, tmp_path).split()] == [True] * 4


def test_laplacian_positions_equal_pygs_but_for_their_signs():
    ours = positions.laplacian(SharedGraph(24, EDGES))
    theirs = AddLaplacianEigenvectorPE(10, "pe", is_undirected=True)(pyg_graph(24, EDGES)).pe
    torch.testing.assert_close(ours, theirs * (ours * theirs).sum(dim=0).sign(), rtol=0, atol=1e-4)


@pytest.mark.parametrize("encoding", positions.ENCODINGS.values())
def test_positions_suit_tiny_graphs_and_are_computed_once(encoding):
    graph = SharedGraph(3, np.array([[0], [1]]))
    assert graph.once(encoding) is graph.once(encoding)
    assert graph.once(encoding).isfinite().sum(dim=1).tolist() == [10] * 3


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    dropout, ones = Dropout(p), torch.ones(100_001, 4)
    dropped = dropout(ones)
    assert (dropped == 0).double().mean(dim=0).tolist() == pytest.approx([p] * 4, abs=0.005)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - p)], rel=1e-4)
    assert torch.equal(dropout.eval()(ones), ones)
