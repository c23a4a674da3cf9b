"""A hash of the code that decides a run's result, so that a stored run is not reused after it."""

import hashlib
import inspect
from functools import cache
from pathlib import Path

from deadpan.models.registry import find_architecture

_PACKAGE = Path(__file__).parents[1]
_DECIDING = """
    config sample.py detector.py io/media io/own_words data encoders models backends steps
    training evaluation/evaluate.py evaluation/metrics.py evaluation/subspaces.py
"""


@cache
def code_of(architecture: str) -> str:
    """It covers the file of a user's own architecture too."""
    paths = [_PACKAGE / name for name in _DECIDING.split()]
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) or [path])]
    files.append(Path(inspect.getfile(find_architecture(architecture))))
    return hashlib.sha256(b"".join(f.read_bytes() for f in files if f.is_file())).hexdigest()
