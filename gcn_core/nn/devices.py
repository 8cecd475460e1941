"""Choosing a device, and sending values to it without waiting for it."""

from functools import cache
from warnings import warn

import torch
from torch import Tensor

from gcn_core.system.errors import InputError

CPU = torch.device("cpu")


def choose(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        why = "it finds no GPU" if torch.version.cuda else "this build of it has no CUDA"
        raise InputError(
            f"device=cuda is not available: torch {torch.__version__} is installed, and {why}. "
            "Set device to cpu or auto."
        )
    if name == "cpu" or not torch.cuda.is_available():
        return CPU
    if not (failure := _failure()):
        return torch.device("cuda")
    problem = f"This build of torch cannot use the GPU ({failure})."
    if name == "cuda":
        raise InputError(f"{problem} Install one that suits the card, or set device to cpu.")
    warn(f"{problem} Training uses the CPU.", stacklevel=1)
    return CPU


@cache
def _failure() -> str:
    """torch finds a card even if it has no kernels for it, so one operation is tried."""
    try:
        torch.ones(2, device="cuda").sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0]
    return ""


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """Only a copy from pinned memory lets the host run on."""
    pinned = tensor.pin_memory() if device.type == "cuda" and tensor.is_cpu else tensor
    return pinned.to(device, non_blocking=True)
