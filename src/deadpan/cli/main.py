"""The `deadpan` command: finds the subcommand, and turns errors into one line and a status."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer

from deadpan import __version__
from deadpan.cli.wording import for_terminal
from deadpan.errors import DeadpanError, DeadpanWarning, InputError, how_to_install

# Each is a module of this package with a function `command`, or a Typer `app` of its own.
COMMANDS = (
    "predict",
    "score",
    "summarise",
    "review",
    "explain",
    "scan",
    "adapt",
    "train",
    "evaluate",
    "compare",
    "audit",
    "reproduce",
    "data",
    "export",
    "push",
    "serve",
    "corpus",
    "cache",
)
_OBJECTS_BETWEEN_SEARCHES = 50_000


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in names:
        module = import_module(f"deadpan.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"deadpan {__version__}")
        raise typer.Exit


def _options(
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Detect sarcasm in posts and dialogue; train, compare and audit detectors."""


def main(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    options_end = arguments.index("--") if "--" in arguments else len(arguments)
    debug = "--debug" in arguments[:options_end]
    if debug:
        arguments = arguments.copy()
        arguments.remove("--debug")
    # Importing only the command asked for keeps the start quick.
    names = (arguments[0],) if arguments and arguments[0] in COMMANDS else COMMANDS
    with warnings.catch_warnings(), _showing_notes():
        if not debug:
            warnings.simplefilter("ignore")
        warnings.simplefilter("default", DeadpanWarning)
        warnings.showwarning = _show_warning
        try:
            build_app(names)(arguments, prog_name="deadpan")
        except SystemExit as stop:
            if isinstance(stop.__context__, BrokenPipeError):
                return 0  # the reader, such as `head`, has what it wanted
            return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except Exception as error:
            if debug:
                raise
            print(f"error: {for_terminal(_describe(error))}", file=sys.stderr)
            return 2 if isinstance(error, InputError) else 1
    return 0


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(for_terminal(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def _showing_notes() -> Iterator[None]:
    logger, handler = logging.getLogger("deadpan"), _Notes()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _describe(error: Exception) -> str:
    if isinstance(error, DeadpanError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and (remedy := how_to_install(error.name)):
        return remedy
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error} (--debug shows the traceback)"


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    print(f"warning: {for_terminal(str(message))}", file=sys.stderr)


def run() -> None:
    # On a CPU, torch keeps a kernel for each shape of input, so a long run would keep growing.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "64")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Tables leave as UTF-8 with their own line ends, whatever the locale of a pipe is.
        piped: dict[str, Any] = {} if sys.stdout.isatty() else {"encoding": "utf-8", "newline": ""}
        sys.stdout.reconfigure(errors="backslashreplace", **piped)
    # Searching for cycles among the imports' objects, and again at the exit, slows a start.
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
    status = main(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
