"""The result folder of a run that names none."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from omicsbase.hashing import content_id
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results.explanations import safe_name
from omicsbench.results.folder import ResultFolder
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.load import StudySource
from omicsbench.study.schema import StudyKeys

_LONGEST_LABEL = 50  # characters of the label in a folder's name
# How much of a hash ends the name of a folder, to tell it from that of other data or questions.
_CONTENT_DIGITS = 8
_QUESTION_DIGITS = 6
# The keys of a cohort that say what is predicted, and from what.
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
    content = content_id([of_cohort.cohort.content_hash() for of_cohort in inputs])
    return Path("results", f"{safe_name(inputs[0].name)}-{content[:_CONTENT_DIGITS]}")


def default_folder(study: str | StudyKeys) -> Path:
    """Named after a study's file, or after the data and label. No other question gets it."""
    if isinstance(study, str):
        return Path("results", Path(study).stem)
    keys = CohortSpec.model_validate(study["cohorts"][0]).model_dump(mode="json")
    label = re.sub(r"\W+", "_", keys["label"]).strip("_")[:_LONGEST_LABEL]
    path = Path("results", f"{keys['name']}-{label}")
    folder = ResultFolder(path)
    if not folder.has_plan():
        return path
    manifest, _ = folder.read_plan()
    earlier_keys = manifest.study.cohorts[0].model_dump()
    question = _question(keys)
    if question == _question(earlier_keys):
        return path
    return path.with_name(f"{path.name}-{content_id(question)[:_QUESTION_DIGITS]}")


def _question(cohort_keys: Mapping[str, object]) -> list[object]:
    """A key that is empty counts as not given."""
    return [cohort_keys.get(key) or None for key in _QUESTION]
