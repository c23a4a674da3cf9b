"""Puts the figures of a file in results/ in the place of a line that only links to that file."""

import re
from pathlib import Path

from jinja2 import UndefinedError

from recipes import figures

TEMPLATES = Path(__file__).parents[2] / "docs" / "figures"
FIGURES_LINE = re.compile(r"^\[Figures: [^\]]*\]\([./]*results/([\w-]+)\.json\)$", re.MULTILINE)


def with_figures(markdown: str) -> str:
    return FIGURES_LINE.sub(lambda line: shown(line[1]), markdown)


def shown(name: str) -> str:
    """A result with `columns` and `rows` is a table. Any other needs a template of its name."""
    result, own = figures.read_results().get(name.replace("-", "_")), f"{name}.md.jinja"
    has_template = (TEMPLATES / own).is_file()
    if result is None and has_template:
        return "This has not been measured for the present detectors."
    if result is None or not {"command", "hardware"} <= result.keys():
        raise ValueError(f"results/{name}.json must exist, and name its command and hardware")
    try:
        body = figures.rendered(TEMPLATES / (own if has_template else "table.md.jinja"), result)
    except UndefinedError as error:
        raise ValueError(f"results/{name}.json: {error}; write docs/figures/{own}") from error
    commands = result["command"] if isinstance(result["command"], list) else [result["command"]]
    source = f"The table was measured on {result['hardware']}, by:"
    return "\n".join([body, "", source, "", "```sh", *commands, "```", "", result.get("note", "")])
