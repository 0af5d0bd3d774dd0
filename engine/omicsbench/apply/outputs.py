"""Only a command's earlier output is replaced, so that a slip cannot cost an input file."""

import re
from pathlib import Path
from typing import NamedTuple

from omicsbase.errors import InputError
from omicsbase.paths import PathName, typed_path

_BYTES_READ = 500


class Output(NamedTuple):
    what: str
    start: bytes  # a pattern

    def free_path(self, name: PathName) -> Path:
        path = typed_path(name).absolute()
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}")
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        if path.exists():
            with path.open("rb") as file:
                start = file.read(_BYTES_READ)
            if start and not re.match(self.start, start):
                raise InputError(f"{path} exists and holds no {self.what}; choose another name")
        return path


PREDICTIONS = Output("predictions", rb'sample,(predicted(,"?p_|\r?\n)|risk,survival_)')
VALIDATION_PAGE = Output("validation page", rb"(?s)<!doctype html>.*<title>omicsbench validation: ")
FORMULA = Output("formula", rb"term,centre,scale,weight,")
