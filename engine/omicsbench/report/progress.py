"""What a run tells whoever is watching."""


class Progress:
    """Silent. The terminal overrides it."""

    def say(self, line: str) -> None:
        """A line that stays."""

    def begin(self, task: str, total: int) -> None:
        """A task of `total` steps starts."""

    def update(self, done: int, *, failed: int = 0, seconds_left: float | None = None) -> None:
        """So many steps of the task have ended."""

    def end(self) -> None:
        """The task is over, if there was one."""
