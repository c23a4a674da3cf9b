"""Errors whose message is one line for the user: where, the cause and the remedy."""

import warnings
from importlib.util import find_spec


class DeadpanError(Exception):
    """The work failed for a known reason. The command exits with status 1."""


class InputError(DeadpanError, ValueError):
    """Bad usage or bad input. The command exits with status 2."""


class LimitError(InputError):
    """Input past one of the limits."""


class DeadpanWarning(UserWarning):
    """The work goes on, but the user should know."""


def warn(message: str) -> None:
    warnings.warn(message, DeadpanWarning, stacklevel=3)


def require_extra(extra: str, *modules: str) -> None:
    """Fail with the install command unless the optional `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise DeadpanError(
                f"this needs {module}, which is not installed; "
                f'in a clone of deadpan, run: pip install ".[{extra}]"'
            )
