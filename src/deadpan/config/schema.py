"""Everything that decides how a detector is trained."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from deadpan.config.settings import Settings, merge, split_names
from deadpan.config.streams import STREAMS, modality_of
from deadpan.outputs import HEADS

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
    adapter_layers: int | None = Field(None, ge=1)  # adapt only the top layers
    start_from: str | None = None  # a detector whose tuned encoder this one begins as
    layers: int | None = Field(None, ge=1)  # keep only the first layers
    dropout: float | None = Field(None, ge=0, lt=1)  # None keeps the encoder's own
    pooling: Pooling = "none"
    normaliser: Literal[
        "v1", "v1-codes", "v2", "v2-marked", "v3", "v3-marked", "any-language", "spacing"
    ] = "v1"
    max_tokens: int = Field(128, ge=4)
    context_tokens: int = Field(0, ge=0)  # of the earlier turns, read together with the text
    width: int | None = Field(None, ge=1)  # of an embedding learned from nothing
    image_size: int | None = Field(None, ge=16)
    matcher: str | None = None  # regions: the CLIP or SigLIP that reads each crop
    # Of the other models with which a picture is put into words. They are pinned as `revision` is.
    matcher_revision: str | None = None
    lexicon_revision: str | None = None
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
    group_offsets: bool = False
    base_rate: float | None = Field(None, gt=0, lt=1)  # calibrate for this share of sarcasm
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
    gain: float = Field(0.0, gt=-1)
    shift: float = 0.0


class Config(Settings):
    architecture: str = "dmmd"
    modalities: tuple[str, ...] | None = None  # None takes what the data has
    encoders: dict[str, EncoderConfig] = {}
    model: dict[str, Any] = {}  # checked by the architecture's own Options
    heads: tuple[str, ...] = ()  # the outputs beside sarcasm
    train: TrainConfig = TrainConfig()
    tagger: EncoderConfig | None = None  # the picture encoder of a tagger to train as well
    language: str | tuple[str, ...] | None = None  # those that it serves; None serves all
    transcriber: str | None = None  # the Whisper model that supplies absent text
    passages: PassageConfig | None = None  # None cuts a long text at the encoder's window
    # Read the words in a picture. Beside a caption, this is their share of the verdict's odds.
    picture_text: float | None = Field(None, gt=0, lt=1)
    # Added to the log-odds of a text beside tags that the tagger guessed, which scatter them.
    tagger_shift: float = Field(0.0, le=0)
    # For a model of the pixels: put the words in the picture after the text.
    join_picture_text: bool = False
    start_from: str | None = None  # a detector whose whole network this one begins as
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _known_streams(self) -> Self:
        for stream in (*(self.modalities or ()), *self.encoders):
            if stream not in STREAMS:
                raise ValueError(f"no modality {stream!r}; choose from {', '.join(STREAMS)}")
        if self.modalities is not None and not 0 < len(self.modalities) == len({*self.modalities}):
            raise ValueError("name at least one modality, and each only once")
        for head in self.heads:
            if head not in HEADS:
                raise ValueError(f"no head {head!r}; choose from {', '.join(HEADS)}")
        if self.heads and "text" not in (self.modalities or ["text"]):
            raise ValueError("a head reads the text; add text to the modalities")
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

    def steps(self, tag_words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The steps that these settings ask for, in order. Training adds the calibration."""
        tagger, passages = self.tagger, self.passages or PassageConfig()
        stacked = next((e for e in self.streams.values() if e.kind == "verdict"), None)
        wanted: dict[str, Any] = {
            "own_words": {},
            "tags": tagger and {"encoder": tagger.model_dump(), "words": list(tag_words)},
            "joined_text": {} if self.join_picture_text and "image" in self.inputs else None,
            "transcript": self.transcriber and {"model": self.transcriber},
            "stack": stacked and {"member": "verdict", "context": bool(stacked.context_tokens)},
            "face": {} if "face" in self.streams else None,
            "picture_text": self.picture_text and {"share": self.picture_text},
            "language": {"served": self.language and split_names(self.language)},
            "passages": self.passages and passages.model_dump(include={"whole_words", "words"}),
            "network": {},
            "guessed_tags": {"shift": self.tagger_shift} if self.tagger_shift else None,
            "pooling": (self.passages or self.picture_text)
            and passages.model_dump(include={"sharpness", "gain", "shift"}),
        }
        return [{"step": name, **given} for name, given in wanted.items() if given is not None]

    @property
    def streams(self) -> dict[str, EncoderConfig]:
        """The encoders in use, in the model's order."""
        return {stream: self.encoders[stream] for stream in self.modalities or ()}

    def changed(self, settings: Mapping[str, Any]) -> Config:
        """A copy with `settings` applied; keys may be dotted, as in `train.epochs`."""
        return Config.parse(merge(self.model_dump(), settings))
