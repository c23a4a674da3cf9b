"""Everything that decides how a detector is trained, and the presets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.sample import MODALITIES

# A model sees named streams. Most are a modality; these are a second view of one.
DERIVED_STREAMS = {
    **dict.fromkeys(("hashtags", "verdict", "parse", "lexicon"), "text"),
    **dict.fromkeys(("regions", "pairs", "caption"), "image"),
    "tag_lexicon": "tags",
    "prosody": "audio",
    "face": "video",
}
STREAMS = (*MODALITIES, *DERIVED_STREAMS)


def modality_of(stream: str) -> str:
    return DERIVED_STREAMS.get(stream, stream)


def added(default: Any, **constraints: Any) -> Any:
    """A setting that is newer than format 1, and is stored only when it is in use.

    Checkpoints, stored runs and journals are found by a hash of their config, which must not move.
    """
    return Field(default, exclude_if=lambda value: value == default, **constraints)


class Settings(BaseModel):
    """Frozen, and unknown keys are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = prefix + ".".join(map(str, first["loc"]))
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                cause = "no such key; docs/training.md lists them"
            raise InputError(f"setting {key}: {cause}" if key else cause) from None


Pooling = Literal[
    "none", "words", "word_means", "patches", "mean", "cls", "cls_mean", "cls_last4", "pooler",
    "statistics",
]  # fmt: skip


class EncoderConfig(Settings):
    kind: str
    name: str | None = None  # a hub id, a folder, or a file of word vectors
    revision: str | None = None
    tune: Literal["none", "top", "adapters", "all"] = "none"
    top_layers: int = Field(2, ge=1)
    adapter_rank: int = Field(16, ge=1)
    adapter_layers: int | None = added(None, ge=1)  # adapt only the top layers
    start_from: str | None = None  # a detector whose tuned encoder this one begins as
    layers: int | None = Field(None, ge=1)  # keep only the first layers
    dropout: float | None = Field(None, ge=0, lt=1)  # None keeps the encoder's own
    pooling: Pooling = "none"
    normaliser: Literal["v1", "v1-codes", "v2", "v2-marked", "spacing"] = "v1"
    max_tokens: int = Field(128, ge=4)
    context_tokens: int = added(0, ge=0)  # of the earlier turns, read together with the text
    width: int | None = Field(None, ge=1)  # of an embedding learned from nothing
    image_size: int | None = Field(None, ge=16)
    matcher: str | None = added(None)  # regions: the CLIP or SigLIP that reads each crop
    # Of the other models with which a picture is put into words. They are pinned as `revision` is.
    matcher_revision: str | None = added(None)
    lexicon_revision: str | None = added(None)
    fps: float | None = Field(None, gt=0)  # None takes every frame of video, or 4 of speech
    from_layers: tuple[int, ...] | None = None  # speech: the layers to join; None is the last


