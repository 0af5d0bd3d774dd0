"""A fixed list of genes, such as a published signature, as a study gives it."""

import csv
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from omicsbase.schema import Axis, Name, from_folder
from omicsbase.text.lines import read_lines


def _from_file(given: Any, info: ValidationInfo) -> Any:
    """A file has a gene at the start of each line, or all of them in one."""
    if not isinstance(given, str | Path):
        return given
    lines = [line.strip() for line in read_lines(from_folder(Path(given), info))]
    lines = [re.sub(r"[\t;]", ",", line) for line in lines if line and not line.startswith("#")]
    rows = list(csv.reader(lines))
    names = [row[0].strip() for row in rows]  # a metabolite's name may have spaces
    if len(rows) == 1:
        names = " ".join(rows[0]).split()
    return list(dict.fromkeys(filter(None, names)))


GeneList = Annotated[Axis[Name], BeforeValidator(_from_file)]
