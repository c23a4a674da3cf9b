"""What the prediction app and the labelling site share: guards, errors, files and the server."""

import ipaddress
import json
import signal
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deadpan import __version__, limits, pages
from deadpan.errors import DeadpanError, InputError, LimitError

_DRAIN_SECONDS = 60
_SECURITY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; "
        b"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


class AsciiJSONResponse(JSONResponse):
    """Escapes all else, so that half a surrogate pair in a user's text cannot fail a reply."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def new_app(title: str, static: Path | None = None, **options: Any) -> FastAPI:
    """An app with the body limit, security headers and errors as `{"error": one line}`.

    The folder `static` is served at /static, with `base.css`. The policy allows no inline script
    or style. `options` go to FastAPI; there is no OpenAPI document unless they name its address.
    """
    # FastAPI's own documentation pages load their scripts from a CDN.
    options = {"openapi_url": None, "docs_url": None, "redoc_url": None} | options
    app = FastAPI(
        title=title, version=__version__, default_response_class=AsciiJSONResponse, **options
    )
    app.add_middleware(_Guard)
    for kind in (DeadpanError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _answer_error)
    if static:
        base_style = (pages.FOLDER / "base.css").read_bytes()
        app.add_route(
            "/static/base.css",
            lambda request: Response(base_style, media_type="text/css"),
            include_in_schema=False,
        )
        app.mount("/static", StaticFiles(directory=static))
    return app


def error_response(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return AsciiJSONResponse({"error": message}, status, headers)


def describe_invalid(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, without the value, which may be a whole file."""
    where = ".".join(str(part)[:60] for part in problem["loc"])
    return f"{where}: {problem['msg']}" if where else problem["msg"]


async def _answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        return error_response(422, describe_invalid(error.errors()[0]))
    if isinstance(error, ClientDisconnect):
        return error_response(400, "the request ended early")
    status = 413 if isinstance(error, LimitError) else 422 if isinstance(error, InputError) else 500
    return error_response(status, str(error))


def declared_length(scope: Scope) -> int | None:
    for name, value in scope["headers"]:
        if name == b"content-length" and value.isdigit():
            return int(value)
    return None


class _Guard:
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


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise DeadpanError(
            f"cannot listen on {host}:{port} ({cause}); choose another `port` or `host`"
        ) from None
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def build_server(app: ASGIApp) -> uvicorn.Server:
    # No access log: the labelling site's addresses hold private tokens.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return uvicorn.Server(config)


def run_server(
    app: ASGIApp, host: str, port: int, announce: Callable[[str], None] | None = None
) -> None:
    """Serve until Ctrl+C or SIGTERM, then finish the requests in hand.

    `announce` gets the address, with the port that was picked, once connections are accepted.
    """
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again after draining; a clean stop should exit with 0.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        if announce:
            announce(address_of(listener))
        build_server(app).run([listener])
