"""A study's `tracking`: where Tune's callbacks send settings and validation scores."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from pydantic import ValidationInfo, field_validator, model_validator

from omicsbase.schema import InputFile, Schema, from_folder


class MLflow(Schema):
    uri: str
    experiment: str = "omicsbench"

    @field_validator("uri")
    @classmethod
    def _from_the_study_folder(cls, uri: str, info: ValidationInfo) -> str:
        """Tune runs in a scratch folder, where a relative path would be lost."""
        if local := re.fullmatch(r"(sqlite:///|file:(?!/)|(?!\w+:|databricks))(.+)", uri):
            return f"{local[1]}{from_folder(Path(local[2]), info)}"
        return uri


class WeightsAndBiases(Schema):
    project: str
    group: str | None = None


class Tracking(Schema):
    tensorboard: InputFile | None = None  # a folder
    mlflow: MLflow | None = None
    wandb: WeightsAndBiases | None = None

    @model_validator(mode="after")
    def _installed(self) -> Self:
        for package in ("mlflow", "wandb"):
            if getattr(self, package) and not find_spec(package):
                raise ValueError(f"{package} is not installed; run pip install {package}")
        return self
