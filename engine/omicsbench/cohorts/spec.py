"""The keys that say how to read and prepare a cohort. docs/study-file.md describes them."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
)

from omicsbench.cohorts.transform import TRANSFORMS
from omicsgraph.formats.files import InMemory, Source
from omicsgraph.formats.measurements import MERGES
from omicsgraph.settings import InputFile, Listed, Name, Section, as_list, one_of

NO_GROUP = "none"

_FILE: TypeAdapter[Path] = TypeAdapter(InputFile)


def _source(given: Any, info: ValidationInfo) -> Source:
    if hasattr(given, "obs_names"):
        return InMemory(given)
    if any(hasattr(given, sign) for sign in ("columns", "to_frame", "to_pandas")):
        return InMemory(_frame(given))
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


Table = Annotated[Source, PlainValidator(_source), PlainSerializer(str)]
Pattern = Annotated[str, AfterValidator(_pattern)]


class IdMap(Section):
    path: Table
    column: str | None = None


def _id_map(given: Any) -> Any:
    return given if isinstance(given, dict | IdMap) else {"path": given}


class Layout(Section):
    """Where a cohort's files have their samples, genes and clinical columns."""

    data: Table | None = None
    samples: Listed[Table] = []
    sheet: str | None = None
    samples_sheet: str | None = None
    features: Literal["rows", "columns"] | None = None
    gene_id: str | None = None
    sample_id: str | None = None
    sample_pattern: Pattern | None = None
    label: str | None = None
    group: str | None = None
    group_pattern: Pattern | None = None
    covariates: Listed[str] = []
    batch: str | None = None
    ignore: Listed[str] = []
    keep: Listed[str] = []

    def group_column(self) -> str | None:
        return None if (self.group or NO_GROUP).casefold() == NO_GROUP else self.group

    def clinical_columns(self) -> list[str]:
        named = [self.label, self.sample_id, self.group_column(), self.batch, *self.covariates]
        return [name for name in named if name]


class Rules(Section):
    """What each split fits on its training patients."""

    max_missing: Annotated[float, Field(ge=0, le=1)] = 0.5
    impute: Literal["mean", "median", "minimum"] = "mean"
    unseen_batch: Literal["refuse", "unadjusted"] = "refuse"


class CohortFiles(Layout, Rules):
    classes: Annotated[dict[str, Name], BeforeValidator(_as_mapping)] | None = None
    transform: Annotated[str, one_of(("auto", *TRANSFORMS), "transform")] = "auto"
    id_map: Annotated[IdMap, BeforeValidator(_id_map)] | None = None
    collapse: Annotated[str, one_of(MERGES, "way to collapse")] | None = None
