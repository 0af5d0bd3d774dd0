"""What the driver hands to the process that runs Tune."""

from dataclasses import dataclass, field

from omicsbench.runner.devices import Hardware
from omicsbench.runner.ray.code import fingerprint
from omicsbench.runner.trial import Pack
from omicsbench.runner.workspace import Workspace
from omicsbench.study.tracking import Tracking


@dataclass(frozen=True)
class Job:
    packs: list[Pack]
    workspace: Workspace
    hardware: Hardware
    address: str | None = None  # of a cluster to join; without one, a private Ray is started
    tracking: Tracking | None = None
    code: dict[str, str] = field(default_factory=fingerprint)
    most_workers: int | None = None  # once the memory has run low

    @property
    def workers(self) -> int:
        """How many may run at once. Before the packs are known, that is one for each core."""
        return self.most_workers or min(self.hardware.cpus, len(self.packs)) or self.hardware.cpus
