"""The packs in which trials travel to workers, and their share of a GPU."""

from collections import defaultdict
from collections.abc import Sequence

from omicsbench.devices import Hardware
from omicsbench.trials.trial import Pack, Trial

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
        groups[trial.data, trial.model].append(trial)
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
    if not (hardware.gpus and pack[0].kind.neural):
        return 0
    needed = _MEMORY_MARGIN * max(trial.memory for trial in pack)
    return next((share for share in _SHARES if needed <= share * hardware.gpu_bytes), 1)
