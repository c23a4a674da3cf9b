"""Opens a detector's folder in the runtime that it was saved for."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from deadpan.detector import storage
from deadpan.encoders import pretrained
from deadpan.errors import InputError, require, warn
from deadpan.runtime.engine import Engine


@dataclass(frozen=True)
class Source:
    """Where a detector is, and how it runs. It is all that a pickle holds of one."""

    name: str | Path | None = None
    revision: str | None = None
    device: str | None = None
    local_files_only: bool = False
    batch_size: int | None = None
    original: bool = False  # the torch detector that an export holds a copy of
    ocr: bool = True

    def __post_init__(self) -> None:
        if self.batch_size is not None and self.batch_size < 1:
            raise InputError(f"`batch_size` must be 1 or more, not {self.batch_size}")

    def read(self) -> tuple[Path, storage.Manifest]:
        """The folder to run, and its manifest."""
        assert self.name is not None
        folder = storage.locate(self.name, self.revision, self.local_files_only).absolute()
        manifest = storage.read_manifest(folder)
        # The int8 graphs are for CPUs.
        on_accelerator = (self.device or "cpu").partition(":")[0] != "cpu"
        if self.original or on_accelerator:
            folder = storage.original_of(folder)
            manifest = storage.read_manifest(folder).adapted_like(manifest)
        return folder, manifest


def open_engine(folder: Path, manifest: storage.Manifest, source: Source) -> Engine:
    config, state, batch_size = manifest.config, manifest.state, source.batch_size
    if manifest.runtime == "onnx":
        from deadpan.runtime.onnx_engine import OnnxEngine

        int8 = manifest.precision == "int8"
        device = "cpu" if int8 else source.device
        if int8 and source.device not in (None, "cpu"):
            warn(f"an int8 export runs on the CPU, not {source.device}; export in fp32 for a GPU")
        dynamic = int8 and manifest.format_version == 1
        with pretrained.offline(source.local_files_only):
            return OnnxEngine(folder, config, state, device, batch_size, scales_by_batch=dynamic)
    require("torch", "transformers")
    from deadpan.runtime.torch_engine import TorchEngine

    with pretrained.offline(source.local_files_only):
        return TorchEngine.load(folder, config, state, source.device, batch_size)
