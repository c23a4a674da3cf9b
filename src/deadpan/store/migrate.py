"""Brings what earlier releases stored into today's form. No other module knows of those forms."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from deadpan.config import Config
from deadpan.config.presets import DEFAULTS
from deadpan.hashing import digest

Values = dict[str, Any]

# The names of checkpoints and runs were hashes of a whole config. These keys were left out of it
# while they had their default value, and these encoders while they were not in use.
_LEFT_OUT = {
    "config": {"passages", "picture_text", "tagger_shift", "join_picture_text", "start_from"}
    | {"heads"},
    "train": {"group_offsets", "base_rate"},
    "passages": {"gain", "shift"},
    "encoder": {"adapter_layers", "context_tokens", "matcher"}
    | {"matcher_revision", "lexicon_revision"},
}
_ENCODERS_LEFT_OUT = {"parse", "lexicon", "tag_lexicon", "regions", "pairs", "caption", "face"}
_DETECTORS_FILE = re.compile(
    r"((original|verdict)/)*(README\.md|(config|probe)\.json|training_log\.jsonl"
    r"|(model|seen)\.safetensors|\w+\.(onnx|(tokenizer|framing|speech|borrowed)\.json))"
)
_FORMER_RELEASE = "0.1.0"


def manifest(values: Values, read_member: Callable[[str], Values]) -> Values:
    """Formats 1 and 2 had no steps: their settings, calibration and head implied them."""
    if values["format_version"] >= 3:
        return values
    values = dict(values)
    steps = Config.parse(values.get("config", {}), "config.").steps(values.pop("tag_words", ()))
    for stack in (step for step in steps if step["step"] == "stack"):
        # Its network learned from the member's log-odds as they were before calibration.
        theirs = _calibration(read_member(stack["member"]))
        stack |= {"slope": 1 / theirs["slope"], "offset": -theirs["offset"] / theirs["slope"]}
    if head := values.pop("head", None):
        steps.append({"step": "head", "weights": [head["weights"]]})
    steps.append({"step": "calibration", **_calibration(values)})
    values.pop("calibration", None)
    if values["format_version"] == 1 and values.get("precision") == "int8":
        values["precision"] = "dynamic int8"
    backend = values.pop("runtime", "torch")
    return values | {"format_version": 3, "backend": backend, "steps": steps}


def _calibration(values: Values) -> Values:
    return {"slope": 1.0, "offset": 0.0, "base_rate": 0.5, **values.get("calibration", {})}


def was_a_detectors_file(name: str) -> bool:
    """For a folder from before those that list what deadpan wrote. Its card may hold edits."""
    return name != "README.md" and bool(_DETECTORS_FILE.fullmatch(name))


def checkpoint_name(config: Config, rest: list[Any]) -> str:
    """What the checkpoint of this run was called. Its content has not changed."""
    return digest([_as_it_was_hashed(config), *rest])


def search_key(config: Config, hashes: list[str]) -> list[Any]:
    """What a search's trial was stored under."""
    return [_FORMER_RELEASE, _as_it_was_hashed(config), hashes]


def _as_it_was_hashed(config: Config) -> Values:
    def dumped(settings: Any, kind: str) -> Values:
        unset = _LEFT_OUT[kind] - settings.model_dump(exclude_defaults=True).keys()
        return dict(settings.model_dump(exclude=unset))

    values = dumped(config, "config") | {"train": dumped(config.train, "train")}
    values["encoders"] = {
        stream: dumped(encoder, "encoder")
        for stream, encoder in config.encoders.items()
        if stream not in _ENCODERS_LEFT_OUT
        or stream in config.streams
        or encoder.model_dump(exclude_defaults=True) != DEFAULTS["encoders"][stream]
    }
    if config.passages:
        values["passages"] = dumped(config.passages, "passages")
    if config.tagger:
        values["tagger"] = dumped(config.tagger, "encoder")
    return values


def scored_row(row: list[Any] | Mapping[str, Any]) -> Values:
    """A row of a scoring journal, which was a list and is now keyed by the output's columns."""
    if isinstance(row, Mapping):
        return dict(row)
    probability, predicted, error, cause, warnings, picture_text = [*row, None][:6]
    cells = {"sarcasm_probability": probability, "sarcasm_predicted": predicted}
    cells["sarcasm_picture_text"] = picture_text
    return {"cells": cells, "error": error, "cause": cause, "warnings": warnings}


def corpus_statements(version: int, newest: int) -> Iterator[str]:
    """The SQL that takes a corpus from `version` to `newest`, a statement at a time."""
    for step in range(version, newest):
        script = Path(__file__).with_name(f"corpus_{step}_to_{step + 1}.sql")
        yield from script.read_text("utf-8").split(";\n")


BY_WORDS = ".words"  # after a part of the seen rows whose hashes leave the pictures out


def seen_rows(parts: Values, version: int, unpack: Callable[[Any], Any]) -> Values:
    """Before format 3, the hashes were not packed."""
    return {
        name + BY_WORDS * (version < 2): stored if version < 3 else unpack(stored)
        for name, stored in parts.items()
    }
