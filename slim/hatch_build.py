"""Puts deadpan's own source into the wheel, less the torch originals of the bundled exports."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SameSource(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        clone = Path(self.root).parent
        for file in (clone / "src" / "deadpan").rglob("*"):
            inside = file.relative_to(clone / "src")
            if file.is_file() and not {"original", "__pycache__"} & set(inside.parts):
                build_data["force_include"][str(file)] = inside.as_posix()
        build_data["force_include"][str(clone / "LICENSE")] = "deadpan/LICENSE"
