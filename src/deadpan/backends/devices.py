"""Chooses torch's device, and shares it among threads."""

import threading
from contextlib import AbstractContextManager, nullcontext

import torch

from deadpan.errors import InputError

_USING_MPS = threading.RLock()


def one_at_a_time(device: torch.device) -> AbstractContextManager[object]:
    """Apple's GPU takes its work through one command buffer, which two threads would crash."""
    return _USING_MPS if device.type == "mps" else nullcontext()


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def choose_device(name: str | None) -> torch.device:
    """`name`, if that device is present; with None, the best one that is."""
    if name is None:
        return best_device()
    if name.partition(":")[0] not in ("cpu", best_device().type):
        raise InputError(f"the device {name} is not present; use {best_device().type}")
    return torch.device(name)
