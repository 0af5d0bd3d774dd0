import numpy as np
import pytest

from omicsgraph import InputError
from omicsgraph.association import compute_matrix


def names(count):
    return [f"g{number}" for number in range(count)]


@pytest.mark.parametrize("scheduler", ["threads", "synchronous"])
@pytest.mark.parametrize("tile", [4, 7, 23, 1024])
def test_pearson_equals_numpy_for_any_tile(store, tile, scheduler):
    x = np.random.default_rng(0).normal(size=(30, 23))
    values = compute_matrix(store, "m", x, names(23), tile=tile, scheduler=scheduler).values[...]
    np.testing.assert_allclose(values, np.corrcoef(x.T), atol=1e-7)
    np.testing.assert_array_equal(values, values.T)
    assert values.dtype == np.float32


def test_constant_genes_and_large_offsets(store):
    x = np.random.default_rng(0).normal(size=(30, 4))
    shifted = x + 1e9
    shifted[:, 3] = 0.1
    values = compute_matrix(store, "m", shifted, names(4)).values[...]
    np.testing.assert_allclose(values[:3, :3], np.corrcoef(x[:, :3].T), atol=1e-6)
    assert values[3].tolist() == [0, 0, 0, 1]


def test_infinite_values_are_refused(store):
    with pytest.raises(InputError, match="infinite"):
        compute_matrix(store, "m", np.array([[1, 2], [np.inf, 3], [0, 1]]), names(2))
    assert not store.path.exists()
