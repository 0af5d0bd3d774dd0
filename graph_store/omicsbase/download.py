"""Downloads public files once. Only a file's address is sent."""

import gzip
import hashlib
import logging
import os
import re
import time
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omicsbase.errors import InputError
from omicsbase.hashing import file_sha256
from omicsbase.paths import typed_path

PAUSES = (1, 5)  # seconds before the second and the third attempt
_TIMEOUT = 60
_PASSING_REFUSALS = (408, 429)


@dataclass(frozen=True)
class Download:
    url: str
    name: str
    folder: str  # inside the cache
    advice: str = "try again later"
    closing: bytes = b""  # what a whole file has near its end

    def local(self) -> Path | None:
        """The file, if it was fetched by hand or is in the cache."""
        return next((p for p in (self._by_hand(), self._cached()) if p and p.is_file()), None)

    def fetch(self) -> Path:
        """A file's SHA-256 is recorded on arrival, and must match on every later use."""
        import pooch  # brings requests, which nothing else needs

        if (by_hand := self._by_hand()) and by_hand.is_file():
            return by_hand
        pooch.get_logger().addFilter(_is_for_users)
        path = self._cached()
        checksum = path.with_name(f"{self.name}.sha256")
        known = checksum.read_text().strip() if checksum.exists() else None
        try:
            pooch.retrieve(
                self.url, known or None, self.name, path.parent, downloader=self._persist
            )
        except OSError as error:
            raise InputError(
                f"cannot download {self.url} ({type(error).__name__}: {error!s:.120}); "
                f"{self.advice}, or put {self.name} into the folder that OMICSBENCH_DATA names"
            ) from None
        except ValueError:
            raise InputError(
                f"{self.url} has changed since its first download; delete {checksum} to accept it"
            ) from None
        if not known:
            checksum.write_text(file_sha256(path) + "\n")
        return path

    def _by_hand(self) -> Path | None:
        folder = os.environ.get("OMICSBENCH_DATA")
        return typed_path(folder) / self.name if folder else None

    def _cached(self) -> Path:
        import pooch

        cache = typed_path(os.environ.get("OMICSBENCH_CACHE") or pooch.os_cache("omicsbench"))
        return cache / self.folder / self.name

    def _persist(self, url: str, destination: str, _: Any) -> None:
        for pause in (*PAUSES, None):
            try:
                return self._download(Path(destination))
            except OSError as error:
                status = getattr(getattr(error, "response", None), "status_code", 500)
                if pause is None or (status < 500 and status not in _PASSING_REFUSALS):
                    raise
                time.sleep(pause)

    def _download(self, path: Path) -> None:
        import requests

        # A .gz file must arrive packed, as its checksums describe it.
        headers = {"Accept-Encoding": "identity"}
        with requests.get(self.url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
            response.raise_for_status()
            with path.open("wb") as file:
                file.writelines(response.iter_content(2**20))
        # Hugging Face gives a file's hash with the answer that redirects to it.
        hashes = [one.headers.get("X-Linked-Etag", "") for one in (*response.history, response)]
        if not (all(_has_hash(path, one) for one in hashes) and self._is_whole(path)):
            raise OSError("the file arrived damaged")

    def _is_whole(self, path: Path) -> bool:
        try:
            if self.name.endswith(".gz"):
                with gzip.open(path) as unpacked:  # reading to the end checks gzip's own checksum
                    while unpacked.read(2**24):
                        pass
            elif self.name.endswith(".xlsx"):
                with zipfile.ZipFile(path) as archive:
                    return archive.testzip() is None
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile):
            return False
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 256, 0))
            return path.stat().st_size > 0 and self.closing in file.read()


def _is_for_users(record: logging.LogRecord) -> bool:
    return "known_hash" not in record.getMessage()  # pooch's advice to programmers


def _has_hash(path: Path, etag: str) -> bool:
    """A large file's is its SHA-256, and a small one's is its id in git."""
    found = re.search(r"[0-9a-f]{64}|[0-9a-f]{40}", etag)
    if not found:
        return True
    if len(found[0]) == 64:
        return file_sha256(path) == found[0]
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() == found[0]
