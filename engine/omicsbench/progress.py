"""What a run tells whoever is watching, and its estimate of the time left."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from omicsbench.trials.trial import Trial


class Progress:
    """Silent. The terminal overrides it."""

    def say(self, line: str) -> None:
        pass

    def begin(self, task: str, total: int) -> None:
        pass

    def update(self, done: int, *, failed: int = 0, seconds_left: float | None = None) -> None:
        pass

    def end(self) -> None:
        pass


class Pace:
    """Trials differ a thousandfold in length, so each cohort and model is timed on its own."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self._kind = {trial.id: (trial.cohort, trial.model) for trial in trials}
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
