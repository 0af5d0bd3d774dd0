"""Keeps what a user's code does to the process from outlasting its trial."""

import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from contextvars import ContextVar
from pathlib import Path

import numpy as np

# While this is true, nothing may be taken from a cache or left in one.
is_isolated = ContextVar("is_isolated", default=False)


@contextmanager
def isolated() -> Iterator[None]:
    """Inside, the global generators start alike. Afterwards, global settings are as before."""
    import sklearn

    with ExitStack() as stack:
        token = is_isolated.set(True)
        stack.callback(is_isolated.reset, token)
        stack.callback(_restore_environment, os.environ.copy())
        stack.enter_context(chdir(Path.cwd()))
        stack.enter_context(warnings.catch_warnings())
        stack.enter_context(sklearn.config_context())
        stack.callback(np.seterr, **np.geterr())
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if "torch" in sys.modules:
            _restore_torch(stack)
        seed_generators(0)
        yield


def seed_generators(seed: int) -> None:
    """The global ones, from which a user's code may draw."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch = sys.modules.get("torch")
    if torch is not None:
        torch.manual_seed(seed)


def _restore_environment(before: dict[str, str]) -> None:
    """Only what has changed, since other threads read it meanwhile."""
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    changed = before.items() - os.environ.items()
    os.environ.update(changed)


def _restore_torch(stack: ExitStack) -> None:
    import torch

    stack.callback(torch.set_rng_state, torch.get_rng_state())
    stack.callback(torch.set_default_dtype, torch.get_default_dtype())
    stack.callback(torch.set_grad_enabled, torch.is_grad_enabled())
    stack.callback(torch.set_anomaly_enabled, torch.is_anomaly_enabled())
    stack.callback(torch.set_num_threads, torch.get_num_threads())
    stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
    if not torch.are_deterministic_algorithms_enabled():
        stack.callback(_allow_any_algorithm)


def _allow_any_algorithm() -> None:
    import torch

    if torch.are_deterministic_algorithms_enabled():  # since the call takes a second at first
        torch.use_deterministic_algorithms(False)
