"""Where onnxruntime runs a graph, and on how many cores."""

import os
from typing import Any

from deadpan.errors import InputError

CUDA = "CUDAExecutionProvider"


def has_cuda() -> bool:
    import onnxruntime

    return CUDA in onnxruntime.get_available_providers()


def choose_providers(device: str | None) -> list[Any]:
    kind, _, index = (device or "").partition(":")
    if kind in ("", "cuda") and has_cuda():
        return [(CUDA, {"device_id": int(index or 0)}), "CPUExecutionProvider"]
    if kind in ("", "cpu"):
        return ["CPUExecutionProvider"]
    raise InputError(f"onnxruntime does not offer {device} here; use cpu, or see docs/install.md")


def core_count() -> int:
    """The cores that this process may use. As in torch, `OMP_NUM_THREADS` overrides it."""
    if (setting := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
