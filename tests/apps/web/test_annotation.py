import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from PIL import Image

from deadpan import Detector
from deadpan.apps.corpus.labelling.ordering import Order, order_queue
from deadpan.apps.corpus.store import Corpus
from deadpan.apps.web.annotation import create_app
from tests.support import tiny
from tests.support.labelling import (
    corpus_command,
    corpus_of_posts,
    import_scripted,
    site_process,
    states,
    write_csv,
)
from tests.support.scripted_detector import scripted_detector
from tests.support.server import serving, wait_until


class Visitor:
    def __init__(self, client, folder, name, role="annotator"):
        self.client = client
        self.link = urlsplit(corpus_command("invite", folder, name, "--role", role).strip()).path

    def get(self, path, **options):
        return self.client.get(self.link + path, **options)

    def ids(self):
        return [item["id"] for item in self.get("/page").json()["items"]]

    def answer(self, number, answer, **more):
        return self.client.put(
            f"{self.link}/items/{number}/answer", json={"answer": answer, **more}
        )

    def undo(self):
        if steps := self.get("/page").json()["steps"]:
            reply = self.answer(steps[-1]["item"]["number"], steps[-1]["previous"], undo=True)
            return reply.json()["changed"][0]
        return None


@pytest.fixture
def folder(tmp_path):
    return corpus_of_posts(tmp_path / "corpus", 6)


