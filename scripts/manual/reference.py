"""The parts of the reference that come from the code. Run it to renew the page of settings."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

from deadpan.cli.main import build_app
from deadpan.config.schema import Config, EncoderConfig, PassageConfig, TrainConfig

SETTINGS_PAGE = Path(__file__).parents[2].resolve() / "docs" / "reference" / "settings.md"
_CLASSES = {
    "": Config,
    "train.": TrainConfig,
    "encoders.STREAM.": EncoderConfig,
    "passages.": PassageConfig,
}
_SETTING = re.compile(r"^\| `([\w.]+)` \|[^|\n]*\|[^|\n]*\|(.*)\|$", re.MULTILINE)
_BOUNDS = {"ge": "from", "gt": "above", "le": "up to", "lt": "below"}


def with_reference(markdown: str) -> str:
    parts = {"commands": _commands, "model settings": _model_settings}
    return re.sub(
        r"^<!-- generated: (.*) -->$", lambda line: parts[line[1]](), markdown, flags=re.MULTILINE
    )


def _commands() -> str:
    return "\n".join(_described(typer.main.get_command(build_app()), ["deadpan"]))


def _described(command: Any, names: list[str]) -> Iterator[str]:
    inner = getattr(command, "commands", {})
    parameters = [each for each in command.params if not getattr(each, "hidden", False)]
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    usage = [*names, *map(_spelling, arguments), *["[OPTIONS]"] * (parameters != arguments)]
    yield f"{'#' * max(2, len(names))} {' '.join(names)}\n\n{command.help or ''}\n"
    yield f"```text\n{' '.join(usage + ['COMMAND'] * bool(inner))}\n```\n"
    if parameters:
        yield "| Argument | Meaning |\n|---|---|"
        yield from (f"| `{_spelling(each)}` | {_meaning(each)} |" for each in parameters)
        yield ""
    for name, each in inner.items():
        yield from _described(each, [*names, name])


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    return parameter.get_help_record(typer.Context(TyperCommand("deadpan")))[0]


def _meaning(parameter: Any) -> str:
    said = [(getattr(parameter, "help", None) or "").replace("|", r"\|").replace("<", "&lt;")]
    if parameter.required:
        said.append("Required.")
    elif (default := parameter.default) is not None and default is not False:
        said.append(f"Default: `{'on' if default is True else default}`.")
    return " ".join(said)


def _model_settings() -> str:
    from deadpan.models.registry import _BUILT_IN, find_architecture

    lines = ["| Architecture | Its settings, with their defaults |", "|---|---|"]
    for name in _BUILT_IN:
        fields = find_architecture(name).Options.model_fields
        shown = (f"`{key}={_typed(field.default)}`" for key, field in fields.items())
        lines.append(f"| `{name}` | {', '.join(shown)} |")
    return "\n".join(lines)


def renewed_settings(markdown: str) -> str:
    """Each key's default and values come from its class. Its meaning stays as the page has it."""
    fields = {
        prefix + name: field
        for prefix, kind in _CLASSES.items()
        for name, field in kind.model_fields.items()
    }
    if odd := fields.keys() ^ {key for key, _ in _SETTING.findall(markdown)}:
        raise ValueError(f"add or remove the row of each of these settings: {sorted(odd)}")

    def row(line: re.Match) -> str:
        field = fields[line[1]]
        plain = not field.is_required() and not isinstance(field.default, dict | TrainConfig)
        default = f"`{_typed(field.default)}`" if plain else ""
        return f"| `{line[1]}` | {default} | {_values(field)} |{line[2]}|"

    return _SETTING.sub(row, markdown)


def check_settings() -> None:
    known = SETTINGS_PAGE.read_text(encoding="utf-8")
    if renewed_settings(known) != known:
        raise ValueError("a setting has changed; run: python -m scripts.manual.reference")


def _values(field: Any) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{value}`" for value in get_args(field.annotation))
    return ", ".join(
        f"{word} {getattr(bound, name):,}"
        for bound in field.metadata
        for name, word in _BOUNDS.items()
        if hasattr(bound, name)
    )


def _typed(value: Any) -> str:
    """As it is written after `--set KEY=`."""
    return json.dumps(value, separators=(",", ":")).replace('"', "")


if __name__ == "__main__":
    SETTINGS_PAGE.write_text(renewed_settings(SETTINGS_PAGE.read_text("utf-8")), "utf-8")
