"""What every request passes first: its host and its size. Replies get the security headers."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deadpan import limits
from deadpan.apps.web.replies import error_response
from deadpan.errors import InputError, LimitError

_SECURITY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; "
        b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


def declared_length(scope: Scope) -> int | None:
    length = Headers(scope=scope).get("content-length", "")
    return int(length) if length.isdecimal() else None


class Guard:
    """Adds the security headers, and refuses a body by its declared or its running length."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SECURITY_HEADERS]
            await send(message)

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received)
            return message

        try:
            _check_size(declared_length(scope) or 0)
        except HTTPException as error:
            return await error_response(413, error.detail)(scope, receive, send_secured)
        await self.app(scope, receive_counted, send_secured)


def _check_size(size: int) -> None:
    try:
        limits.REQUEST_MB.check(size / 1e6, "the request")
    except LimitError as error:
        # FastAPI turns any other error that it meets while reading a body into a bare 400.
        raise HTTPException(413, str(error)) from None


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`. No name but localhost is trusted to be."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_of(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def at_address(app: ASGIApp, public_url: str | None, local_only: bool) -> ASGIApp:
    """Another site's page can point its own name at loopback, and then only `Host` betrays it."""
    public_host = _host_of(public_url or "")
    if public_url and not public_host:
        raise InputError(f"`public_url` {public_url!r} is not like https://example.org/deadpan")
    prefix = urlsplit(public_url or "").path.rstrip("/")

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            host = _host_of("//" + Headers(scope=scope).get("host", "localhost"))
            if local_only and not (host and (is_loopback(host) or host == public_host)):
                refusal = (
                    "this server does not answer to that host; behind a proxy, give its public URL"
                )
                return await error_response(403, refusal)(scope, receive, send)
            if scope["path"] == prefix:  # the page's own addresses are relative
                return await RedirectResponse(f"{prefix}/")(scope, receive, send)
            # The routes are found whether the proxy takes the prefix off or leaves it on.
            scope["root_path"] = prefix
        await app(scope, receive, send)

    return guarded