@pytest.fixture
def visit(folder):
    with (
        Corpus(folder) as corpus,
        serving(create_app(corpus)) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        yield lambda *who: Visitor(client, folder, *who)


def test_pages_of_four_with_progress_flags_and_undo(folder, visit):
    ann = visit("ann")
    assert ann.ids() == ["p0", "p1", "p2", "p3"]
    for number, answer in [(1, "sarcastic"), (2, "flagged"), (1, "not_sarcastic")]:
        progress = ann.answer(number, answer).json()["progress"]
    assert (progress, ann.ids()) == ({"done": 2, "total": 6}, ["p2", "p3", "p4", "p5"])
    assert list(states(folder).values())[:2] == [("settled", 0), ("flagged", None)]
    undone = [(item["id"], item["answer"]) for item in iter(ann.undo, None)]
    assert undone == [("p0", "sarcastic"), ("p1", None), ("p0", None)]
    assert set(states(folder).values()) == {("unlabelled", None)}


def test_nothing_that_one_person_sees_depends_on_anothers_labels(folder, visit):
    ann, bob = visit("ann"), visit("bob")
    before = [bob.get(path).text for path in ("", "/page", "/examples")]
    ann.answer(1, "sarcastic")
    ann.answer(2, "flagged")
    assert [bob.get(path).text for path in ("", "/page", "/examples")] == before
    assert bob.get("/disagreements").status_code == 403
    assert bob.answer(1, "not_sarcastic", annotator="ann").status_code == 422
    assert bob.undo() is None
    assert bob.answer(1, "sarcastic", undo=True).status_code == 404
    assert states(folder)["p0"] == ("settled", 1)


def test_a_revoked_link_stops_at_once_and_its_labels_stay(folder, visit):
    ann = visit("ann")
    ann.answer(1, "sarcastic")
    corpus_command("revoke", folder, "ann")
    refused = [ann.get(""), ann.get("/page"), ann.answer(2, "sarcastic")]
    assert [reply.status_code for reply in refused] == [403] * 3
    again = visit("ann")
    assert again.link != ann.link and again.ids()[0] == "p1"
    assert "ann" in corpus_command("revoke", folder, "nobody", status=2)


def test_an_adjudicator_gets_only_other_peoples_ties(folder, visit):
    import_scripted(folder, a=[1, 1, 1, 0], b=[1, 0, 0, 1], c=[None, 0])
    judge, moderator = visit("judge", "adjudicator"), visit("lead", "moderator")
    assert judge.ids() == ["p2", "p3"]
    assert visit("a", "adjudicator").ids() == []
    assert judge.answer(1, "not_sarcastic").status_code == 404
    assert moderator.answer(3, "sarcastic").status_code == 404
    assert judge.answer(3, "sarcastic").json()["progress"] == {"done": 1, "total": 2}
    shown = moderator.get("/disagreements?after=2").json()
    assert [(item["id"], item["outcome"]) for item in shown["items"]] == [
        ("p2", "sarcastic"),
        ("p3", None),
    ]


def test_a_second_adjudicator_cannot_overrule_the_first_unawares(folder, visit):
    import_scripted(folder, a=[1], b=[0])
    first, second = visit("cy", "adjudicator"), visit("dee", "adjudicator")
    assert first.ids() == second.ids() == ["p0"]
    first.answer(1, "sarcastic")
    assert [second.answer(1, a).status_code for a in ("not_sarcastic", "flagged")] == [409, 409]
    assert (states(folder)["p0"], second.undo()) == (("settled", 1), None)
    first.undo()
    second.answer(1, "not_sarcastic")
    assert states(folder)["p0"] == ("settled", 0)


def test_a_repeated_or_late_request_changes_nothing(folder, visit):
    ann = visit("ann")
    for answer, name in [("sarcastic", "a"), ("not_sarcastic", "b"), ("sarcastic", "a")]:
        ann.answer(1, answer, id=name)
    assert states(folder)["p0"] == ("settled", 0)
    for _ in range(2):
        steps = ann.answer(1, "sarcastic", undo=True).json()["steps"]
        assert (states(folder)["p0"], len(steps)) == (("settled", 1), 1)


def test_a_new_round_starts_afresh_and_refuses_a_stale_page(folder, visit):
    import_scripted(folder, a=[1] * 6, b=[1, 0])
    a = visit("a")
    corpus_command("round", folder, "--only-disagreements")
    assert a.answer(2, "not_sarcastic", round=1).status_code == 409
    assert [(item["id"], item["answer"]) for item in a.get("/page").json()["items"]] == [
        ("p1", None)
    ]
    a.answer(2, "not_sarcastic", round=2)
    assert states(folder)["p1"] == ("settled", 0)
    a.undo()
    assert states(folder)["p1"] == ("unsettled", None)


def test_rulings_and_flags_lapse_in_a_later_round_and_new_items_are_dealt(folder, visit, tmp_path):
    import_scripted(folder, a=[1, None, 1], b=[0, 1, 0])
    a, judge = visit("a"), visit("judge", "adjudicator")
    a.answer(2, "flagged")
    judge.answer(1, "sarcastic")
    corpus_command("round", folder)
    judge.answer(3, "sarcastic")  # on the tie of round one
    assert list(states(folder).values())[:3] == [("settled", 1), ("flagged", 1), ("settled", 1)]
    assert a.ids()[:2] == ["p0", "p1"]
    import_scripted(folder, a=[1, 1, 1], b=[0, 1, 0])
    assert [state for state, _ in states(folder).values()][:3] == [
        "unsettled",
        "settled",
        "unsettled",
    ]
    assert judge.ids() == ["p0", "p2"]
    corpus_command("round", folder, "--only-disagreements")
    corpus_command("add", folder, write_csv(tmp_path / "t.csv", ["id", "text"], [("new", "late")]))
    corpus_command("round", folder, "--only-disagreements")
    import_scripted(folder, a=[None, None, None, 1, 1, 1])
    assert a.ids() == ["p0", "p2", "new"]


def test_the_revoked_stay_so_when_the_site_restarts(folder, monkeypatch):
    monkeypatch.setattr(
        "deadpan.apps.web.common.run_server", lambda *given: given[3]("http://here")
    )
    command = ("annotate", folder, "--annotator", "ann", "--annotator", "bob")
    assert "ann (" in corpus_command(*command)
    corpus_command("revoke", folder, "ann")
    assert [line.split()[0] for line in corpus_command(*command).splitlines()] == ["bob"]
    link = corpus_command("invite", folder, "ann")
    assert link in corpus_command(*command)


def test_a_proxys_address_goes_into_the_links(folder):
    with site_process(folder, "--annotator=ann", "--public-url=https://example.org/lab/") as site:
        assert site[1]["ann"].startswith("https://example.org/lab/a/")


def test_corrections_are_stored_and_bad_ones_refused(folder, visit):
    ann = visit("ann")

    def correct(body):
        headers = {"Content-Type": "application/json"}
        return ann.client.put(f"{ann.link}/items/1/words", content=body, headers=headers)

    assert correct('{"text": "Mended.", "speaker": " Zed "}').status_code == 200
    for bad in ('{"text": " ", "speaker": ""}', '{"text": "\\ud83d", "speaker": ""}', "{"):
        assert correct(bad).status_code == 422
    assert ann.answer(10**30, "sarcastic").status_code == 422
    item = corpus_command("items", folder, "--json")[0]
    assert (item["text"], item["speaker"]) == ("Mended.", "Zed")
    assert corpus_command("add", folder, folder.with_suffix(".csv"), "--json")["present"] == 6


def test_media_come_in_ranges_and_never_from_outside_the_corpus(folder, visit, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "picture.png")
    corpus_command("add", folder, write_csv(tmp_path / "t.csv", ["image"], [["picture.png"]]))
    ann, url = visit("ann"), "/items/7/media/image"
    part = ann.get(url, headers={"Range": "bytes=1-3"})
    assert (part.status_code, part.content) == (206, b"PNG")
    assert visit("judge", "adjudicator").get(url).status_code == 404
    for path in (
        "/items/7/media/video",
        "/items/7/media/..%2Fcorpus.sqlite",
        "/items/8/media/image",
    ):
        assert ann.get(path).status_code == 404
    for path in ("/corpus.sqlite", "/static/..%2Fapp.py", "/static/%2e%2e/page.html"):
        assert ann.client.get(path).status_code == 404
    [stored] = (folder / "media").iterdir()
    stored.unlink()
    stored.symlink_to(tmp_path / "picture.png")
    assert ann.get(url).status_code == 404


def test_the_queue_follows_a_detectors_score_and_hides_it(
    folder, visit, tmp_path, tiny_detector_folder, tiny_detector
):
    rows = [(f"t{post.id}", post.text) for post in tiny.posts(12)]
    corpus_command("add", folder, write_csv(tmp_path / "t.csv", ["id", "text"], rows))
    ann, items = visit("ann"), corpus_command("items", folder, "--json")
    fields = set(ann.get("/page").json()["items"][0])
    with Corpus(folder) as corpus:
        order_queue(corpus, Order.SCORE, str(tiny_detector_folder))
    items.sort(key=lambda item: -tiny_detector.predict(item["text"]).probability)
    assert ann.ids() == [item["id"] for item in items[:4]]
    assert set(items[0]["text"].split()) & set(tiny.PRAISE)
    assert set(ann.get("/page").json()["items"][0]) == fields


def test_rank_with_deals_the_likely_and_the_uncertain_by_turns(tmp_path, monkeypatch):
    monkeypatch.setattr(Detector, "load", lambda *_, **__: scripted_detector())
    texts = ["report", "great", "plain", "love", "great report", "love love"]  # -2 1 0 3 -1 6
    folder, table = (
        tmp_path / "ranked",
        write_csv(
            tmp_path / "t.csv", ["id", "text"], [(f"p{n}", text) for n, text in enumerate(texts)]
        ),
    )
    corpus_command("init", folder)
    corpus_command("add", folder, table, "--rank-with", "scripted")
    with Corpus(folder) as corpus:
        queue = [row[0] for row in corpus.execute("SELECT text FROM items ORDER BY position")]
    assert queue == ["love love", "plain", "love", "great", "great report", "report"]
    import_scripted(folder, a=[0, 1, 0, 1, 0, 1])
    corpus_command("export", folder, "-o", tmp_path / "out")
    assert "score of scripted" in (tmp_path / "out" / "data_card.md").read_text()


def test_eight_clients_and_a_kill_lose_no_acknowledged_label(tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 200)
    acknowledged, under_way = [], threading.Barrier(9, timeout=120)

    def label(name, link):
        done = 0
        with httpx.Client(trust_env=False, timeout=60) as client:
            while True:
                for item in client.get(f"{link}/page").json()["items"]:
                    scripted = (item["number"] + int(name)) % 2
                    body = {"answer": ["not_sarcastic", "sarcastic"][scripted]}
                    client.put(
                        f"{link}/items/{item['number']}/answer", json=body
                    ).raise_for_status()
                    acknowledged.append((item["id"], name, scripted))
                    if (done := done + 1) == 5:
                        under_way.wait()

    flags = [f"--annotator={number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool, site_process(folder, *flags) as (server, links):
        clients = [pool.submit(label, *person) for person in links.items()]
        under_way.wait()
        wait_until(lambda: len(acknowledged) >= 120)
        server.kill()
    assert all(isinstance(client.exception(), httpx.TransportError) for client in clients)
    items = corpus_command("items", folder, "--json")
    stored = {(item["id"], *given) for item in items for given in item["labels"].items()}
    assert stored >= set(acknowledged)
    with Corpus(folder) as corpus:
        assert corpus.value("PRAGMA integrity_check") == "ok"
