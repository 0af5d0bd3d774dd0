"""Downloads public files once. Only a file's address is sent."""

import gzip
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omicsbase.errors import InputError
from omicsbase.hashing import file_sha256
from omicsbase.paths import typed_path
from omicsbase.staging import replacing

_RETRIES, _TIMEOUT = 2, 60


class _FailedError(ValueError):
    """pooch tries again after a ValueError."""


@dataclass(frozen=True)
class Download:
    url: str
    name: str
    folder: str  # inside the cache
    advice: str = "try again later"
    closing: bytes = b""  # what a whole file has near its end

    def local(self) -> Path | None:
        """The file, if it was fetched by hand or is in the cache."""
        return self.by_hand() or (self._cached() if self._cached().is_file() else None)

    def fetch(self) -> Path:
        """A file's SHA-256 is recorded on arrival, and must match on every later use."""
        import pooch  # brings requests, which nothing else needs

        if by_hand := self.by_hand():
            return by_hand
        path = self._cached()
        checksum = path.with_name(f"{self.name}.sha256")
        known = checksum.read_text().strip() if checksum.exists() else None
        cache = pooch.Pooch(path.parent, "", {self.name: known}, {self.name: self.url}, _RETRIES)
        try:
            cache.fetch(self.name, downloader=self._download_whole)
        except (OSError, _FailedError) as error:
            raise InputError(
                f"cannot download {self.url} ({error!s:.160}); "
                f"{self.advice}, or put {self.name} into the folder that OMICSBENCH_DATA names"
            ) from None
        except ValueError:
            raise InputError(
                f"{self.url} has changed since its first download; delete {checksum} to accept it"
            ) from None
        if not known:
            checksum.write_text(file_sha256(path) + "\n")
        return path

    def by_hand(self) -> Path | None:
        """The file, if it is in the folder that OMICSBENCH_DATA names."""
        folder = os.environ.get("OMICSBENCH_DATA")
        return path if folder and (path := typed_path(folder) / self.name).is_file() else None

    def _cached(self) -> Path:
        import pooch

        cache = typed_path(os.environ.get("OMICSBENCH_CACHE") or pooch.os_cache("omicsbench"))
        return cache / self.folder / self.name

    def _download_whole(self, url: str, destination: str, _: Any) -> None:
        # pooch made `destination` private. A new file gets the usual mode, as a shared cache needs.
        with replacing(Path(destination)) as partial:
            self._download(partial)
        if not self._is_whole(Path(destination)):
            raise _FailedError("the file arrived damaged")

    def _download(self, path: Path) -> None:
        import pooch

        # A .gz file must arrive packed, as its checksums describe it.
        headers = {"Accept-Encoding": "identity"}
        pooch.HTTPDownloader(headers=headers, timeout=_TIMEOUT)(self.url, str(path), None)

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


@dataclass(frozen=True)
class HubDownload(Download):
    """A file of a data set on the Hugging Face Hub, or on the mirror in its `url`."""

    def _download(self, path: Path) -> None:
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download

        constants.HF_HUB_DISABLE_TELEMETRY = True  # which would describe this machine
        endpoint, _, file = self.url.partition("/datasets/")
        owner, name, _, revision, file = file.split("/", 4)
        where: dict[str, Any] = {"repo_type": "dataset", "revision": revision, "endpoint": endpoint}
        try:
            etag = get_hf_file_metadata(self.url, token=False, endpoint=endpoint).etag or ""
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                got = hf_hub_download(
                    f"{owner}/{name}", file, local_dir=scratch, token=False, **where
                )
                shutil.move(got, path)
        except Exception as error:  # its HTTP client has its own
            raise _FailedError(" ".join(str(error).split())) from None
        if re.fullmatch("[0-9a-f]{64}", etag) and file_sha256(path) != etag:
            raise _FailedError("the file does not have the Hub's hash")
