"""A rough time for a run: its arithmetic, over the speed of this device at a matrix product."""

import math
import time
from collections.abc import Iterable, Mapping, Sized

import torch

from deadpan.backends.devices import choose_device
from deadpan.config import Config, EncoderConfig
from deadpan.config.presets import BERT

# Billions of operations for one sample of ordinary length, forwards.
_ENCODER_WORK = {"text": 0.45, "image": 12.0, "speech": 15.0}
_BERT_WORK = 3.8
_HEAD_WORK = {
    "textcnn": 0.03,
    "bilstm": 0.07,
    "siarn": 0.015,
    "smsd": 0.03,
    "hfm": 0.15,
    "res-bert": 0.15,
    "att-bert": 0.55,
    **dict.fromkeys(("dr-net", "cmgcn", "hke", "multiview"), 0.04),
}
_WORK_PER_WIDTH_SQUARED = 2e-6  # of DMMD's and MulT's layers
_BACKWARD = 3  # a training step, in forward passes
# What no faster device shortens.
_SECONDS_A_STEP = 0.03
_SECONDS_A_RUN = 3


def device_speed(device: str | None) -> float:
    """Billions of operations a second, with whatever else is running."""
    target = choose_device(device)
    side = 512 if target.type == "cpu" else 4096
    matrix = torch.ones(side, side, device=target)
    float((matrix @ matrix)[0, 0])
    started, products = time.monotonic(), 0
    while (elapsed := time.monotonic() - started) < 0.3:
        float((matrix @ matrix)[0, 0])  # reading a value waits for the device
        products += 1
    return max(products, 1) * 2 * side**3 / 1e9 / elapsed


def run_seconds(config: Config, splits: Mapping[str, Sized], speed: float) -> float:
    """Training and testing, given the frozen features."""
    train, settings = len(splits["train"]), config.train
    steps_an_epoch = math.ceil(train / settings.batch_size)
    steps = min(steps_an_epoch * settings.epochs, settings.max_steps or math.inf)
    work = _HEAD_WORK.get(config.architecture, 0)
    work = work or _WORK_PER_WIDTH_SQUARED * config.model.get("width", 0) ** 2
    work += sum(_work(encoder) for encoder in config.streams.values() if encoder.tune != "none")
    passes = steps / steps_an_epoch * (_BACKWARD * train + len(splits["valid"]))
    return _SECONDS_A_RUN + steps * _SECONDS_A_STEP + (passes + len(splits["test"])) * work / speed


def encoding_seconds(configs: Iterable[Config], samples: int, speed: float) -> float:
    """Filling an empty feature cache, once for all runs."""
    frozen = {
        (stream, encoder)
        for config in configs
        for stream, encoder in config.streams.items()
        if encoder.tune == "none"
    }
    return samples * sum(_work(encoder) for _, encoder in frozen) / speed


def _work(encoder: EncoderConfig) -> float:
    is_bert = encoder.kind == "text" and encoder.name == BERT
    return _BERT_WORK if is_bert else _ENCODER_WORK.get(encoder.kind, 0)


def in_words(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
