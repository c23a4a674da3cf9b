"""Puts a Whisper model into CTranslate2's format. Its own converter would need torch."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.audio.speech import DEFAULT_WHISPER
from deadpan.encoders.frozen import read_settings
from deadpan.errors import DeadpanError, InputError, require
from deadpan.files import atomic_folder, cache_folder
from deadpan.hashing import digest
from deadpan.progress import note
from deadpan.store import downloads

FORMAT_VERSION = 1
_MODEL, _WEIGHTS = "model.bin", "model*.safetensors"
_TOKENIZER, _FRAMING = "tokenizer.json", "preprocessor_config.json"


def converted(name: str) -> Path:
    """The folder to run: `name` if it is CTranslate2's already, or else its copy in the cache."""
    if Path(name, _MODEL).is_file():
        return Path(name)
    config = EncoderConfig(kind="speech", name=name)
    if read_settings(config).get("model_type") != "whisper":
        raise InputError(f"{name} is not a Whisper model; try {DEFAULT_WHISPER}")
    source = pretrained.folder_of(config, pretrained.TOKENIZER_FILES)
    weights = sorted(source.glob(_WEIGHTS)) or sorted(source.glob("pytorch_model*.bin"))
    identity = [(str(file.resolve()), file.stat().st_mtime_ns) for file in weights]
    folder = cache_folder() / "whisper" / f"v{FORMAT_VERSION}" / digest(identity)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            note(f"Converting {name} (once)")
            with atomic_folder(folder) as draft, _in_plain_files(config, source) as plain:
                # Apart, so that the memory that it takes is given back.
                command = [sys.executable, "-P", "-m", __name__, str(plain), str(draft)]
                done = subprocess.run(command, capture_output=True, text=True, errors="replace")
                if done.returncode:
                    cause = (done.stderr.strip() or "it was killed").splitlines()[-1]
                    raise DeadpanError(f"{name} could not be converted ({cause}); check its files")
                shutil.copyfile(plain / _TOKENIZER, draft / _TOKENIZER)
                if (source / _FRAMING).is_file():
                    shutil.copyfile(source / _FRAMING, draft / _FRAMING)
    return folder


@contextmanager
def _in_plain_files(config: EncoderConfig, source: Path) -> Iterator[Path]:
    """Files that numpy and tokenizers can read. transformers saves any others anew."""
    settings = read_settings(config)
    in_bfloat = "bfloat16" in (settings.get("dtype"), settings.get("torch_dtype"))
    if downloads.holds(source, [_WEIGHTS]) and (source / _TOKENIZER).is_file() and not in_bfloat:
        yield source
        return
    require("torch", "transformers")
    with TemporaryDirectory() as scratch:
        pretrained.load("AutoTokenizer", source).save_pretrained(scratch)
        pretrained.load_model(config, "WhisperForConditionalGeneration").save_pretrained(scratch)
        yield Path(scratch)


def _describe(source: Path) -> Any:
    from ctranslate2.specs import WhisperSpec

    settings, files = json.loads((source / "config.json").read_bytes()), source.glob(_WEIGHTS)
    weights = {key.removeprefix("model."): a for f in files for key, a in load_file(f).items()}
    sides = ("encoder", "decoder")
    spec = WhisperSpec(
        *(settings[f"{s}_{n}"] for s in sides for n in ("layers", "attention_heads"))
    )
    for side in sides:
        _fill(getattr(spec, side), lambda key, side=side: weights.get(f"{side}.{key}"))
    for name in ("conv1", "conv2"):
        layer = getattr(spec.encoder, name)
        layer.weight, layer.bias = (weights[f"encoder.{name}.{n}"] for n in ("weight", "bias"))
    table = weights["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = table

    known = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    times = (f"<|{0.02 * step:.2f}|>" for step in range(len(table) - len(known)))
    spec.register_vocabulary([*sorted(known, key=known.__getitem__), *times])
    if (source / "generation_config.json").is_file():
        settings = settings | json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = settings.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = settings.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(settings.get("lang_to_id", {}).values())
    spec.config.alignment_heads = settings.get("alignment_heads", [])
    spec.validate()
    spec.optimize(quantization="int8")
    return spec


def _fill(stack: Any, weight: Callable[..., Any]) -> None:
    """The encoder or the decoder. CTranslate2 wants projections of one input joined."""

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weight(f"{name}.weight"), weight(f"{name}.bias")

    def linear(spec: Any, *names: str) -> None:
        pairs = [(weight(f"{name}.weight"), weight(f"{name}.bias")) for name in names]
        spec.weight = np.concatenate([matrix for matrix, _ in pairs])
        spec.bias = np.concatenate([0 * m[:, 0] if bias is None else bias for m, bias in pairs])

    def attention(spec: Any, name: str, *groups: str) -> None:
        norm(spec.layer_norm, f"{name}_layer_norm")
        for layer, group in zip(spec.linear, (*groups, "out"), strict=True):
            linear(layer, *(f"{name}.{part}_proj" for part in group.split()))

    stack.position_encodings.encodings = weight("embed_positions.weight")
    norm(stack.layer_norm, "layer_norm")
    for index, layer in enumerate(stack.layer):
        attention(layer.self_attention, f"layers.{index}.self_attn", "q k v")
        if hasattr(layer, "attention"):
            attention(layer.attention, f"layers.{index}.encoder_attn", "q", "k v")
        norm(layer.ffn.layer_norm, f"layers.{index}.final_layer_norm")
        linear(layer.ffn.linear_0, f"layers.{index}.fc1")
        linear(layer.ffn.linear_1, f"layers.{index}.fc2")


if __name__ == "__main__":
    sys.modules["torch"] = None  # type: ignore[assignment]  # or CTranslate2 loads it, for nothing
    _describe(Path(sys.argv[1])).save(sys.argv[2])
