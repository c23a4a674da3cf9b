"""`deadpan corpus annotate`, `invite` and `revoke`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deadpan.apps.corpus.labelling import people
from deadpan.apps.corpus.labelling.ordering import SCORED, Order, order_queue
from deadpan.apps.corpus.labelling.people import Role
from deadpan.apps.corpus.store import Corpus
from deadpan.cli import options
from deadpan.cli.output import print_json, printable
from deadpan.errors import InputError, require, warn
from deadpan.progress import note

Folder = Annotated[Path, Argument(metavar="FOLDER", help="The corpus.")]

_ADDRESS = "address"  # a setting: where the site last ran, so that `invite` prints whole links
_HOST, _PORT = "127.0.0.1", 8001


def annotate(
    folder: Folder,
    annotator: Annotated[
        list[str] | None, Option(metavar="NAME", help="Give this person a link. Repeatable.")
    ] = None,
    adjudicator: Annotated[
        list[str] | None, Option(metavar="NAME", help="Give this person a link to settle ties.")
    ] = None,
    moderator: Annotated[
        list[str] | None, Option(metavar="NAME", help="Give a link that shows the disagreements.")
    ] = None,
    order: Annotated[
        Order | None,
        Option(
            help="score puts likely sarcasm first; informative mixes in the uncertain items. "
            "Default: the order that was last set."
        ),
    ] = None,
    model: Annotated[str | None, Option(help="The detector that orders the queue.")] = None,
    seed: Annotated[int, Option(help="For --order random.")] = 0,
    host: Annotated[str, Option(help="The address to listen on.")] = _HOST,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = _PORT,
    public_url: options.PublicUrl = None,
) -> None:
    """Start the labelling site, and print each person's private link."""
    require("fastapi", "uvicorn")
    from deadpan.apps.web.annotation import create_app
    from deadpan.apps.web.common import is_loopback, run_server

    if model and order not in (None, *SCORED):
        raise InputError(f"--model has no part in --order {order}; leave one of them out")
    invited = {Role.ANNOTATOR: annotator, Role.ADJUDICATOR: adjudicator, Role.MODERATOR: moderator}
    with Corpus(folder) as corpus:
        if order or model:
            order_queue(corpus, order or Order.SCORE, model, seed)
        for role, names in invited.items():
            for name in names or ():
                if people.enrol(corpus, name, role).revoked:
                    warn(f"{name} stays revoked until: deadpan corpus invite {folder} {name}")
                else:
                    people.invite(corpus, name, role)

        if not is_loopback(host):
            warn("links and clips will cross the network unencrypted; use a tunnel or a TLS proxy")

        def announce(address: str) -> None:
            corpus.remember(_ADDRESS, (public_url or address).rstrip("/"))
            note(f"Labelling site at {address}; Ctrl+C stops it")
            linked = [person for person in people.everyone(corpus) if person.token]
            for person in linked:
                line = f"{person.name} ({person.role}): {link_of(corpus, person)}"
                print(printable(line), flush=True)
            if not linked:
                warn(f"nobody has a link yet; run: deadpan corpus invite {folder} NAME")

        run_server(create_app(corpus), host, port, announce, public_url)


def invite(
    folder: Folder,
    name: Annotated[str, Argument(metavar="NAME")],
    role: Annotated[
        Role | None, Option(help="Default: annotator, or the role that the person has.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print a person's private link, making it if they have none. The site may be running."""
    with Corpus(folder) as corpus:
        person = people.invite(corpus, name, role)
        link = link_of(corpus, person)
    if person.name != name.strip():
        note(printable(f"This is the link of {person.name}. Give another person another name."))
    if as_json:
        print_json({"name": person.name, "role": person.role, "link": link})
    else:
        print(link)


def revoke(folder: Folder, name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """End a person's link at once. Their labels stay, and `invite` makes a new link."""
    with Corpus(folder) as corpus:
        people.revoke(corpus, name)
    print(printable(f"The link of {name} no longer works."))


def link_of(corpus: Corpus, person: people.Person) -> str:
    return f"{corpus.setting(_ADDRESS) or f'http://{_HOST}:{_PORT}'}/a/{person.token}"
