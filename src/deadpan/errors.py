"""Errors whose message is one line for the user: where, the cause and the remedy.

A message names a setting in backticks, as Python spells it: "add text to `modalities`". The command
and the server each put their own word in its place.
"""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec

# The extra that brings each optional module.
_EXTRAS = {
    "pyarrow": "arrow",
    **dict.fromkeys(("PIL", "pillow_heif"), "pictures"),
    **dict.fromkeys(("rapidocr", "cv2"), "ocr"),
    **dict.fromkeys(("av", "soxr", "faster_whisper", "ctranslate2"), "media"),
    **dict.fromkeys(
        ("torch", "transformers", "accelerate", "sklearn", "scipy", "librosa"), "train"
    ),
    **dict.fromkeys(("onnx", "onnxscript"), "train"),
    **dict.fromkeys(("fastapi", "uvicorn", "starlette"), "web"),
    **dict.fromkeys(("prometheus_client", "python_multipart"), "web"),
    "spacy": "graphs",
    "openai": "llm",
    "matplotlib": "plots",
    "optuna": "search",
    **dict.fromkeys(("dask", "distributed"), "cluster"),
}


NO_VERDICT_REASONS = ("unsupported_language", "detector_unavailable")


class DeadpanError(Exception):
    """The work failed for a known reason. The command exits with status 1."""


class InputError(DeadpanError, ValueError):
    """Bad usage or bad input. The command exits with status 2."""


class LimitError(InputError):
    """Input past one of the limits."""


class NothingToJudgeError(InputError):
    """A sample holds nothing that the detector can use."""


class NoVerdictError(InputError):
    """A sound sample that there is no basis to judge. The message starts with its `reason`."""

    def __init__(self, reason: str, cause: str, language: str | None = None) -> None:
        super().__init__(reason, cause, language)
        self.reason, self.language = reason, language

    def __str__(self) -> str:
        return f"{self.reason}: {self.args[1]}"


class DeadpanWarning(UserWarning):
    """The work goes on, but the user should know."""


_kept: ContextVar[list[str] | None] = ContextVar("kept warnings", default=None)


def warn(message: str) -> None:
    if (kept := _kept.get()) is not None and message not in kept:
        kept.append(message)
    warnings.warn(message, DeadpanWarning, stacklevel=3)


@contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    """Also gathers this thread's warnings, for a page to show."""
    kept: list[str] = []
    token = _kept.set(kept)
    try:
        yield kept
    finally:
        _kept.reset(token)


def reword(message: str, words: Mapping[str, str]) -> str:
    """`message` with a front end's own word for each setting that it names."""
    return re.sub(r"`(\w+)`", lambda match: words.get(match[1], match[0]), message)


def require(*modules: str) -> None:
    """Fail with the install command unless the optional `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise DeadpanError(how_to_install(module))


def how_to_install(module: str | None) -> str | None:
    """The message for a missing module, or None if no extra brings it."""
    if (module := (module or "").partition(".")[0]) not in _EXTRAS:
        return None
    command = f'pip install ".[{_EXTRAS[module]}]"'
    return f"this needs {module}, which is not installed; in a clone of deadpan, run: {command}"
