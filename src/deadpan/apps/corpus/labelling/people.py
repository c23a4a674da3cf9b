"""Who works on a corpus, and their private links."""

import secrets
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError


class Role(StrEnum):
    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"  # settles ties
    MODERATOR = "moderator"  # sees the disagreements, to lead the discussion; labels nothing


@dataclass(frozen=True)
class Person:
    number: int
    name: str
    role: Role
    token: str | None
    revoked: bool = False


def enrol(corpus: Corpus, name: str, role: Role = Role.ANNOTATOR) -> Person:
    """The person of this name, who is entered without a link if new."""
    name = name.strip()
    if not name:
        raise InputError("an annotator needs a name")
    with corpus.transaction():
        if person := called(corpus, name):
            return person
        corpus.execute("INSERT INTO people (name, role) VALUES (?, ?)", [name, role])
        return _find(corpus, "name = ?", name)[0]


def called(corpus: Corpus, name: str) -> Person | None:
    """The person whose name is spelled so, or else differs only in case and spacing."""
    alike = [person for person in everyone(corpus) if name_key(person.name) == name_key(name)]
    return min(alike, key=lambda person: person.name != name, default=None)


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def invite(corpus: Corpus, name: str, role: Role | None = None) -> Person:
    """Give a person a link, or keep the one they have. A change of role makes a new link."""
    with corpus.transaction():
        person = enrol(corpus, name)
        role = role or person.role
        if person.token and role == person.role:
            return person
        token = secrets.token_urlsafe(24)
        corpus.execute(
            "UPDATE people SET role = ?, token = ?, revoked = 0 WHERE number = ?",
            [role, token, person.number],
        )
        return Person(person.number, person.name, role, token)


def revoke(corpus: Corpus, name: str) -> None:
    """End a person's link at once. Their labels stay."""
    if (person := called(corpus, name)) is None:
        known = ", ".join(person.name for person in everyone(corpus)) or "nobody yet"
        raise InputError(f"nobody is called {name!r}; the corpus has {known}")
    corpus.execute("UPDATE people SET token = NULL, revoked = 1 WHERE number = ?", [person.number])


def holder_of(corpus: Corpus, token: str) -> Person | None:
    return next(iter(_find(corpus, "token = ?", token)), None)


def everyone(corpus: Corpus) -> list[Person]:
    return _find(corpus, "TRUE")


def _find(corpus: Corpus, condition: str, *values: str) -> list[Person]:
    rows = corpus.execute(f"SELECT * FROM people WHERE {condition} ORDER BY number", values)
    return [
        Person(row["number"], row["name"], Role(row["role"]), row["token"], bool(row["revoked"]))
        for row in rows
    ]
