"""What `add` reports, and how it knows a thing that it has seen before."""

import hashlib
import json
from dataclasses import dataclass, field


@dataclass
class Added:
    """`present` were in the corpus already, and `mended` were too, but with other words.

    `laughs` is None unless a recording was searched.
    """

    added: int = 0
    present: int = 0
    laughs: int | None = None
    errors: list[str] = field(default_factory=list)
    mended: int = 0

    def __add__(self, other: "Added") -> "Added":
        searched = [each.laughs for each in (self, other) if each.laughs is not None]
        return Added(
            self.added + other.added,
            self.present + other.present,
            sum(searched) if searched else None,
            self.errors + other.errors,
            self.mended + other.mended,
        )


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()
