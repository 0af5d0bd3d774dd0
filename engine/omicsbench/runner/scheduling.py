"""Scheduling: the packs in which trials travel, and their share of a GPU."""

from collections import defaultdict
from collections.abc import Sequence

from omicsbench.runner.devices import Hardware
from omicsbench.runner.trial import Pack, Trial

# Long enough to spread Tune's cost, and short enough that no worker is left with much at the end.
_SECONDS_PER_PACK = 20
_PACKS_PER_WORKER = 12
# Powers of two fill a GPU without a remainder. Beyond eight, processes mostly wait for each other.
_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
_MEMORY_MARGIN = 1.25
# CUDA's context and workspaces take about 1 GB of a card, and so more than libraries do of a host.
_MORE_BYTES_ON_A_GPU = 400 * 2**20


def make_packs(trials: Sequence[Trial], workers: int) -> list[Pack]:
    """Group the trials of a cohort and model, few enough to keep every worker busy to the end.

    Packs go in split order, so that each cohort and model shows its pace early. Those that
    may share a worker stay together, since a new worker takes seconds to start.
    """
    fits: dict[tuple[str, str], dict[object, Pack]] = defaultdict(lambda: defaultdict(list))
    for trial in sorted(trials, key=lambda trial: trial.split):
        fits[trial.cohort, trial.model_name][trial.shared_fit].append(trial)
    fair_share = sum(trial.seconds for trial in trials) / (_PACKS_PER_WORKER * workers)
    size, packs = min(fair_share, _SECONDS_PER_PACK), list[Pack]()
    for of_model in fits.values():
        room = 0.0
        for together in of_model.values():
            # They share work, so they part only if they are too many for one pack.
            is_small = sum(trial.seconds for trial in together) <= size
            for piece in [together] if is_small else ([trial] for trial in together):
                if (seconds := sum(trial.seconds for trial in piece)) > room or not room:
                    packs.append([])
                    room = size
                packs[-1] += piece
                room -= seconds
    return sorted(packs, key=lambda pack: (pack[0].workers_of, pack[0].split))


def bytes_on_a_gpu(estimated: int) -> float:
    """What is set aside for a trial. benchmarks/gpu_trials.py holds it against what trials take."""
    return _MEMORY_MARGIN * estimated + _MORE_BYTES_ON_A_GPU


def gpu_shares(packs: Sequence[Pack], hardware: Hardware) -> list[float]:
    """Of each pack: the smallest that fits its memory and leaves no GPU idle."""
    if not hardware.gpus:
        return [0] * len(packs)
    cores = hardware.cores_per_gpu or hardware.cpus / hardware.gpus
    neural = sum(pack[0].model.neural for pack in packs)
    # Ray fills one GPU before the next, so the cores and the packs must both reach the last.
    spreading = [one for one in _SHARES if one * cores >= 1 and one * neural > hardware.gpus - 1]

    def share(pack: Pack) -> float:
        needed = bytes_on_a_gpu(max(trial.memory for trial in pack))
        fitting = (one for one in spreading if needed <= one * hardware.gpu_bytes)
        return next(fitting, 1) if hardware.gpus_are_shared else 1

    return [share(pack) if pack[0].model.neural else 0 for pack in packs]
