"""The text of a local file, which may be compressed."""

import io
import logging
import lzma
import unicodedata
import zipfile
import zlib
from pathlib import Path
from typing import IO

from bs4.dammit import UnicodeDammit
from xopen import xopen

from omicsbase import limits
from omicsbase.errors import InputError, some

_COPIES = 4  # of the text, while it is decoded and split

# It logs about bytes that are no text, which get an error of ours.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_text(path: Path) -> str:
    content = bytearray()
    try:
        _require_room(path, path.stat().st_size)
        with _unpacked(path) as file:
            while more := file.read(2**26):
                content += more
                _require_room(path, len(content))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
    text = UnicodeDammit(bytes(content), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text file; save it as CSV or TSV in UTF-8")
    return unicodedata.normalize("NFC", text)


def read_lines(path: Path) -> list[str]:
    """They end as most of the file's do, so a stray carriage return stays inside its line."""
    if "\r" in (text := read_text(path)):
        text = text.replace("\r\n", "\n")
        text = text.replace("\r", "\n") if text.count("\r") > text.count("\n") else text
    return text.split("\n")


def _unpacked(path: Path) -> IO[bytes]:
    if not (packed := path.read_bytes()).startswith(b"PK\x03\x04"):
        # Without a name, so that the content tells the compression.
        return xopen(io.BytesIO(packed), "rb", threads=0)
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX/" in n)]
        if "xl/workbook.xml" in names:
            raise InputError(f"{path} is a workbook; save its sheet as CSV or TSV")
        if len(names) != 1:
            raise InputError(f"{path} holds {some(names) or 'nothing'}; unpack the one to read")
        return archive.open(names[0])


def _require_room(path: Path, size: int) -> None:
    if size > limits.MAX_BYTES:
        raise InputError(f"{path} holds over {limits.MAX_BYTES / 1e9:g} GB, which is the limit")
    limits.require_memory(f"{path} holds {size / 1e9:.1f} GB of text or more", _COPIES * size)
