"""Chooses torch's device."""

import torch

from deadpan.errors import InputError


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def choose_device(name: str | None) -> torch.device:
    """`name`, if that device is present; with None, the best one that is."""
    if name is None:
        return best_device()
    if name.partition(":")[0] not in ("cpu", best_device().type):
        raise InputError(f"the device {name} is not present; use {best_device().type}")
    return torch.device(name)
