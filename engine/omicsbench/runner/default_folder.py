"""The result folder of a run that names none."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from omicsbase.hashing import content_id
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results.explanations import safe_name
from omicsbench.results.folder import ResultFolder
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.load import StudySource

_QUESTION = (
    "data",
    "sheet",
    "quantity",
    "label",
    "classes",
    "time",
    "event_value",
    "task",
    "clinical",
    "layers",
)


def folder_of_call(study: StudySource, inputs: list[CohortInputs]) -> Path:
    """From Python, where tables in memory have only their content to tell them apart."""
    if not isinstance(study, Mapping):
        return default_folder(os.fspath(study))
    content = content_id([one.cohort.content_hash() for one in inputs])
    return Path("results", f"{safe_name(inputs[0].name)}-{content[:8]}")


def default_folder(study: str | dict[str, Any]) -> Path:
    """Named after a study's file, or after the data and label. No other question gets it."""
    if isinstance(study, str):
        return Path("results", Path(study).stem)
    keys = CohortSpec.model_validate(study["cohorts"][0]).model_dump(mode="json")
    label = re.sub(r"\W+", "_", keys["label"]).strip("_")[:50]
    folder = ResultFolder(path := Path("results", f"{keys['name']}-{label}"))
    if not folder.has_plan():
        return path
    earlier = folder.read_plan()[0].study.cohorts[0].model_dump()
    question = [keys[key] or None for key in _QUESTION]
    is_same = question == [earlier.get(key) or None for key in _QUESTION]
    return path if is_same else path.with_name(f"{path.name}-{content_id(question)[:6]}")
