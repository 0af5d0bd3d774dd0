"""Which hardware a study's trials use, and in which precision."""

from dataclasses import dataclass

from dask.system import CPU_COUNT

from omicsbase.errors import InputError, require_known

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Hardware:
    cpus: int = CPU_COUNT  # within this process's affinity and cgroup
    gpus: int = 0
    precision: str = "float32"  # the lowest that it supports; "mixed" needs bf16
    gpu_bytes: int = 0  # of the smallest

    def precision_for(self, asked: str) -> str:
        return asked if asked == self.precision else "float32"


def choose_hardware(device: str) -> Hardware:
    require_known(device, DEVICES, "device")
    if device == "cpu":
        return Hardware()
    # Asked of torch, not of the driver: a CPU build of torch cannot use a GPU that is there.
    import torch

    if torch.cuda.is_available():
        bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        gpus = torch.cuda.device_count()
        memory = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in range(gpus))
        return Hardware(gpus=gpus, precision="mixed" if bf16 else "float32", gpu_bytes=memory)
    if device == "cuda":
        raise InputError(f"the device is cuda, but torch {torch.__version__} finds no GPU")
    return Hardware()
