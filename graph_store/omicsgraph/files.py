"""Paths as users type them."""

import os
from pathlib import Path


def typed_path(path: str | os.PathLike[str]) -> Path:
    # Path.expanduser raises for a file that merely starts with a tilde, as in ~data.csv.
    return Path(os.path.expanduser(path))  # noqa: PTH111
