"""Where onnxruntime runs a graph, and on how many cores."""

import os
from pathlib import Path
from typing import Any

from deadpan.errors import InputError

CUDA = "CUDAExecutionProvider"
# On a CPU the fused kernel takes five times as long as the sum and the norm apart.
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]


def has_cuda() -> bool:
    import onnxruntime

    return CUDA in onnxruntime.get_available_providers()


def choose_providers(device: str | None) -> list[Any]:
    kind, _, index = (device or "").partition(":")
    if kind in ("", "cuda") and has_cuda():
        return [(CUDA, {"device_id": int(index or 0)}), "CPUExecutionProvider"]
    if kind in ("", "cpu"):
        return ["CPUExecutionProvider"]
    raise InputError(
        f"onnxruntime does not offer {device} here; use cpu, or see docs/how-to/install.md"
    )


def open_session(file: Path, providers: list[Any]) -> Any:
    """A session that takes one thread for each call."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    if len(providers) > 1:
        onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # planned for one shape, and ours keep changing
    try:
        session = onnxruntime.InferenceSession(
            file, options, providers=providers, disabled_optimizers=_SLOWER_FUSIONS
        )
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{file} cannot be loaded ({cause}); export it again") from error
    session.disable_fallback()
    return session


def core_count() -> int:
    """The cores that this process may use. As in torch, `OMP_NUM_THREADS` overrides it."""
    if (setting := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
