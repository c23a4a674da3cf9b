"""Loads Hugging Face models, by name or folder."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deadpan.config import EncoderConfig
from deadpan.errors import InputError
from deadpan.store.downloads import fetch, holds

TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model")
_TEXT_KINDS = ("text", "turns", "words")


def pin(config: EncoderConfig) -> EncoderConfig:
    """`config` with an exact revision or an absolute folder, so that it means one model."""
    if config.name is None:
        raise InputError(f"a {config.kind} encoder needs a name: a hub id or a folder")
    if Path(config.name).exists():
        return config.model_copy(update={"name": str(Path(config.name).resolve())})
    return config.model_copy(update={"revision": fetch(config.name, config.revision).name})


def folder_of(config: EncoderConfig, needed: Collection[str] = ()) -> Path:
    assert config.name is not None
    return fetch(config.name, config.revision, needed)


def load(auto_class: str, folder: Path, **options: Any) -> Any:
    """`transformers.<auto_class>.from_pretrained`, quietly, running only installed code."""
    import transformers

    # Without its files transformers makes a tokenizer that knows no word, and does not say so.
    if "Tokenizer" in auto_class and not holds(folder, TOKENIZER_FILES):
        raise InputError(f"{folder} has no tokenizer's files; restore them, or download it again")
    if auto_class.startswith("AutoModel"):
        options["use_kernels"] = False  # on a GPU, it would fetch code from the hub and run it
    with _quiet():
        try:
            return getattr(transformers, auto_class).from_pretrained(
                folder, local_files_only=True, trust_remote_code=False, **options
            )
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"{folder} cannot be loaded as this encoder: {cause}") from error


def load_tower(config: EncoderConfig, tower: str, given: str) -> Any:
    """The part of a model that takes the argument `given`: all of it, or its `tower`."""
    model = load_model(config)
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    model = getattr(model, tower, model)
    if given not in inspect.signature(model.forward).parameters:
        raise InputError(f"{config.name} cannot read {given}; choose an encoder of that input")
    return model


def load_model(config: EncoderConfig, auto_class: str = "AutoModel") -> Any:
    """The frozen float32 model of `config`, in evaluation mode, cut to `config.layers`."""
    import torch

    folder = folder_of(config)
    settings = load("AutoConfig", folder)
    # CLIP and SigLIP have settings for each tower.
    tower = getattr(
        settings, "text_config" if config.kind in _TEXT_KINDS else "vision_config", settings
    )
    if config.layers is not None:
        if config.layers > getattr(tower, "num_hidden_layers", 0):
            raise InputError(f"{config.name} has no {config.layers} layers to keep; ask for fewer")
        tower.num_hidden_layers = config.layers
        if getattr(tower, "layer_types", None):
            tower.layer_types = tower.layer_types[: config.layers]
    if config.dropout is not None:
        for key, value in tower.to_dict().items():
            if "dropout" in key and isinstance(value, float):
                setattr(tower, key, config.dropout)
    # Weights that the checkpoint lacks are drawn at random, and must be the same at every load.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # torch.manual_seed would reseed the GPUs too
        model = load(auto_class, folder, config=settings, dtype=torch.float32)
    return model.eval().requires_grad_(False)


@contextmanager
def _quiet() -> Iterator[None]:
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
