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

_CODE_SUFFIXES = (".py", ".pyc", ".so")
_SYSTEM_FOLDERS = ("/proc", "/sys", "/etc")


class DataFiles:
    """The files that were opened for reading, or named, and that the model did not write."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._hashes: dict[str, str] = {}

    def add(self, names: Iterable[object]) -> None:
        """Libraries written in C open files unseen, so any text that names a file counts."""
        for name in names:
            if isinstance(name, str):
                self._read.add(os.path.abspath(name))  # noqa: PTH100

    def opened(self, name: str, flags: int) -> None:
        path = os.path.abspath(name)  # noqa: PTH100
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
        else:
            self._read.add(path)

    def hashes(self) -> dict[str, str]:
        """By path, each file's SHA-256 when it was first found."""
        for name in self._read - self._written - self._hashes.keys():
            with suppress(OSError, ValueError):  # text that is no path
                if _is_data(Path(name)):
                    self._hashes[name] = file_sha256(Path(name))
        self._read.clear()
        return {name: digest for name, digest in self._hashes.items() if name not in self._written}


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
        if event != "open" or not _watching:
            return
        file = arguments[0]
        is_descriptor = isinstance(file, int)
        if not is_descriptor:
            _watching[-1].opened(os.fsdecode(file), flags=arguments[2])

    sys.addaudithook(hear)


def _is_data(path: Path) -> bool:
    if not path.is_file() or path.suffix in _CODE_SUFFIXES:
        return False
    # A system's Python has /usr as its prefix, under which no one keeps a study's data.
    python_folders = (sys.prefix, sys.base_prefix, site.getusersitepackages())
    return not any(path.is_relative_to(folder) for folder in python_folders + _SYSTEM_FOLDERS)
