"""Scheduling: the packs in which trials travel, their share of a GPU, and the time left."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from omicsbench.runner.devices import Hardware
from omicsbench.runner.trial import Pack, Trial

# Long enough to spread Tune's cost, and short enough that no worker is left with much at the end.
_SECONDS_PER_PACK = 20
_PACKS_PER_WORKER = 4
# Powers of two fill a GPU without a remainder. Beyond eight, processes mostly wait for each other.
_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
_MEMORY_MARGIN = 1.25


def make_packs(trials: Sequence[Trial], workers: int) -> list[Pack]:
    """Group trials that share data and model, small enough to keep every worker busy.

    Packs go in split order, so that each cohort and model shows its pace early.
    """
    groups = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: trial.split):
        groups[trial.data, trial.model_name].append(trial)
    fair_share = sum(trial.seconds for trial in trials) / (_PACKS_PER_WORKER * workers)
    packs: list[Pack] = []
    for group in groups.values():
        room = 0.0
        for trial in group:
            if trial.seconds > room or not room:
                packs.append([])
                room = min(fair_share, _SECONDS_PER_PACK)
            packs[-1].append(trial)
            room -= trial.seconds
    return packs


def gpu_share(pack: Pack, hardware: Hardware) -> float:
    if not (hardware.gpus and pack[0].model.neural):
        return 0
    needed = _MEMORY_MARGIN * max(trial.memory for trial in pack)
    return next((share for share in _SHARES if needed <= share * hardware.gpu_bytes), 1)


class Pace:
    """Trials differ a thousandfold in length, so each cohort and model is timed on its own."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self._kind = {trial.id: (trial.cohort, trial.model_name) for trial in trials}
        self._total = Counter(self._kind.values())
        self._done: Counter[tuple[str, str]] = Counter()
        self._seconds: dict[tuple[str, str], float] = defaultdict(float)

    def add(self, trial_id: str, seconds: float) -> None:
        self._done[self._kind[trial_id]] += 1
        self._seconds[self._kind[trial_id]] += seconds

    def seconds_left(self, elapsed: float) -> float | None:
        """A kind that has not been seen yet counts as the slowest one that has."""
        worked = sum(self._seconds.values())
        if not worked:
            return None
        mean = {kind: self._seconds[kind] / done for kind, done in self._done.items()}
        slowest = max(mean.values())
        left = sum(n * mean.get(kind, slowest) for kind, n in (self._total - self._done).items())
        return left * elapsed / worked
