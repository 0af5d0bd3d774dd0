"""Finds the data files that a user's model reads, since its results hold only while they do."""

import os
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from omicsbase.hashing import file_sha256

_CODE = (".py", ".pyc", ".so")


class DataFiles:
    """The files that were opened for reading, or named, and that the model did not write."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._hashes: dict[str, str] = {}

    def add(self, names: Iterable[object]) -> None:
        """Libraries written in C open files unseen, so any text that names a file counts."""
        self._read.update(os.path.abspath(one) for one in names if isinstance(one, str))  # noqa: PTH100

    def opened(self, name: str, flags: int) -> None:
        is_written = flags & (os.O_WRONLY | os.O_RDWR)
        (self._written if is_written else self._read).add(os.path.abspath(name))  # noqa: PTH100

    def hashes(self) -> dict[str, str]:
        """By path, each file's SHA-256 when it was first found."""
        for name in self._read - self._written - self._hashes.keys():
            with suppress(OSError, ValueError):  # text that is no path
                if _is_data(Path(name)):
                    self._hashes[name] = file_sha256(Path(name))
        self._read.clear()
        return {name: one for name, one in self._hashes.items() if name not in self._written}


_watching: list[DataFiles] = []


@contextmanager
def watching(files: DataFiles) -> Iterator[None]:
    """Inside, `files` hears of every file that Python opens."""
    _listen()
    _watching.append(files)
    try:
        yield
    finally:
        _watching.pop()


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            _watching[-1].opened(os.fsdecode(arguments[0]), arguments[2])

    sys.addaudithook(hear)


def _is_data(path: Path) -> bool:
    installed = (sys.prefix, sys.base_prefix, site.getusersitepackages(), "/proc", "/sys", "/etc")
    # A system's Python has /usr as its prefix, under which no one keeps a study's data.
    return (
        path.is_file() and path.suffix not in _CODE and not any(map(path.is_relative_to, installed))
    )
