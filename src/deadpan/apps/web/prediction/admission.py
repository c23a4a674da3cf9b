"""Who is let in, how much work and memory they may hold between them, and until when."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

T = TypeVar("T")

_RETRY_SECONDS = 1


def check_key(request: Request, api_key: str | None) -> None:
    if api_key is None:
        return
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    given = token if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")
    # Starlette reads header bytes as Latin-1, so this gives back what was sent.
    if not secrets.compare_digest(given.strip().encode("latin-1"), api_key.encode()):
        raise HTTPException(
            401,
            "the API key is missing or wrong; send it as Authorization: Bearer KEY",
            {"WWW-Authenticate": "Bearer"},
        )


async def unless_abandoned(request: Request, work: Awaitable[T]) -> T:
    """The result of `work`, which is cancelled if the client leaves. Read the body first."""

    async def cancel_on_leaving() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        working.cancel()

    working, watching = asyncio.ensure_future(work), asyncio.create_task(cancel_on_leaving())
    try:
        return await working
    except asyncio.CancelledError:
        if watching.done():
            raise ClientDisconnect from None
        raise
    finally:
        watching.cancel()


class Capacity:
    """An amount that requests share. For the event loop's thread only."""

    def __init__(self, most: float) -> None:
        self.most, self.held = most, 0

    def check(self, amount: int, own: int = 0) -> None:
        """Refuse with 503 what does not fit. A request that is alone always fits."""
        if self.held > own and self.held + amount > self.most:
            raise HTTPException(
                503, "the server is busy; try again shortly", {"Retry-After": str(_RETRY_SECONDS)}
            )

    @contextmanager
    def claim(self, amount: int = 0) -> Iterator[Callable[[int], None]]:
        """Hold `amount` until the block ends. Yields a function that takes more."""
        own = 0

        def take(more: int) -> None:
            nonlocal own
            if more > 0:
                self.check(more, own)
                self.held, own = self.held + more, own + more

        try:
            take(amount)
            yield take
        finally:
            self.held -= own
