"""Ends the processes of one embedded Ray, and no others."""

import os
import sys
from contextlib import suppress

import psutil

from omicsbase.errors import InputError


def require_supported_platform() -> None:
    """Windows has no sessions of processes."""
    if sys.platform == "win32":
        raise InputError(
            "studies run on Linux and macOS; on Windows, install omicsbench inside WSL "
            "(https://learn.microsoft.com/windows/wsl/install)"
        )


def kill_session(leader: int) -> None:
    """Kill every other process in the session that `leader` started. Orphans stay in it."""
    # Repeated, because a process may start another between being listed and being killed.
    while members := _living_members(leader):
        for process in members:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _living_members(leader: int) -> list[psutil.Process]:
    members = []
    for pid in set(psutil.pids()) - {0, os.getpid()}:
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == leader and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                members.append(psutil.Process(pid))
    return members
