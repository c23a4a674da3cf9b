"""The result files that the cards and the docs take their figures from, and how those are shown."""

import json
import os
import platform
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

RESULTS = Path(__file__).parents[1] / "results"


def hardware() -> str:
    described = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    model = re.search(r"model name\s*: (.*)", described)
    units = [name for name in ("avx512_vnni", "avx512_bf16", "amx_int8") if name in described]
    name = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores of {name}" + f" ({', '.join(units)})" * bool(units)


def command() -> str:
    """How this module was started."""
    words = map(_without_path, sys.argv[1:])
    module = getattr(sys.modules["__main__"].__spec__, "name", None)
    return shlex.join(["python", *(["-m", module] if module else [Path(sys.argv[0]).name]), *words])


def _without_path(word: str) -> str:
    """A path is one machine's, so `x/data` stands as DATA_DIR, and `mmsd:x/y` as mmsd:Y_DIR."""
    corpus, colon, path = word.rpartition(":")
    return f"{corpus}{colon}{Path(path).name.upper()}_DIR" if os.sep in path else word


def write_result(name: str, figures: dict[str, Any]) -> None:
    text = json.dumps({"command": command()} | figures | {"hardware": hardware()}, indent=1)
    (RESULTS / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def write_rows(name: str, columns: list[str], rows: list[list[str]], note: str = "") -> None:
    """A result that the docs show as it is, as a table."""
    for row in (columns, *rows, [note]):
        print(" | ".join(row))
    write_result(name, {"columns": columns, "rows": rows} | ({"note": note} if note else {}))


def read_results() -> dict[str, Any]:
    """By each file's name, with underscores for hyphens."""
    return {f.stem.replace("-", "_"): json.loads(f.read_bytes()) for f in RESULTS.glob("*.json")}


def card(template: str, /, **values: Any) -> str:
    return rendered(Path(__file__).parent / "cards" / f"{template}.md.jinja", values)


def rendered(template: Path, values: dict[str, Any]) -> str:
    loader = FileSystemLoader(template.parent)
    templates = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True)
    templates.filters |= _FILTERS
    return templates.get_template(template.name).render(values)


def ranged(value: float, interval: Sequence[float], digits: int = 3, scale: float = 1) -> str:
    return "{} ({} to {})".format(*(f"{scale * each:.{digits}f}" for each in (value, *interval)))


_FILTERS = {
    "n": "{:.3f}".format,
    "pc": "{:.1%}".format,
    "whole_pc": "{:.0%}".format,
    "count": "{:,.0f}".format,
    "ranged": lambda score: ranged(score["value"], score["interval"]),
    "ranged_pc": lambda score: ranged(score["value"], score["interval"], 1, 100),
}
