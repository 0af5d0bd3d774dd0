"""A study's `tracking`: where Tune's callbacks send settings and validation scores."""

from importlib.util import find_spec
from typing import Self

from pydantic import model_validator

from omicsgraph.settings import InputFile, Section


class MLflow(Section):
    uri: str
    experiment: str = "omicsbench"


class WeightsAndBiases(Section):
    project: str
    group: str | None = None


class Tracking(Section):
    tensorboard: InputFile | None = None  # a folder
    mlflow: MLflow | None = None
    wandb: WeightsAndBiases | None = None

    @model_validator(mode="after")
    def _installed(self) -> Self:
        for package in ("mlflow", "wandb"):
            if getattr(self, package) and not find_spec(package):
                raise ValueError(f"{package} is not installed; run pip install {package}")
        return self
