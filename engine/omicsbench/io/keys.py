"""The keys that say how to read a cohort. docs/study-file.md describes them."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic

from omicsbase.schema import Count, InputFile, Listed, Name, Schema, as_list
from omicsbench.io.sources import InMemory, Source

NO_GROUP = "none"

_IN_MEMORY = {"data": "the data table", "samples": "the sample table"}
_FILE: pydantic.TypeAdapter[Path] = pydantic.TypeAdapter(InputFile)


def _source(given: Any, info: pydantic.ValidationInfo) -> Source:
    name = _IN_MEMORY.get(info.field_name or "", "the id map")
    if hasattr(given, "obs_names"):
        return InMemory(given, name)
    if any(hasattr(given, sign) for sign in ("columns", "to_frame", "to_pandas")):
        return InMemory(_frame(given), name)
    if isinstance(given, str) and "://" in given:
        raise ValueError(f"{given} is a URL; download it, and give the file")
    if not isinstance(given, str | Path | InMemory):
        raise ValueError(f"expected a file, a DataFrame or an AnnData, not {type(given).__name__}")
    return (
        given if isinstance(given, InMemory) else _FILE.validate_python(given, context=info.context)
    )


def _frame(given: Any) -> Any:
    import pandas as pd

    frame = given.to_pandas() if hasattr(given, "to_pandas") else given  # Arrow's and Polars'
    if not isinstance(frame, pd.DataFrame | pd.Series | pd.Index):
        kind = f"{type(given).__module__}.{type(given).__name__}"
        raise ValueError(f"expected a file, a pandas DataFrame or an AnnData, not {kind}")
    return frame if isinstance(frame, pd.DataFrame) else frame.to_frame()


def _as_mapping(given: Any) -> Any:
    return given if isinstance(given, dict) else {str(name): str(name) for name in as_list(given)}


def _pattern(text: str) -> str:
    try:
        if re.compile(text).groups > 1:
            raise ValueError(f"{text!r} has several pairs of brackets; put one around the id")
    except re.error as error:
        raise ValueError(f"{text!r} is no regular expression: {error}") from None
    return text


TableSource = Annotated[Source, pydantic.PlainValidator(_source), pydantic.PlainSerializer(str)]
Pattern = Annotated[str, pydantic.AfterValidator(_pattern)]

_MARKS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " ", "point": "."}
_BY_NAME = pydantic.BeforeValidator(lambda given: _MARKS.get(str(given), given))


class IdMap(Schema):
    path: TableSource
    column: str | None = None


def _id_map(given: Any) -> Any:
    return given if isinstance(given, dict | IdMap) else {"path": given}


class Layout(Schema):
    """Where a cohort's files have their samples, genes and clinical columns."""

    data: TableSource | None = None
    samples: Listed[TableSource] = []
    sheet: str | None = None
    samples_sheet: str | None = None
    separator: Annotated[Literal["\t", ",", ";", "|", " "], _BY_NAME] | None = None
    decimal: Annotated[Literal[".", ","], _BY_NAME] | None = None
    header_row: Count | None = None
    missing: Listed[str] = []
    quantity: str | None = None
    features: Literal["rows", "columns"] | None = None
    gene_id: str | None = None
    sample_id: str | None = None
    sample_pattern: Pattern | None = None
    label: str | None = None  # in survival, the column of events
    time: str | None = None
    event_value: Listed[Annotated[str, pydantic.BeforeValidator(str)]] = []  # also True
    clinical: Listed[str] = []
    group: str | None = None
    group_pattern: Pattern | None = None
    covariates: Listed[str] = []
    batch: str | None = None
    ignore: Listed[str] = []
    keep: Listed[str] = []

    @pydantic.model_validator(mode="before")
    @classmethod
    def _survival_columns(cls, given: Any) -> Any:
        """They come as a mapping under `label`, or beside the other keys."""
        if not isinstance(given, dict):
            return given
        if isinstance(label := given.get("label"), dict):
            if not {"time", "event"} <= label.keys() <= {"time", "event", "event_value"}:
                raise ValueError("a survival label has time and event, and perhaps event_value")
            given = {key: one for key, one in given.items() if key != "label"} | label
        if "event" in given and ("label" in given or "time" not in given):
            raise ValueError("event goes with time, and the two stand in place of label")
        if given.get("time") and not given.keys() & {"event", "label"}:
            raise ValueError("time goes with event, the column that says who had one")
        return {"label" if key == "event" else key: one for key, one in given.items()}

    @property
    def ungrouped(self) -> bool:
        """Whether the study says that its samples are independent."""
        return (self.group or "").casefold() == NO_GROUP

    def group_column(self) -> str | None:
        return None if self.ungrouped else self.group

    def outcome_columns(self) -> list[str]:
        return [name for name in (self.label, self.time) if name]

    def clinical_columns(self) -> list[str]:
        named = [self.sample_id, self.group_column(), self.batch, *self.covariates, *self.clinical]
        return [*self.outcome_columns(), *filter(None, named)]


class ReadingKeys(Layout):
    classes: Annotated[dict[str, Name], pydantic.BeforeValidator(_as_mapping)] | None = None
    positive: Annotated[str, pydantic.BeforeValidator(str)] | None = None  # also True or 1
    id_map: Annotated[IdMap, pydantic.BeforeValidator(_id_map)] | None = None
    task: Literal["classification", "regression", "survival"] | None = None
    allow_clinical: Listed[str] = []

    @pydantic.model_validator(mode="after")
    def _one_task(self) -> Self:
        is_survival = bool(self.time or self.event_value or self.task == "survival")
        if is_survival and (not self.time or self.task not in (None, "survival")):
            raise ValueError("survival, and no other task, takes a label with time and event")
        if self.classes and (is_survival or self.task == "regression"):
            raise ValueError("classes is a key of classification")
        return self
