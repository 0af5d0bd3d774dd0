"""Ids that depend on content alone."""

import hashlib
import json
from pathlib import Path

import numpy as np


def content_id(*parts: object) -> str:
    """Hash JSON values and numeric arrays, nested freely, to 24 hexadecimal digits."""
    text = json.dumps(parts, sort_keys=True, default=_describe_array)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _describe_array(array: object) -> list[object]:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        raise TypeError(f"cannot hash {type(array).__name__} by content")
    digest = hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return [array.dtype.str, array.shape, digest.hexdigest()]
