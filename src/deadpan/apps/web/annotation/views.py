"""What the site tells a browser about an item. Scores and a table's other columns stay behind."""

from dataclasses import asdict
from typing import Any

from deadpan.apps.corpus.items import Example, Item
from deadpan.apps.corpus.labelling.rounds import Standing
from deadpan.apps.corpus.labelling.session import ANSWER_OF, Session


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


def work_done(session: Session) -> dict[str, Any]:
    done, total = session.progress()
    return {"progress": {"done": done, "total": total}, "steps": session.steps()}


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
