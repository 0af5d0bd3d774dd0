"""`python -m omicsbench.runner.ray.start ...` is `ray start ...` without Ray's API server."""

import sys
from contextlib import AbstractContextManager
from unittest import mock


def without_api_server() -> AbstractContextManager[object]:
    """That server asks cloud metadata addresses about the machine, and no setting stops it.

    Patching fails if the method is ever renamed, so Ray cannot start unguarded.
    """
    return mock.patch("ray._private.node.Node.start_api_server")


if __name__ == "__main__":
    from ray.scripts.scripts import start

    with without_api_server():
        start(sys.argv[1:])
