"""Which code a machine runs. Machines that differ in it could give one trial two results."""

import hashlib
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from omicsbench.models.user.source import OUR_PACKAGES

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "torch", "torch-geometric", "zarr")


@cache
def fingerprint() -> dict[str, str]:
    digest = hashlib.sha256()
    for package in map(import_module, OUR_PACKAGES):
        for file in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(file.read_bytes())
    # A head's CPU build of torch may stand beside the workers' CUDA build of the same release.
    releases = {name: version(name).partition("+")[0] for name in _LIBRARIES}
    python = ".".join(map(str, sys.version_info[:2]))
    return {"Python": python, "omicsbench": f"source {digest.hexdigest()[:8]}", **releases}


def difference_from(expected: dict[str, str]) -> str | None:
    """How this machine's code differs from the driver's, if it does."""
    ours = fingerprint()
    listed = [f"{n} {ours.get(n)}, not {v}" for n, v in expected.items() if ours.get(n) != v]
    return f"runs other code than the driver ({'; '.join(listed)})" if listed else None
