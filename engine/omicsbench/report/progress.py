"""What a run tells whoever is watching."""

import html
import sys
import time
import warnings
from typing import Any

from omicsbench.core.printable import duration, printable

_SECONDS_BETWEEN_DRAWINGS = 1


class Progress:
    """Silent. The terminal and notebooks override it."""

    def say(self, line: str) -> None:
        """A line that stays."""

    def warn(self, line: str) -> None:
        """A line that nobody should miss, even where the rest is silent."""
        warnings.warn(line, stacklevel=3)

    def begin(self, task: str, total: int) -> None:
        """A task of `total` steps starts."""

    def update(self, done: int, *, failed: int = 0, seconds_left: float | None = None) -> None:
        """So many steps of the task have ended."""

    def end(self) -> None:
        """The task is over, if there was one."""


class NotebookProgress(Progress):
    """Lines, and a bar that is drawn again in its place."""

    def __init__(self) -> None:
        self._shown: Any = None
        self._task, self._total, self._drawn_at = "", 0, 0.0

    def say(self, line: str) -> None:
        print(printable(line), flush=True)

    def begin(self, task: str, total: int) -> None:
        self._task, self._total = task, total
        self._shown = sys.modules["IPython.display"].display(
            self._bar(0, []), raw=True, display_id=True
        )

    def update(self, done: int, *, failed: int = 0, seconds_left: float | None = None) -> None:
        if done == self._total or time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_DRAWINGS:
            self._drawn_at = time.monotonic()
            left = None if done == self._total else seconds_left
            self._shown.update(self._bar(done, remarks(failed, left)), raw=True)

    def _bar(self, done: int, facts: list[str]) -> dict[str, str]:
        text = ", ".join([f"{self._task}: {done:,} of {self._total:,}", *facts])
        bar = f'<progress value="{done}" max="{self._total}"></progress> {html.escape(text)}'
        return {"text/plain": text, "text/html": bar}


def default_progress() -> Progress:
    return NotebookProgress() if "ipykernel.zmqshell" in sys.modules else Progress()


def remarks(failed: int, seconds_left: float | None) -> list[str]:
    facts = [] if seconds_left is None else [f"about {duration(seconds_left)} left"]
    return facts + ([f"{failed:,} failed"] if failed else [])
