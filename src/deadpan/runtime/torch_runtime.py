"""Puts the networks that work before a detector's own on its device, and runs them in torch."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from deadpan.encoders.base import Arrays, Blueprint, pad
from deadpan.encoders.inputs import BATCH_SIZE, batches_by_shape
from deadpan.runtime.devices import choose_device, one_at_a_time
from deadpan.runtime.network import under
from deadpan.runtime.ocr import Ocr, open_ocr

if TYPE_CHECKING:
    from deadpan.runtime.whisper import Whisper


class TorchRuntime:
    def __init__(self, device: str | None = None, batch_size: int | None = None) -> None:
        self.device, self.batch_size = choose_device(device), batch_size or BATCH_SIZE
        self._asked = device
        self.weights: dict[str, Tensor] = {}  # trained ones, under their network's name and a dot
        self._built: dict[str, nn.Module] = {}
        self._building = threading.Lock()

    def module(self, blueprint: Blueprint) -> nn.Module:
        """Built at its first use, so that text alone downloads no encoder of pictures or sound."""
        with one_at_a_time(self.device), self._building:
            if blueprint.name not in self._built:
                # Weights that were made in inference mode could not be exported later.
                with (
                    torch.random.fork_rng(devices=[]),
                    torch.inference_mode(False),
                    torch.no_grad(),
                ):
                    built = blueprint.build(under(self.weights, f"{blueprint.name}."))
                    self._built[blueprint.name] = built.to(self.device).eval()
            return self._built[blueprint.name]

    @torch.inference_mode()
    def run(self, blueprint: Blueprint, rows: Sequence[Arrays]) -> list[np.ndarray]:
        module = self.module(blueprint)
        results: dict[int, np.ndarray] = {}
        for batch in batches_by_shape(rows, self.batch_size):
            padded = pad([rows[index] for index in batch])
            with one_at_a_time(self.device):
                output = module(
                    **{n: torch.from_numpy(a).to(self.device) for n, a in padded.items()}
                )
                results.update(zip(batch, output.float().cpu().numpy(), strict=True))
        return [results[index] for index in range(len(rows))]

    def whisper(self, name: str) -> Whisper:
        from deadpan.runtime.whisper import open_whisper

        return open_whisper(name, self._asked)

    def ocr(self) -> Ocr:
        return open_ocr(str(self.device))
