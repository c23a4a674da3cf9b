"""Sets accelerate up for the device at hand, or for the processes that a launcher started."""

import os
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState
from torch.nn.attention import SDPBackend, sdpa_kernel

from deadpan.runtime.devices import choose_device


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def make_accelerator(precision: str, device: str | None) -> Accelerator:
    target = choose_device(device)
    if precision == "auto":
        precision = "no"
        if target.type == "cuda":
            precision = "bf16" if torch.cuda.is_bf16_supported(False) else "fp16"
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        # accelerate keeps its first settings for the life of the process, and refuses others.
        AcceleratorState._reset_state(reset_partial_state=True)
    if target.type == "cuda":
        torch.backends.cudnn.deterministic = True
        if target.index is not None:
            torch.cuda.set_device(target)
    return Accelerator(
        cpu=target.type == "cpu",
        mixed_precision=precision,
        kwargs_handlers=[
            # A batch may lack a modality, whose encoder then gets no gradient.
            DistributedDataParallelKwargs(find_unused_parameters=True),
            # The others wait while the first fills the feature cache, and NCCL allows ten minutes.
            InitProcessGroupKwargs(timeout=timedelta(days=2)),
        ],
    )


def quickest_attention(accelerator: Accelerator) -> AbstractContextManager[object]:
    """On a CPU in bf16, the fused kernel's backward pass takes a quarter of a step."""
    if accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16":
        return sdpa_kernel(SDPBackend.MATH)
    return nullcontext()
