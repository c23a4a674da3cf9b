"""Makes and runs an app, for the prediction server and the labelling site alike."""

import ipaddress
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.types import ASGIApp

from deadpan import __version__, pages
from deadpan.apps.web.guards import Guard, at_address, is_loopback
from deadpan.apps.web.replies import FORESEEN, AsciiJSONResponse, answer_error
from deadpan.errors import DeadpanError

_DRAIN_SECONDS = 60
# Python would ask Windows's registry, where programs leave .js as text/plain.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css"}
_REVALIDATED = {"Cache-Control": "no-cache"}


def new_app(title: str, static: Path | None = None, **options: Any) -> FastAPI:
    """An app with the body limit, security headers and errors as `{"error": one line}`.

    The folder `static` is served at /static, with the pages' own files. The policy allows no inline
    script or style. `options` go to FastAPI; there is an OpenAPI document only if they say where.
    """
    # FastAPI's own documentation pages load their scripts from a CDN.
    options = {"openapi_url": None, "docs_url": None, "redoc_url": None} | options
    options["telemetry"] = dict.fromkeys(("auto_configure", "tracing", "metrics", "logs"), False)
    options["redirect_slashes"] = False  # it would send a proxy's clients to plain HTTP
    app = FastAPI(
        title=title, version=__version__, default_response_class=AsciiJSONResponse, **options
    )
    app.add_middleware(Guard)
    for kind in (*FORESEEN, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, answer_error)
    for file in (*static.iterdir(), *pages.FOLDER.iterdir()) if static else ():
        if file.suffix in _STATIC_TYPES:
            app.add_route(f"/static/{file.name}", partial(_send, file), include_in_schema=False)
    return app


def _send(file: Path, request: Request) -> Response:
    return FileResponse(file, headers=_REVALIDATED, media_type=_STATIC_TYPES[file.suffix])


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


def build_server(
    app: ASGIApp, public_url: str | None = None, local_only: bool = True
) -> uvicorn.Server:
    # No access log: the labelling site's addresses hold private tokens.
    config = uvicorn.Config(
        at_address(app, public_url, local_only),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        http="h11",  # httptools is quicker, but takes headers of any size
        ws="none",
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return uvicorn.Server(config)


def run_server(
    app: ASGIApp,
    host: str,
    port: int,
    announce: Callable[[str], None] | None = None,
    public_url: str | None = None,
) -> None:
    """Serve until Ctrl+C or SIGTERM, then finish the requests in hand.

    `announce` gets the address, with the port that was picked, once connections are accepted.
    `public_url` is where a proxy shows the site.
    """
    server = build_server(app, public_url, is_loopback(host))
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again after draining; a clean stop should exit with 0.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        if announce:
            announce(address_of(listener))
        server.run([listener])
