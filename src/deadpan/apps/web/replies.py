"""JSON replies, and every error as `{"error": one line}`."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from deadpan.errors import DeadpanError, InputError, LimitError, NoVerdictError, how_to_install

FORESEEN = (DeadpanError, ModuleNotFoundError)  # errors whose cause the client is told


class AsciiJSONResponse(JSONResponse):
    """Escapes all else, so that half a surrogate pair in a user's text cannot fail a reply."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def error_response(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return AsciiJSONResponse({"error": message}, status, headers)


def describe_invalid(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, without the value, which may be a whole file."""
    where = ".".join(str(part)[:60] for part in problem["loc"])
    return f"{where}: {problem['msg']}" if where else problem["msg"]


async def answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        return error_response(422, describe_invalid(error.errors()[0]))
    if isinstance(error, ClientDisconnect):
        return error_response(400, "the request ended early")
    return AsciiJSONResponse(describe_error(error), status_of(error))


def describe_error(error: Exception) -> dict[str, Any]:
    """Valid input that gets no verdict also has a `reason`, for programs to act on."""
    if isinstance(error, NoVerdictError):
        return {"error": str(error), "reason": error.reason, "language": error.language}
    remedy = how_to_install(error.name) if isinstance(error, ModuleNotFoundError) else None
    return {"error": remedy or str(error)}


def status_of(error: Exception) -> int:
    return 413 if isinstance(error, LimitError) else 422 if isinstance(error, InputError) else 500
