"""The labelling site's routes. Everything but the static files lies under a private link."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from mimetypes import MimeTypes
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup
from pydantic import BaseModel, ConfigDict, Field

from deadpan.apps.corpus.items import examples
from deadpan.apps.corpus.labelling import rounds
from deadpan.apps.corpus.labelling.corrections import ConflictError, Words
from deadpan.apps.corpus.labelling.people import Role, holder_of
from deadpan.apps.corpus.labelling.session import (
    AlreadySettledError,
    Answer,
    NotYourItemError,
    Session,
)
from deadpan.apps.corpus.store import DEFAULT_GUIDELINES, GUIDELINES, Corpus
from deadpan.apps.web.annotation import views
from deadpan.apps.web.common import new_app
from deadpan.apps.web.replies import AsciiJSONResponse, error_response
from deadpan.errors import InputError
from deadpan.io.encoding import open_text

_HERE = Path(__file__).parent
_TEMPLATES = Environment(loader=FileSystemLoader(_HERE), autoescape=True, trim_blocks=True)
_DISAGREEMENTS_A_PAGE = 20
_CHANGES_REMEMBERED = 20_000
_LARGEST_NUMBER = 2**63 - 1  # SQLite's
_NOT_STORED = {"Cache-Control": "no-store"}
# Python's own table, and none of the machine's.
_MEDIA_TYPES = MimeTypes().types_map[True] | {
    ".m4a": "audio/mp4",
    ".flac": "audio/flac",
    ".webp": "image/webp",
}


class Change(BaseModel):
    """A page sends a change until it gets a reply. One whose `id` was seen is not made again."""

    model_config = ConfigDict(extra="forbid")
    id: str | None = Field(None, max_length=64)


class NewAnswer(Change):
    """`round` is the one that the page shows; the answer is refused if that is over.

    With `undo`, the last answer to the item is taken back, and `answer` is what that leaves.
    """

    answer: Answer | None
    round: int | None = None
    undo: bool = False


class Correction(Change):
    """`seen` is what the page showed; the correction is refused if that has changed since."""

    text: str
    speaker: str
    seen: Words | None = None


def create_app(corpus: Corpus) -> FastAPI:
    app = new_app("deadpan labelling", _HERE / "static")
    app.state.corpus = corpus
    app.state.changes_made = deque(maxlen=_CHANGES_REMEMBERED)
    app.state.changing = threading.Lock()
    app.add_exception_handler(NotYourItemError, lambda _, error: error_response(404, str(error)))
    app.add_exception_handler(AlreadySettledError, lambda _, error: error_response(409, str(error)))
    app.include_router(_routes)
    return app


def _session(request: Request, response: Response, token: str) -> Session:
    """Looked up on every request, so that a revoked link stops at once."""
    corpus = request.app.state.corpus
    person = holder_of(corpus, token)
    if person is None:
        raise HTTPException(403, "this link is unknown or has been revoked; ask for a new one")
    response.headers.update(_NOT_STORED)
    return Session(corpus, person)


MySession = Annotated[Session, Depends(_session)]
Number = Annotated[int, InPath(ge=1, le=_LARGEST_NUMBER)]
Count = Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)]
_routes = APIRouter()


@_routes.get("/")
def front_door() -> Response:
    return _page(200, root=".")


@_routes.get("/a/{token}/")
def without_the_slash(token: str) -> Response:
    """By a relative address, which keeps a proxy's prefix."""
    return RedirectResponse(f"../{quote(token)}")


@_routes.get("/a/{token}")
def site(request: Request, token: str) -> Response:
    corpus = request.app.state.corpus
    if (person := holder_of(corpus, token)) is None:
        return _page(403)
    return _page(200, corpus=corpus.name, person=person, guidelines=_guidelines(corpus))


@_routes.get("/a/{token}/examples")
def owners_examples(session: MySession) -> list[dict[str, Any]]:
    return [views.example(session, each) for each in examples(session.corpus)]


@_routes.get("/a/{token}/page")
def page_of_four(session: MySession) -> dict[str, Any]:
    return views.work(session)


@_routes.put("/a/{token}/items/{number}/answer")
def answer(
    request: Request, session: MySession, number: Number, given: NewAnswer
) -> dict[str, Any]:
    def store() -> None:
        if given.round not in (None, session.round):
            raise HTTPException(409, f"round {session.round} has begun")
        if given.undo:
            session.undo(number, given.answer)
        elif given.answer:
            session.answer(number, given.answer)
        else:
            raise InputError("give an answer, or take one back with undo")

    return _once(request, session, number, given, store)


@_routes.put("/a/{token}/items/{number}/words", response_model=None)
def correct(
    request: Request, session: MySession, number: Number, given: Correction
) -> dict[str, Any] | Response:
    store = partial(session.correct, number, Words(given.text, given.speaker), given.seen)
    try:
        return _once(request, session, number, given, store)
    except ConflictError as conflict:
        return AsciiJSONResponse({"error": str(conflict), "words": asdict(conflict.words)}, 409)


def _once(
    request: Request,
    session: Session,
    number: int,
    change: Change,
    store: Callable[[], list[int] | None],
) -> dict[str, Any]:
    """A request that the page gave up on may still arrive, after the changes that followed it."""
    key, others = (session.person.number, number, change.id), None
    with request.app.state.changing:
        if key not in (made := request.app.state.changes_made):
            others = store()
            made.extend([key] if change.id else [])
    return views.work(session, [number, *(others or ())])


@_routes.get("/a/{token}/items/{number}/media/{field}")
def medium(
    session: MySession, number: Number, field: Literal["image", "audio", "video", "context_clip"]
) -> Response:
    """A request names an item, never a file. Range requests are answered, so players can seek."""
    try:
        path = session.corpus.media_file(getattr(session.item(number), field) or "")
    except InputError:
        raise HTTPException(404, f"no item of yours has this {field}") from None
    headers = {"Cache-Control": "private, no-cache"}
    return FileResponse(path, headers=headers, media_type=_MEDIA_TYPES.get(path.suffix))


@_routes.get("/a/{token}/disagreements")
def disagreements(session: MySession, after: Count = 0) -> dict[str, Any]:
    """`after` is the last item shown, so that none is skipped when some were settled."""
    if session.person.role != Role.MODERATOR:
        raise HTTPException(403, "only a moderator's link shows the disagreements")
    found = rounds.disagreements(session.corpus, _DISAGREEMENTS_A_PAGE + 1, after)
    return {
        "items": [views.disagreement(session, each) for each in found[:_DISAGREEMENTS_A_PAGE]],
        "more": len(found) > _DISAGREEMENTS_A_PAGE,
        "round": session.round,
        "total": rounds.count_disagreements(session.corpus),
    }


def _page(status: int, root: str = "..", **values: Any) -> Response:
    page = _TEMPLATES.get_template("page.html").render(values, root=root)
    return HTMLResponse(page, status, _NOT_STORED)


def _guidelines(corpus: Corpus) -> Markup:
    """Read afresh, so that the owner's edits show. HTML in them stays text."""
    own = corpus.folder / GUIDELINES
    with open_text(own if own.is_file() else DEFAULT_GUIDELINES) as file:
        return Markup(MarkdownIt("js-default").render(file.read()))
