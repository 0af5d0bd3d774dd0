"""Tune's own callbacks, for a study that asks for them."""

import shutil
from pathlib import Path
from typing import Any

from ray import tune
from ray.tune.logger import TBXLoggerCallback

from omicsbench.runner.trial import Trial
from omicsbench.study.tracking import Tracking


class _TensorBoard(TBXLoggerCallback):
    """Moves each trial's events out of Tune's scratch folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def log_trial_end(self, trial: Any, failed: bool = False) -> None:
        super().log_trial_end(trial, failed)
        (target := self._folder / str(trial)).mkdir(parents=True, exist_ok=True)
        for events in Path(trial.local_path).glob("events.out.*"):
            shutil.move(events, target / events.name)


def callbacks(tracking: Tracking | None) -> list[tune.Callback]:
    if tracking is None:
        return []
    made: list[tune.Callback] = [_TensorBoard(tracking.tensorboard)] if tracking.tensorboard else []
    if mlflow := tracking.mlflow:
        from ray.air.integrations.mlflow import MLflowLoggerCallback

        made.append(MLflowLoggerCallback(mlflow.uri, experiment_name=mlflow.experiment))
    if wandb := tracking.wandb:
        from ray.air.integrations.wandb import WandbLoggerCallback

        made.append(WandbLoggerCallback(wandb.project, wandb.group))
    return made


def described(trial: Trial) -> dict[str, Any]:
    where = {"cohort": trial.cohort, "split": trial.split, "model": trial.model_name}
    # As text where they are nested, or Tune would search in a user's mapping for grids of its own.
    plain = {k: str(v) if isinstance(v, list | dict) else v for k, v in trial.settings.items()}
    return {"settings": plain, **where, "graph": trial.graph}
