"""Paths as users type them, and folders that may be in an object store."""

import os
import shutil
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, cast

from omicsbase.errors import InputError

PathName = str | os.PathLike[str]  # a path or a URL, as a user gives it

_ATTEMPTS = 8


def typed_path(path: PathName) -> Path:
    # Path.expanduser raises for a file that merely starts with a tilde, as in ~data.csv.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def located(folder: PathName) -> Path:
    """An absolute path or, for a URL, a `UPath`. That is no `Path`, but is used like one."""
    if hasattr(folder, "fs") and "://" in str(folder):
        return cast(Path, folder)
    if "://" not in str(folder).removeprefix("file://"):
        return typed_path(str(folder).removeprefix("file://")).absolute()
    from upath import UPath

    try:
        # Other machines write here too, so no listing may be remembered.
        remote = UPath(str(folder).rstrip("/"), use_listings_cache=False)
        try:
            remote.fs.ls(remote.path)
        except FileNotFoundError:
            with suppress(PermissionError):  # as under a policy that is limited to a prefix
                remote.fs.ls(remote.anchor)
    except ImportError as error:
        raise InputError(f"cannot open {folder}: {error}; for S3, install omicsbench[s3]") from None
    except Exception as error:  # each service's client has its own
        raise InputError(f"cannot open {folder}: {type(error).__name__}: {error}") from None
    return cast(Path, remote)


def remote(path: Path) -> Any:
    """`path` as the `UPath` that it is, or None if it is local."""
    return None if isinstance(path, Path) else path


def make_folder(folder: Path, mode: int = 0o777) -> None:
    if not remote(folder):  # an object store has no folders
        folder.mkdir(mode, parents=True, exist_ok=True)


def children(folder: Path) -> list[Path]:
    """Sorted, and none if there is no such folder."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return sorted(folder.iterdir(), key=str)
    return []


def remove_folder(folder: Path) -> None:
    with suppress(FileNotFoundError):
        if url := remote(folder):
            url.fs.rm(url.path, recursive=True)
        else:
            shutil.rmtree(folder)


def read_changing(path: Path) -> bytes:
    """In one request. An opened object fails if it is replaced before it is read."""
    url = remote(path)
    return url.fs.cat_file(url.path) if url else path.read_bytes()


def create_object(path: Path, content: bytes) -> bool:
    """Write to an object store, unless the name is taken. Of several writers, one succeeds."""
    url = remote(path)
    for attempt in count(1):
        if path.exists():
            break
        try:
            url.fs.pipe_file(url.path, content, mode="create")
            return True
        except FileExistsError:
            break
        except OSError as error:
            # S3 answers so while another conditional write is under way, and s3fs does not retry.
            if "ConditionalRequestConflict" not in str(error.__cause__) or attempt == _ATTEMPTS:
                raise
            time.sleep(0.1 * attempt)
    return False