class TrainConfig(Settings):
    epochs: int = Field(10, ge=1)
    max_steps: int | None = Field(None, ge=1)
    batch_size: int = Field(32, ge=1)
    optimiser: Literal["adamw", "adam"] = "adamw"
    learning_rate: float = Field(1e-3, gt=0)
    encoder_learning_rate: float = Field(1e-4, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    schedule: Literal["linear", "constant"] = "linear"
    warmup: float = Field(0.05, ge=0, lt=1)
    clip_norm: float | None = Field(1.0, gt=0)
    modality_dropout: float = Field(0.2, ge=0, lt=1)
    # Streams scaled to zero mean and unit deviation over the training data.
    standardise: tuple[str, ...] = ("audio", "prosody", "video")
    teachers: tuple[str, ...] = ()  # detectors whose mean log-odds are learned beside the labels
    teacher_weight: float = Field(4, gt=0)
    # Give each group's log-odds of sarcasm to the model for free, so that its style earns nothing.
    group_offsets: bool = added(False)
    base_rate: float | None = added(None, gt=0, lt=1)  # calibrate for this share of sarcasm
    patience: int = Field(3, ge=1)
    monitor: Literal["accuracy", "auc", "loss"] = "auc"
    calibration: Literal["platt", "temperature", "none"] = "platt"
    precision: Literal["auto", "no", "fp16", "bf16"] = "auto"
    checkpoint_seconds: float = Field(120, ge=0)
    store_half: bool = False


class PassageConfig(Settings):
    whole_words: int = Field(60, ge=1)  # a text of up to so many is read in one piece
    words: int = Field(40, ge=1)  # the most in a passage of several sentences
    sharpness: float = Field(1, gt=0)  # near 0 the passages' mean decides; if large, the highest
    # Many passages are surer than one. They add this multiple of their log-odds, and this constant.
    gain: float = added(0.0, gt=-1)
    shift: float = added(0.0)


class Config(Settings):
    architecture: str = "dmmd"
    modalities: tuple[str, ...] | None = None  # None takes what the data has
    encoders: dict[str, EncoderConfig] = {}
    model: dict[str, Any] = {}  # checked by the architecture's own Options
    train: TrainConfig = TrainConfig()
    tagger: EncoderConfig | None = None  # the picture encoder of a tagger to train as well
    language: Literal["en"] | None = None  # warn on text that plainly is in another
    transcriber: str | None = None  # the Whisper model that supplies absent text
    passages: PassageConfig | None = added(None)  # None cuts a long text at the encoder's window
    # Read the words in a picture. Beside a caption, this is their share of the verdict's odds.
    picture_text: float | None = added(None, gt=0, lt=1)
    # Added to the log-odds of a text beside tags that the tagger guessed, which scatter them.
    tagger_shift: float = added(0.0, le=0)
    # For a model of the pixels: put the words in the picture after the text.
    join_picture_text: bool = added(False)
    start_from: str | None = added(None)  # a detector whose whole network this one begins as
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="before")
    @classmethod
    def _encoders_on_demand(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or not isinstance(values.get("encoders", {}), Mapping):
            return values
        encoders, named = dict(values.get("encoders", {})), values.get("modalities") or ()
        for stream, default in ON_DEMAND.items():
            given = encoders.get(stream, {})
            if (given or stream in named) and isinstance(given, Mapping):
                encoders[stream] = merge(default, given)
        return {**values, "encoders": encoders}

    @model_validator(mode="after")
    def _known_streams(self) -> Self:
        for stream in (*(self.modalities or ()), *self.encoders):
            if stream not in STREAMS:
                raise ValueError(f"no modality {stream!r}; choose from {', '.join(STREAMS)}")
        if self.modalities is not None and not 0 < len(self.modalities) == len({*self.modalities}):
            raise ValueError("name at least one modality, and each only once")
        if self.passages and "text" not in (self.modalities or ["text"]):
            raise ValueError("passages are parts of the text; add text to the modalities")
        streams = self.modalities or ["text"]
        if self.picture_text and ("text" not in streams or "image" in streams):
            raise ValueError("picture_text is for a detector of text that is not given the pixels")
        return self

    @property
    def inputs(self) -> set[str]:
        """The modalities that its streams read."""
        reads_context = any(encoder.context_tokens for encoder in self.streams.values())
        return {*map(modality_of, self.streams), *["context"] * reads_context}

    @property
    def enrichers(self) -> dict[str, EncoderConfig]:
        """What fills in a sample before it is encoded, in order, each with its network."""
        whisper = EncoderConfig(kind="speech", name=self.transcriber) if self.transcriber else None
        verdict = next((e for e in self.streams.values() if e.kind == "verdict"), None)
        ocr, joins = EncoderConfig(kind="ocr"), self.join_picture_text and "image" in self.inputs
        listed = {"tags": self.tagger, "picture_text": ocr if self.picture_text else None}
        listed |= {"joined_text": ocr if joins else None}
        listed |= {"transcript": whisper, "verdict": verdict, "face": self.streams.get("face")}
        return {name: settings for name, settings in listed.items() if settings}

    @property
    def streams(self) -> dict[str, EncoderConfig]:
        """The encoders in use, in the model's order."""
        return {stream: self.encoders[stream] for stream in self.modalities or ()}

    def changed(self, settings: Mapping[str, Any]) -> Config:
        """A copy with `settings` applied; keys may be dotted, as in `train.epochs`."""
        return Config.parse(merge(self.model_dump(), settings))


SMALL_TEXT = "sentence-transformers/all-MiniLM-L6-v2"
BERT = "google-bert/bert-base-uncased"
VIT = "google/vit-base-patch32-224-in21k"
CLIP = "openai/clip-vit-base-patch32"
SIGLIP = "google/siglip2-base-patch16-224"

# For the streams that few models read. One enters a config only when it is in use, since stored
# runs are found by a hash of their config.
ON_DEMAND: dict[str, Any] = {
    "parse": {"kind": "parse"},
    "lexicon": {"kind": "lexicon", "name": SMALL_TEXT},
    "tag_lexicon": {"kind": "lexicon", "name": SMALL_TEXT},
    "regions": {"kind": "regions", "name": "facebook/detr-resnet-50"},
    "pairs": {"kind": "pairs", "name": SIGLIP},
    "caption": {"kind": "caption", "name": "HuggingFaceTB/SmolVLM-256M-Instruct"},
    "face": {"kind": "face", "name": "microsoft/resnet-50", "fps": 2, "pooling": "mean"},
}

DEFAULTS: dict[str, Any] = {
    "encoders": {
        "text": {"kind": "text", "name": SMALL_TEXT},
        "hashtags": {"kind": "text", "name": SMALL_TEXT},
        "verdict": {"kind": "verdict", "name": "post"},
        "tags": {"kind": "words", "name": SMALL_TEXT},
        "image": {"kind": "image", "name": VIT},
        "audio": {"kind": "speech", "name": "openai/whisper-base"},
        "prosody": {"kind": "prosody"},
        "video": {"kind": "video", "name": "microsoft/resnet-50", "fps": 1},
        "context": {"kind": "turns", "name": SMALL_TEXT},
        "speaker": {"kind": "speaker"},
    }
}

_PAPER_TEXT = {"name": BERT, "tune": "all", "pooling": "words", "max_tokens": 77}

# A preset's `models` holds what it asks of particular architectures.
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "tuned": {
        "encoders": {"text": {"name": "intfloat/e5-small-v2", "tune": "adapters"}},
        "train": {"epochs": 3, "encoder_learning_rate": 1.5e-3},
    },
    "paper": {
        "encoders": {"text": _PAPER_TEXT, "hashtags": _PAPER_TEXT, "image": {"tune": "all"}},
        "train": {
            "optimiser": "adam",
            "learning_rate": 2e-5,
            "encoder_learning_rate": 2e-5,
            "weight_decay": 5e-3,
            "schedule": "constant",
            "warmup": 0,
            "clip_norm": None,
            "modality_dropout": 0,
            "monitor": "accuracy",
        },
        "models": {
            "dmmd": {
                "modalities": ["text", "image"],
                "encoders": {"image": {"pooling": "patches"}},
                "model": {"width": 768, "heads": 8, "dropout": 0.4, "edge_rule": "learned"},
            },
            "incrossmgs": {"model": {"width": 768}, "train": {"weight_decay": 1e-5}},
            "cmgcn": {
                "model": {"hidden": 512},
                "train": {"learning_rate": 1e-3, "weight_decay": 1e-5, "patience": 5},
            },
            "hke": {"model": {"dropout": 0.5}, "train": {"epochs": 15}},
            "milnet": {"model": {"width": 768, "heads": 8}},
            "multiview": {
                "encoders": {"text": {"name": CLIP}, "image": {"name": CLIP}},
                "model": {"class_token": True},
                "train": {
                    "optimiser": "adamw",
                    "encoder_learning_rate": 1e-6,
                    "schedule": "linear",
                },
            },
        },
    },
}


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, level by level. An encoder's new kind starts afresh."""
    merged = dict(base)
    if "kind" in changes and changes["kind"] != base.get("kind"):
        merged = {}
    for key, value in changes.items():
        head, dot, rest = str(key).partition(".")
        value = {rest: value} if dot else value
        if isinstance(value, Mapping):
            below = merged.get(head)
            value = merge(below if isinstance(below, Mapping) else {}, value)
        merged[head] = value
    return merged


def read_config_file(path: PathLike) -> dict[str, Any]:
    """The settings in a YAML or JSON file."""
    try:
        values = yaml.safe_load(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the config's path") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML or JSON: {' '.join(str(error).split())}") from None
    if values is not None and not isinstance(values, dict):
        raise InputError(f"{path} must hold a mapping of settings; see docs/training.md")
    return values or {}


def parse_value(text: str) -> Any:
    """A typed setting: a number, a truth value, null, a list, or else text."""
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text


def split_names(names: str | Sequence[str]) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in parts if name.strip()]
