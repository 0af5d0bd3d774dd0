"""Files are written whole before any takes its place, so a full disk replaces nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from omicsgraph.files import make_folder, remote, remove_folder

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


def replace_file(path: Path, content: bytes) -> None:
    if remote(path):
        path.write_bytes(content)
        return
    with staging(path.parent) as stage:
        stage.path(path.name).write_bytes(content)
        stage.publish(path.name)
