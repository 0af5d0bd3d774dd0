"""Files are written whole before any takes its place, so a full disk replaces nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from omicsbase.errors import InputError
from omicsbase.paths import make_folder, remote, remove_folder

_PREFIX = ".omicsbench-staging-"


class Stage:
    def __init__(self, scratch: Path, folder: Path) -> None:
        self._scratch, self._folder = scratch, folder

    def path(self, name: str) -> Path:
        """Where to write the file that is to become `name`."""
        path = self._scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def publish(self, *names: str) -> None:
        for name in names:
            source, target = self._scratch / name, self._folder / name
            if url := remote(target):
                url.fs.put_file(str(source), url.path)
            else:
                make_folder(target.parent)
                source.replace(target)


@contextmanager
def staging(folder: Path) -> Iterator[Stage]:
    beside = None if remote(folder) else folder  # a rename cannot cross disks
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=beside) as scratch:
        yield Stage(Path(scratch), folder)


def remove_abandoned(folder: Path) -> None:
    """What killed writers left. Only the holder of the folder's lock may call this."""
    for scratch in [] if remote(folder) else folder.glob(f"{_PREFIX}*"):
        remove_folder(scratch)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields where to write the file or folder that takes the place of `path` once it is whole."""
    with staging(path.parent) as stage:
        yield stage.path(path.name)
        stage.publish(path.name)


def require_free(path: Path, *, replace: bool) -> None:
    if path.is_dir() or (path.exists() and not replace):
        raise InputError(f"{path} exists; choose another name, or ask to replace it")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")


@contextmanager
def new_file(path: Path, *, replace: bool) -> Iterator[Path]:
    """As `replacing`, for a file that a user names. Half a table would read as a smaller one."""
    require_free(path, replace=replace)
    with replacing(path) as partial:
        yield partial


def replace_file(path: Path, content: bytes) -> None:
    if remote(path):  # where a write is whole or nothing, and needs no room on a local disk
        path.write_bytes(content)
        return
    with replacing(path) as partial:
        partial.write_bytes(content)
