"""Limits on input. Each is raised by an environment variable: `DEADPAN_MAX_` and its name."""

import os
from dataclasses import dataclass

from deadpan.errors import InputError, LimitError
from deadpan.sample import Sample


@dataclass(frozen=True)
class Limit:
    name: str
    default: float
    unit: str

    @property
    def variable(self) -> str:
        return f"DEADPAN_MAX_{self.name}"

    @property
    def value(self) -> float:
        setting = os.environ.get(self.variable)
        try:
            return float(setting) if setting else self.default
        except ValueError:
            raise InputError(f"{self.variable} must be a number, not {setting!r}") from None

    def check(self, amount: float, subject: str, remedy: str = "") -> None:
        """Refuse `subject` if `amount` is past the limit. `remedy` is an alternative to offer."""
        if amount > self.value:
            raise LimitError(
                f"{subject} is past the limit of {self.value:,.12g} {self.unit} "
                f"({round(amount, 1):,.12g}); {remedy + ', or ' if remedy else ''}"
                f"raise {self.variable}"
            )


TEXT_CHARACTERS = Limit("TEXT_CHARACTERS", 100_000, "characters")
IMAGE_MB = Limit("IMAGE_MB", 50, "MB")
IMAGE_MEGAPIXELS = Limit("IMAGE_MEGAPIXELS", 100, "megapixels")
CLIP_SECONDS = Limit("CLIP_SECONDS", 5 * 60, "seconds")
RECORDING_HOURS = Limit("RECORDING_HOURS", 6, "hours")
REQUEST_MB = Limit("REQUEST_MB", 100, "MB")
REQUEST_ITEMS = Limit("REQUEST_ITEMS", 256, "items")
RECORD_MB = Limit("RECORD_MB", 200, "MB")
WORKBOOK_MB = Limit("WORKBOOK_MB", 2000, "MB unpacked")
JSON_DEPTH = Limit("JSON_DEPTH", 64, "levels of nesting")
CACHE_GB = Limit("CACHE_GB", 20, "GB")  # of features; past it the oldest make room


def check_text(sample: Sample) -> None:
    TEXT_CHARACTERS.check(len(sample.text or ""), "the text")
    if sample.tags:
        TEXT_CHARACTERS.check(sum(map(len, sample.tags)), "the text of the tags")
    for turn in sample.context:
        TEXT_CHARACTERS.check(len(turn.text), "a context turn")
