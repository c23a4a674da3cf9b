"""Sets accelerate up for the device at hand, or for the processes that a launcher started."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState
from torch.nn.attention import SDPBackend, sdpa_kernel

from deadpan.backends.devices import choose_device
from deadpan.backends.modules import Modules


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


def attention_for_training(accelerator: Accelerator) -> AbstractContextManager[object]:
    if accelerator.device.type == "cuda":
        # All but cuDNN's kernel, with which some padded batches turn the loss to NaN.
        return sdpa_kernel(
            [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
        )
    if accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16":
        # The fused kernel's backward pass would take a quarter of a step.
        return sdpa_kernel(SDPBackend.MATH)
    return nullcontext()


@contextmanager
def frozen_layers_cast_once(modules: Modules, in_bf16: bool) -> Iterator[None]:
    """In bf16, autocast would convert every frozen matrix at every step, a seventh of its time."""
    layers = (each for each in modules.encoder_modules.modules() if type(each) is torch.nn.Linear)
    frozen = [layer.weight for layer in layers if not layer.weight.requires_grad]
    stored = {weight.data_ptr() for weight in modules.trained_weights().values()}
    cast = [w for w in frozen if w.data_ptr() not in stored and in_bf16]
    exact = [weight.data for weight in cast]
    for weight in cast:
        weight.data = weight.data.bfloat16()
    try:
        yield
    finally:
        for weight, data in zip(cast, exact, strict=True):
            weight.data = data
