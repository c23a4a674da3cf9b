"""The labelling site's routes. Everything but the static files lies under a private link."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup
from pydantic import BaseModel, ConfigDict, Field

from deadpan.corpus.items import examples
from deadpan.corpus.labelling import rounds
from deadpan.corpus.labelling.people import Role, holder_of
from deadpan.corpus.labelling.session import Answer, NotYourItemError, Session
from deadpan.corpus.store import DEFAULT_GUIDELINES, GUIDELINES, Corpus
from deadpan.errors import InputError
from deadpan.media.encoding import open_text
from deadpan.web.annotation import views
from deadpan.web.common import error_response, new_app

_HERE = Path(__file__).parent
_TEMPLATES = Environment(loader=FileSystemLoader(_HERE), autoescape=True, trim_blocks=True)
_DISAGREEMENTS_A_PAGE = 20
_LARGEST_NUMBER = 2**63 - 1  # SQLite's
_NOT_STORED = {"Cache-Control": "no-store"}
_MEDIA_TYPES = {".m4a": "audio/mp4", ".flac": "audio/flac", ".webp": "image/webp"}


class NewAnswer(BaseModel):
    """`round` is the one that the page shows; the answer is refused if that is over."""

    model_config = ConfigDict(extra="forbid")
    answer: Answer
    round: int | None = None


class Words(BaseModel):
    model_config = ConfigDict(extra="forbid")
    # With a constraint, pydantic also refuses half a surrogate pair, which SQLite cannot store.
    text: str = Field(min_length=0)
    speaker: str = Field(max_length=200)


def create_app(corpus: Corpus) -> FastAPI:
    app = new_app("deadpan labelling", _HERE / "static")
    app.state.corpus = corpus
    app.add_exception_handler(NotYourItemError, lambda _, error: error_response(404, str(error)))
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
_routes = APIRouter()


@_routes.get("/")
def front_door() -> Response:
    return _page(200)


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
    items = [views.question(session, item) for item in session.next_items()]
    return {"round": session.round, "items": items, "progress": views.progress(session)}


@_routes.put("/a/{token}/items/{number}/answer")
def answer(session: MySession, number: Number, given: NewAnswer) -> dict[str, Any]:
    if given.round not in (None, session.round):
        raise HTTPException(409, f"round {session.round} has begun, so that answer was not saved")
    session.answer(number, given.answer)
    return {"progress": views.progress(session)}


@_routes.post("/a/{token}/undo")
def undo(session: MySession) -> dict[str, Any]:
    item = session.undo()
    return {"item": item and views.question(session, item), "progress": views.progress(session)}


@_routes.put("/a/{token}/items/{number}/words")
def correct(session: MySession, number: Number, words: Words) -> dict[str, Any]:
    return views.question(session, session.correct(number, words.text, words.speaker))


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
def disagreements(
    session: MySession, offset: Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)] = 0
) -> dict[str, Any]:
    if session.person.role != Role.MODERATOR:
        raise HTTPException(403, "only a moderator's link shows the disagreements")
    found = rounds.disagreements(session.corpus, offset, _DISAGREEMENTS_A_PAGE)
    return {
        "items": [views.disagreement(session, each) for each in found],
        "total": rounds.count_disagreements(session.corpus),
    }


def _page(status: int, **values: Any) -> Response:
    return HTMLResponse(_TEMPLATES.get_template("page.html").render(values), status, _NOT_STORED)


def _guidelines(corpus: Corpus) -> Markup:
    """Read afresh, so that the owner's edits show. HTML in them stays text."""
    own = corpus.folder / GUIDELINES
    with open_text(own if own.is_file() else DEFAULT_GUIDELINES) as file:
        return Markup(MarkdownIt("js-default").render(file.read()))
