"""What the driver makes of the trials that end: the time left, and which trials may hang."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable

from omicsbench.core.printable import duration
from omicsbench.runner.trial import Trial
from omicsbench.runner.worker import Event

_WARM_UP_SECONDS = 5  # that a worker's first trial of a model may take to load libraries
_OVERDUE_FACTOR, _LEAST_OVERDUE_SECONDS = 10, 60

Kind = tuple[str, str]  # a cohort and a model


class Watch:
    """Each trial's estimate is corrected by how the others of its cohort and model went."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self.waiting = {trial.id: trial for trial in trials}
        self._left: dict[Kind, float] = defaultdict(float)  # estimated seconds
        for trial in self.waiting.values():
            self._left[_kind(trial)] += trial.seconds
        self._ended: Counter[Kind] = Counter()
        self._estimated: dict[Kind, float] = defaultdict(float)
        self._taken: dict[Kind, float] = defaultdict(float)
        self._packs: dict[str, list[str]] = {}  # that run
        self._pack_of: dict[str, str] = {}
        self._heard_at: dict[str, float] = {}

    @property
    def running(self) -> int:
        return len(self._packs)

    def hear(self, event: Event) -> Trial | None:
        """Returns the trial that has ended, if one has."""
        if pack := event.get("pack"):
            self._packs[pack], self._heard_at[pack] = event["trials"], time.monotonic()
            self._pack_of |= dict.fromkeys(event["trials"], pack)
            if not event["trials"]:
                del self._packs[pack], self._heard_at[pack]
        if trial := self.waiting.pop(event.get("trial_id", ""), None):
            kind, seconds = _kind(trial), event["seconds"]
            if (pack := self._pack_of.pop(trial.id, "")) in self._packs:
                self._heard_at[pack] = time.monotonic()
            if pack == trial.id or not self._ended[kind]:
                seconds = max(seconds - _WARM_UP_SECONDS, min(seconds, trial.seconds))
            self._ended[kind] += 1
            self._left[kind] -= trial.seconds
            self._estimated[kind] += trial.seconds
            self._taken[kind] += seconds
        return trial

    def forget_running(self) -> None:
        """After their workers were ended."""
        self._packs.clear()
        self._heard_at.clear()

    def seconds_left(self) -> float | None:
        if not self._ended:
            return None
        work = sum(max(left, 0) * self._correction(kind) for kind, left in self._left.items())
        return work / max(self.running, 1)

    def overdue(self) -> dict[str, str]:
        """By its id, a sentence on each running trial that takes far longer than expected."""
        found = {}
        for pack, ids in self._packs.items():
            silence = time.monotonic() - self._heard_at[pack]
            waiting = (self.waiting[one] for one in ids if one in self.waiting)
            if silence > _LEAST_OVERDUE_SECONDS and (trial := next(waiting, None)):
                expected = trial.seconds * self._correction(_kind(trial))
                if silence > _OVERDUE_FACTOR * expected:
                    found[trial.id] = (
                        f"{trial.model_name} on {trial.cohort}, split {trial.split}, has run for "
                        f"{duration(silence)} where {duration(max(expected, 1))} was expected; it "
                        "may hang."
                    )
        return found

    def _correction(self, kind: Kind) -> float:
        """One second of estimates that came true stands beside the trials, which may be few."""
        return (self._taken.get(kind, 0) + 1) / (self._estimated.get(kind, 0) + 1)


def _kind(trial: Trial) -> Kind:
    return trial.cohort, trial.model_name
