"""From a request's body to Samples. Nothing in a request is taken as a path or an address."""

import asyncio
import re
from collections.abc import Callable, Iterable
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple
from urllib.parse import parse_qsl

from pydantic import ValidationError
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from deadpan import limits
from deadpan.apps.web.prediction.schemas import Item
from deadpan.apps.web.replies import describe_invalid
from deadpan.errors import InputError, LimitError
from deadpan.io.cells import MEDIA, to_sample
from deadpan.io.safe_json import parse_json
from deadpan.sample import Sample

_SMALL_BODY = 64 * 1024  # a larger one waits on disk until it is whole, and is parsed in a thread
_PATIENCE_SECONDS = 60
_MOST_FIELDS = 1000
_VALUES_AN_ITEM = 1000
_STRING_OR_VALUE = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[,\[{]', re.DOTALL)


class Malformed(NamedTuple):
    """Stands in a list for an item that is no Sample."""

    error: InputError
    id: str | int | None


def metered(request: Request, take: Callable[[int], None]) -> Request:
    """`request`, with the size of each piece of its body passed to `take` as it arrives."""

    async def receive() -> Message:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, "the body stopped arriving; send it again") from None
        take(len(message.get("body", b"")))
        return message

    return Request(request.scope, receive)


async def read_samples(request: Request) -> Sample | list[Sample | Malformed]:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/form-data"):
        largest = int(limits.REQUEST_MB.value * 1e6)
        async with request.form(max_fields=_MOST_FIELDS, max_part_size=largest) as form:
            return await asyncio.to_thread(_from_form, form.multi_items())
    may_be_form = kind.startswith("application/x-www-form-urlencoded")
    with SpooledTemporaryFile(_SMALL_BODY) as body:
        async for piece in request.stream():
            body.write(piece)
        if body.tell() <= _SMALL_BODY:
            return _from_body(body, may_be_form)
        return await asyncio.to_thread(_from_body, body, may_be_form)


def _from_body(body: IO[bytes], may_be_form: bool) -> Sample | list[Sample | Malformed]:
    body.seek(0)
    try:
        text = body.read().decode("utf-8-sig")
        # `curl -d` calls whatever it sends a form.
        if may_be_form and not text.lstrip().startswith(("{", "[")):
            return _from_form(parse_qsl(text, max_num_fields=_MOST_FIELDS))
        _check_values(text)
        value = parse_json(text, "the request")
    except InputError:
        raise
    except ValueError as error:
        raise HTTPException(
            400, f'the body is not JSON in UTF-8 ({error}); send {{"text": "..."}}'
        ) from None
    if not isinstance(value, list):
        return _from_item(value)
    limits.REQUEST_ITEMS.check(len(value), "the request", "split it")
    return list(map(_from_listed, value))


def _from_listed(value: Any) -> Sample | Malformed:
    try:
        return _from_item(value)
    except InputError as error:
        given = value.get("id") if isinstance(value, dict) else None
        return Malformed(error, given if type(given) in (str, int) else None)


def _check_values(text: str) -> None:
    """Parsed, a body of tiny values would take thirty times its size."""
    most = int(_VALUES_AN_ITEM * limits.REQUEST_ITEMS.value)
    if len(text) > most and next(islice(_STRING_OR_VALUE.finditer(text), most, None), None):
        raise LimitError(
            f"the request holds too many JSON values for the limit of "
            f"{limits.REQUEST_ITEMS.value:,.0f} items; split it, or raise "
            f"{limits.REQUEST_ITEMS.variable}"
        )


def _from_item(value: Any) -> Sample:
    if not isinstance(value, dict):
        raise InputError('send an object such as {"text": "..."}, or a list of them')
    try:
        return Item.model_validate(value).to_sample()
    except ValidationError as error:
        problem = dict(error.errors(include_input=False)[0])
        if problem["type"] == "extra_forbidden" and len(error.errors()[0]["loc"]) == 1:
            problem["msg"] = f"no such field; the fields are {', '.join(Item.model_fields)}"
        raise InputError(describe_invalid(problem)) from None


def _from_form(parts: Iterable[tuple[str, str | UploadFile]]) -> Sample:
    """`context` may be repeated; given once, it is read as a table's cell is."""
    fields: dict[str, list[str | bytes]] = {}
    for name, part in parts:
        if content := part if isinstance(part, str) else _read_upload(name, part):
            fields.setdefault(name, []).append(content)
    turns = fields.pop("context", [])
    if repeated := [name for name, values in fields.items() if len(values) > 1]:
        raise InputError(f"{repeated[0]:.60} is given twice; send several items as a JSON list")
    sample = _from_item({name: values[0] for name, values in fields.items()})
    cell = {"context": turns[0] if len(turns) == 1 else turns}
    return sample.replace(context=to_sample(cell, {"context": "context"}, None).context)


def _read_upload(name: str, upload: UploadFile) -> str | bytes:
    if name == "image":
        limits.IMAGE_MB.check((upload.size or 0) / 1e6, "the picture")
    content = upload.file.read()
    if not content and upload.filename:
        raise InputError(f"{upload.filename:.100} is empty; send a whole file")
    return content if name in MEDIA else content.decode("utf-8-sig", "replace")
