"""Which hardware a study's trials use, and in which precision."""

import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version

from dask.system import CPU_COUNT

from omicsbase.errors import InputError, require_known

DEVICES = ("auto", "cpu", "cuda")

_SMALL_KERNEL = """
import torch
for gpu in range(torch.cuda.device_count()):
    ones = torch.ones(8, 8, device=f"cuda:{gpu}")
    assert (ones @ ones).relu().sum().item() == 512, "a product came out wrong"
"""
_SECONDS_FOR_A_KERNEL = 300
_NO_DEVICES = 6  # an exit status of nvidia-smi


@dataclass(frozen=True)
class Hardware:
    cpus: int = CPU_COUNT  # within this process's affinity and cgroup
    gpus: int = 0
    precision: str = "float32"  # the lowest that it supports; "mixed" needs bf16
    gpu_bytes: int = 0  # of the smallest
    gpus_are_shared: bool = True  # False if a card admits one process at a time
    why_no_gpu: str | None = None  # if there is one that cannot be used
    cores_per_gpu: float | None = None  # on a cluster, of the GPU host that has the fewest

    def precision_for(self, asked: str) -> str:
        return asked if asked == self.precision else "float32"


def choose_hardware(device: str) -> Hardware:
    require_known(device, DEVICES, "device")
    if device == "cpu":
        return Hardware()
    modes, complaint = ask_driver()
    if device == "auto" and not (modes or complaint) and version("torch").endswith("+cpu"):
        return Hardware()  # without the seconds that torch takes to load
    import torch

    fault = f"torch {torch.__version__} finds no GPU"
    if torch.cuda.is_available():
        if not (failure := kernel_failure()):
            bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            gpus = torch.cuda.device_count()
            memory = min(torch.cuda.get_device_properties(gpu).total_memory for gpu in range(gpus))
            shared = "Exclusive_Process" not in modes
            return Hardware(CPU_COUNT, gpus, "mixed" if bf16 else "float32", memory, shared)
        fault = f"torch {torch.__version__} cannot compute on the GPU ({failure})"
    elif complaint:
        fault += f", and nvidia-smi fails ({complaint})"
    elif modes and torch.version.cuda is None:
        fault = f"torch {torch.__version__} was built without CUDA"
    elif modes:
        fault += f"; the driver may be too old for CUDA {torch.version.cuda}, or the GPU hidden"
    if device == "cuda":
        raise InputError(f"the device is cuda, but {fault}")
    return Hardware(why_no_gpu=fault if modes or complaint or torch.cuda.is_available() else None)


def ask_driver() -> tuple[list[str], str | None]:
    """The compute mode of each GPU that NVIDIA's driver lists, or why it cannot list them."""
    command = ["nvidia-smi", "--query-gpu=compute_mode", "--format=csv,noheader"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except OSError:
        return [], None
    except subprocess.TimeoutExpired:
        return [], "it did not answer"
    if done.returncode == 0:
        return done.stdout.split(), None
    said = (done.stdout + done.stderr).strip().partition("\n")[0] or f"status {done.returncode}"
    return [], None if done.returncode == _NO_DEVICES else said


def kernel_failure() -> str | None:
    """torch calls a card available even if it was built for newer ones only.

    The test has a process of its own, which then lets go of the cards.
    """
    command = [sys.executable, "-P", "-c", _SMALL_KERNEL]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=_SECONDS_FOR_A_KERNEL
        )
    except subprocess.TimeoutExpired:
        return "a small kernel did not end"
    errors = [line for line in done.stderr.splitlines() if "Error: " in line]
    return (errors or [f"status {done.returncode}"])[0] if done.returncode else None
