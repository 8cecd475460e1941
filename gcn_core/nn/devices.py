"""Choosing a device, and sending values to it without waiting for it."""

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
    return torch.device("cuda") if name != "cpu" and torch.cuda.is_available() else CPU


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """Only a copy from pinned memory lets the host run on."""
    pinned = tensor.pin_memory() if device.type == "cuda" and tensor.is_cpu else tensor
    return pinned.to(device, non_blocking=True)
