"""The one progress bar: drawn on stderr if that is a terminal, and else logged now and then."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[float], None]

_SECONDS_BETWEEN_LINES = 30
_STEPS_FOR_A_PACE = 8  # the first few are slowed by loading
_bar_is_showing = False


@contextmanager
def progress(
    description: str, total: float | None = None, done: float = 0, *, prints: bool = False
) -> Iterator[Advance]:
    """Yield a function that advances the bar. A bar inside another, or `DEADPAN_QUIET`, is mute.

    So is that of a job that `prints` its results to the terminal, where the two would mingle.
    """
    global _bar_is_showing
    if _bar_is_showing or os.environ.get("DEADPAN_QUIET") or (prints and sys.stdout.isatty()):
        yield lambda amount: None
        return
    _bar_is_showing = True
    try:
        if sys.stderr.isatty():
            with _live_bar(description, total, done) as advance:
                yield advance
        else:
            yield _log_lines(description, total, done)
    finally:
        _bar_is_showing = False


@contextmanager
def quietly() -> Iterator[None]:
    """No notes, for a small step of a longer job."""
    logger = logging.getLogger("deadpan")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


def track(items: Iterable[T], description: str, total: float | None = None) -> Iterator[T]:
    if total is None and isinstance(items, Sized):
        total = len(items)
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)


def note(message: str) -> None:
    """Log something for the person waiting that is not a result. The command prints it."""
    if not os.environ.get("DEADPAN_QUIET"):
        logging.getLogger("deadpan").info("%s", message, stacklevel=2)


@contextmanager
def _live_bar(description: str, total: float | None, done: float) -> Iterator[Advance]:
    from rich import progress as bars
    from rich.console import Console
    from rich.text import Text

    steps = 0

    class TimeLeft(bars.TimeRemainingColumn):
        def render(self, task: bars.Task) -> Text:
            return super().render(task) if steps >= _STEPS_FOR_A_PACE else Text("")

    def advance(amount: float) -> None:
        nonlocal steps
        steps += 1
        bar.advance(task, amount)

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        TimeLeft() if total else bars.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total, completed=int(done))
        yield advance


def _log_lines(description: str, total: float | None, done: float) -> Advance:
    last_line, count = time.monotonic(), done
    # The pace counts from the first line, since what comes before it may be mostly loading.
    first_time, first_count = None, done

    def advance(amount: float) -> None:
        nonlocal count, last_line, first_time, first_count
        count += amount
        now = time.monotonic()
        if now - last_line < _SECONDS_BETWEEN_LINES or count <= done:
            return
        if first_time is None:
            first_time, first_count = now, count
        last_line = now
        line = f"{description}: {count:,.0f}" + (f" of {total:,.0f}" if total else "")
        if total and count > first_count:
            left = max(total - count, 0) * (now - first_time) / (count - first_count)
            line += f", {timedelta(seconds=round(left))} left"
        note(line)

    return advance
