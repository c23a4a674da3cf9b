"""What all settings share: how they are checked, layered and read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from deadpan.errors import InputError
from deadpan.files import PathLike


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
                cause = "no such key; docs/reference/settings.md lists them"
            raise InputError(f"setting {key}: {cause}" if key else cause) from None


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
    import yaml

    try:
        values = yaml.safe_load(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the config's path") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML or JSON: {' '.join(str(error).split())}") from None
    if values is not None and not isinstance(values, dict):
        raise InputError(f"{path} must hold a mapping of settings; see docs/reference/settings.md")
    return values or {}


def parse_value(text: str) -> Any:
    """A typed setting: a number, a truth value, null, a list, or else text."""
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text


def split_names(names: str | Sequence[str]) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in parts if name.strip()]
