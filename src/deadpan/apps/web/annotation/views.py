"""What the site tells a browser about an item. Scores and a table's other columns stay behind."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from deadpan.apps.corpus.items import Example, Item
from deadpan.apps.corpus.labelling.rounds import Standing
from deadpan.apps.corpus.labelling.session import ANSWER_OF, Session

_PAGE_SIZE = 4
_HELD = 16  # items ahead and steps back that a browser holds, so that it need not wait for them


def work(session: Session, changed: Iterable[int] = ()) -> dict[str, Any]:
    """All that the page needs to go on, and the items that the request has `changed`."""
    with session.corpus.transaction(write=False):
        waiting = [question(session, item) for item in session.next_items(_PAGE_SIZE + _HELD)]
        done, total = session.progress()
        return {
            "round": session.round,
            "progress": {"done": done, "total": total},
            "items": waiting[:_PAGE_SIZE],
            "upcoming": waiting[_PAGE_SIZE:],
            "steps": [
                {"item": question(session, item), "previous": previous}
                for item, previous in session.last_steps(_HELD)
            ],
            "changed": [question(session, item) for item in session.items_among(changed)],
        }


def question(session: Session, item: Item) -> dict[str, Any]:
    return _item(session, item) | {"answer": session.answer_to(item.number)}


def example(session: Session, shown: Example) -> dict[str, Any]:
    return _item(session, shown.item) | {"answer": ANSWER_OF[shown.label], "note": shown.note}


def disagreement(session: Session, standing: Standing) -> dict[str, Any]:
    return _item(session, standing.item) | {
        "labels": {name: ANSWER_OF[label] for name, label in standing.labels.items()},
        "state": standing.state,
        "outcome": None if standing.label is None else ANSWER_OF[standing.label],
    }


def _item(session: Session, item: Item) -> dict[str, Any]:
    def medium(field: str, kind: str) -> dict[str, str]:
        return {"kind": kind, "url": f"/a/{session.person.token}/items/{item.number}/media/{field}"}

    context_kind = "video" if (item.context_clip or "").endswith(".mp4") else "audio"
    return {
        "number": item.number,
        "id": item.id,
        "text": item.text,
        "speaker": item.speaker,
        "tags": item.tags,
        "media": [
            medium(kind, kind) for kind in ("image", "video", "audio") if getattr(item, kind)
        ],
        "context": [asdict(turn) for turn in item.context],
        "context_clip": item.context_clip and medium("context_clip", context_kind),
    }
