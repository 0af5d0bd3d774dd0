"""How long a run waits for a worker."""

import time

from omicsbench.core.errors import RayError
from omicsbench.core.printable import duration

DEFAULT_MINUTES = 30


class Patience:
    """Counts the time for which nothing could run."""

    def __init__(self, minutes: float) -> None:
        self.seconds, self._since = 60 * minutes, time.monotonic()

    def check(self, *, is_waiting: bool, worker: str = "worker") -> None:
        if not is_waiting:
            self._since = time.monotonic()
        elif time.monotonic() - self._since > self.seconds:
            raise RayError(
                f"no {worker} came in {duration(self.seconds)}: the cluster has none free, and may "
                "lack the quota to start one (`ray status` says, and --wait sets the minutes)"
            )
