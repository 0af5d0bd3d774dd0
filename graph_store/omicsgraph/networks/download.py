"""Downloads STRING's files once. Only a file's name is sent."""

import gzip
import os
import zlib
from pathlib import Path
from typing import Any

from omicsgraph.errors import InputError
from omicsgraph.hashing import file_sha256

_STRING_URL = "https://stringdb-downloads.org/download"


def fetch_string_file(species: int, content: str, release: str) -> Path:
    """The cached file. Its SHA-256 is recorded on arrival, and it must match on every later use."""
    import pooch  # brings requests, which nothing else needs

    def download_whole(url: str, destination: str, *arguments: Any) -> None:
        pooch.HTTPDownloader(timeout=60)(url, destination, *arguments)
        # Reading to the end checks gzip's own checksum, before the file enters the cache.
        with gzip.open(destination) as unpacked:
            while unpacked.read(2**24):
                pass

    name = f"{species}.protein.{content}.v{release}.txt.gz"
    mirror = os.environ.get("OMICSBENCH_STRING_URL", _STRING_URL)
    url = f"{mirror}/protein.{content}.v{release}/{name}"
    cache = Path(os.environ.get("OMICSBENCH_CACHE") or pooch.os_cache("omicsbench")) / "string"
    checksum = cache / f"{name}.sha256"
    known = checksum.read_text().strip() if checksum.exists() else None
    try:
        path = Path(pooch.retrieve(url, known or None, name, cache, downloader=download_whole))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"cannot download {url} ({type(error).__name__}: {str(error)[:120]}); check the "
            "species and release, or fetch STRING's files yourself and give their folder as path"
        ) from None
    except ValueError:
        raise InputError(
            f"{url} has changed since its first download; delete {checksum} to accept it"
        ) from None
    if not known:
        checksum.write_text(file_sha256(path) + "\n")
    return path
