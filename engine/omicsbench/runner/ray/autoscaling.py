"""What a cluster can grow to, by the configuration that `ray up` leaves on its head."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml


def can_add_gpus() -> bool:
    types = _config().get("available_node_types", {}).values()
    return any(one.get("resources", {}).get("GPU") and one.get("max_workers") for one in types)


def most_at_once(present: int) -> int | None:
    """Of work that needs no GPU. Beyond it, the autoscaler would start GPU workers for their cores.

    `present` is the number of cores that the cluster has.
    """
    config, cores = _config(), 0
    for name, one in config.get("available_node_types", {}).items():
        if "resources" in one and not one["resources"].get("GPU"):
            heads = 1 if name == config["head_node_type"] else 0
            cores += one["resources"].get("CPU", 0) * (one.get("max_workers", 0) + heads)
    return max(cores, present) if can_add_gpus() else None


def _config() -> dict[str, Any]:
    with suppress(FileNotFoundError):
        return yaml.safe_load((Path.home() / "ray_bootstrap_config.yaml").read_bytes()) or {}
    return {}
