"""Short hashes, by which stored things are found."""

import hashlib
import json
from typing import Any


def digest(value: Any) -> str:
    """A short hash of JSON values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
