"""`deadpan corpus status`, `items`, `agreement` and `disagreements`."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from deadpan.apps.corpus.items import MEDIA_FIELDS
from deadpan.apps.corpus.labelling import rounds
from deadpan.apps.corpus.labelling.agreement import (
    agreement_by_round,
    agreement_summary,
    agreement_tables,
)
from deadpan.apps.corpus.labelling.people import everyone
from deadpan.apps.corpus.labelling.rounds import Standing, State
from deadpan.apps.corpus.labelling.session import Session
from deadpan.apps.corpus.store import Corpus
from deadpan.cli import options
from deadpan.cli.corpus_site import Folder
from deadpan.cli.output import print_json, print_table

_WORDS = {1: "sarcastic", 0: "not sarcastic", None: ""}


def status(folder: Folder, as_json: options.Json = False) -> None:
    """Count the items by state, and show how far each person is in this round."""
    with Corpus(folder) as corpus:
        states = Counter(standing.state for standing in rounds.standings(corpus))
        number = rounds.current_round(corpus)
        team = [
            (person.name, person.role, bool(person.token), *Session(corpus, person).progress())
            for person in everyone(corpus)
        ]
    counts = {state.value: states[state] for state in State}
    columns = ("name", "role", "has_link", "done", "total")
    if as_json:
        people = [dict(zip(columns, row, strict=True)) for row in team]
        print_json({"round": number, "items": states.total(), **counts, "people": people})
        return
    print_table(["items", *counts], [[states.total(), *counts.values()]], f"Round {number}")
    if team:
        print()
        print_table(columns, team)


def items(
    folder: Folder,
    state: Annotated[State | None, Option(help="Only the items in this state.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the items with their ids, states and settled labels."""
    with Corpus(folder) as corpus:
        found = [each for each in rounds.standings(corpus) if state in (None, each.state)]
    if as_json:
        print_json([_describe(corpus, each) for each in found])
        return
    rows = (
        (each.item.id, each.state, _WORDS[each.label], each.item.speaker, each.item.text)
        for each in found
    )
    print_table(["id", "state", "label", "speaker", "text"], rows)


def agreement(folder: Folder, as_json: options.Json = False) -> None:
    """Cohen's kappa for each pair, round and source, and Krippendorff's alpha."""
    with Corpus(folder) as corpus:
        by_round = agreement_by_round(corpus)
    if as_json:
        print_json(agreement_summary(by_round))
    elif not any(each.overall.pairs for each in by_round):
        print("No item has labels from two people in one round yet.")
    else:
        for columns, rows in agreement_tables(by_round):
            print_table(columns, rows)
            print()


def disagreements(folder: Folder, as_json: options.Json = False) -> None:
    """List the items whose latest labels differ. A moderator's link shows them with their media."""
    with Corpus(folder) as corpus:
        found = rounds.disagreements(corpus)
    if as_json:
        print_json([_describe(corpus, each) for each in found])
    elif not found:
        print("There are no disagreements.")
    else:
        rows = (
            (
                each.item.id,
                each.item.text,
                *(", ".join(n for n in each.labels if each.labels[n] == side) for side in (1, 0)),
                _WORDS[each.label] if each.state == State.SETTLED else each.state,
            )
            for each in found
        )
        print_table(["id", "text", "sarcastic", "not sarcastic", "outcome"], rows)


def _describe(corpus: Corpus, standing: Standing) -> dict[str, Any]:
    item = standing.item
    names = {field: getattr(item, field) for field in MEDIA_FIELDS}
    return {
        "id": item.id,
        "source": item.source,
        "text": item.text,
        "speaker": item.speaker,
        "context": [asdict(turn) for turn in item.context],
        "start": item.start,
        "end": item.stop,
        **{field: name and str(corpus.media / name) for field, name in names.items()},
        "state": standing.state,
        "label": standing.label,
        "labels": standing.labels,
        "ruling": standing.ruling,
    }
