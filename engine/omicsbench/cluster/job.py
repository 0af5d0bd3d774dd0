"""What the driver hands to the process that runs Tune, and what it hears back."""

from dataclasses import dataclass, field
from typing import Any

from omicsbench.cluster.code import fingerprint
from omicsbench.devices import Hardware
from omicsbench.study.tracking import Tracking
from omicsbench.trials.trial import Pack, Workspace

# One of {"running": packs}, {"fatal": message}, or a trial's `trial_id`, `seconds` and `error`.
Event = dict[str, Any]


@dataclass(frozen=True)
class Job:
    packs: list[Pack]
    workspace: Workspace
    hardware: Hardware
    address: str | None = None  # of a cluster to join; without one, a private Ray is started
    tracking: Tracking | None = None
    code: dict[str, str] = field(default_factory=fingerprint)
