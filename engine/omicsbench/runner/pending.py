"""The trials that are still to run, and what workers need for them."""

from collections.abc import Iterable
from dataclasses import replace

from omicsbench.results.records import Records
from omicsbench.runner.data import TrialData
from omicsbench.runner.trial import Trial
from omicsbench.runner.workspace import Workspace
from omicsbench.study.schema import Study


class PendingTrials:
    """The trials that have no result yet. Their data and users' code go into the cache."""

    def __init__(self, study: Study, workspace: Workspace) -> None:
        self.by_id: dict[str, Trial] = {}
        self._workspace, self._finished = workspace, Records(workspace.records).finished_ids()
        self._models = {n: m.model.for_workers(workspace.cache) for n, m in study.models.items()}

    def add(self, trials: Iterable[Trial], data: TrialData) -> None:
        waiting = len(self.by_id)
        for trial in trials:
            if trial.id not in self._finished:
                model = self._models[trial.model_name]
                self.by_id.setdefault(trial.id, replace(trial, model=model))
        if len(self.by_id) > waiting:
            data.save(self._workspace.data_path(data.content_hash))
