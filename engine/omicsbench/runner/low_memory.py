"""Goes on with fewer workers after Ray has killed some for want of memory."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace

from omicsbase.errors import counted
from omicsbench.core.errors import LowMemoryError, RayError
from omicsbench.runner.ray.job import Job
from omicsbench.runner.trial import Pack

_PAUSE_SECONDS = 10  # for a program that took the memory only for a moment
_TRIES_WITH_ONE_WORKER = 3  # in a row, in which no trial ends


def run_within_memory(
    job: Job,
    run: Callable[[Job], None],
    waiting: Collection[str],
    warn: Callable[[str], None],
) -> None:
    """`run` takes each trial's id out of `waiting` as that trial ends."""
    tries_in_vain = 0
    while job.packs:
        before = len(waiting)
        try:
            return run(job)
        except LowMemoryError:
            is_in_vain = job.workers == 1 and len(waiting) == before
            tries_in_vain = tries_in_vain + 1 if is_in_vain else 0
        if tries_in_vain == _TRIES_WITH_ONE_WORKER:
            raise RayError(
                "out of memory, even with one worker. The finished trials are kept; close other "
                "programs or take a larger machine, and the same command goes on"
            )
        job = replace(job, packs=_left(job, waiting), most_workers=max(job.workers // 2, 1))
        warn(f"The memory ran low, so the study goes on with {counted(job.workers, 'worker')}.")
        time.sleep(_PAUSE_SECONDS)


def _left(job: Job, waiting: Collection[str]) -> list[Pack]:
    """The largest go last, so that one which cannot fit holds up no other."""
    packs = ([trial for trial in pack if trial.id in waiting] for pack in job.packs)
    return sorted(filter(None, packs), key=lambda pack: (pack[0].workers_of, pack[0].memory))
