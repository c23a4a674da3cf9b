"""Where onnxruntime runs a graph."""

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
