"""Whatever the network does, the corpus ends as the annotator saw it. In Chromium and Firefox."""

import asyncio
import random
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response

from deadpan.apps.corpus.store import Corpus
from deadpan.apps.web.annotation import create_app
from tests.support.firefox import firefox_page
from tests.support.labelling import corpus_command, corpus_of_posts, states, write_csv
from tests.support.media import write_video
from tests.support.server import serving, wait_until

ANSWERS = {"s": "sarcastic", "n": "not_sarcastic", "f": "flagged"}
STORED = {
    ("settled", 1): "sarcastic",
    ("settled", 0): "not_sarcastic",
    ("flagged", None): "flagged",
}
JSON = {"Content-Type": "application/json"}
# Runs the page's timers 20 times as fast, and notes the item that each key or click is aimed at.
WATCH = """() => {
  const later = setTimeout;
  window.setTimeout = (work, ms, ...rest) => later(work, ms / 20, ...rest);
  const note = (item) => { window.aimedAt = item?.dataset.id; };
  addEventListener("keydown", () => note(document.querySelector(".current")), true);
  addEventListener("click", ({ target }) => note(target.closest(".item")), true);
}"""
LOOK = """async () => {
  const said = document.querySelector("#messages").textContent;
  for (const ms of [550, 350]) await new Promise((resume) => setTimeout(resume, ms));
  const shown = [...document.querySelectorAll("#items .item")].map((item) =>
    [item.dataset.id, item.querySelector("[aria-pressed=true]")?.dataset.answer ?? null]);
  const current = document.querySelector(".current")?.dataset.id ?? null;
  return { said, aimedAt: window.aimedAt ?? null, shown: Object.fromEntries(shown), current };
}"""
MIDDLE_OF = """(selector) => {
  const found = document.querySelector(selector);
  found.scrollIntoView({ block: "center" });
  const { x, y, width, height } = found.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""


class BadNetwork:
    """Holds each request for work until the test gives it a fate, as long as it is `bad`.

    A request is "delivered", or has its "reply lost", or is "late": then it is only kept.
    """

    def __init__(self, app):
        self.app, self.bad, self.held, self.late = app, False, [], []

    async def __call__(self, scope, receive, send):
        if not (self.bad and scope.get("path", "").endswith(("/answer", "/page"))):
            return await self.app(scope, receive, send)
        body, gave_up = await Request(scope, receive).body(), Response(status_code=504)

        async def again():
            return {"type": "http.request", "body": body}

        async def nowhere(message):
            pass

        self.held.append(slot := [])
        while self.bad and not slot:
            await asyncio.sleep(0.005)
        fate = slot[0] if slot else "delivered"
        if fate == "late":
            self.late.append((scope["method"], scope["path"], body))
        else:
            await self.app(scope, again, send if fate == "delivered" else nowhere)
        if fate != "delivered":
            await gave_up(scope, again, send)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def page(request, tmp_path_factory):
    if request.param == "firefox":
        with firefox_page(tmp_path_factory.mktemp("firefox")) as page:
            yield page
        return
    with request.getfixturevalue("browser").new_context() as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        yield page


def link_to(folder, address):
    return address + urlsplit(corpus_command("invite", folder, "ann").strip()).path


def begin(page, link):
    page.goto(link)
    page.evaluate(WATCH)
    page.keyboard.press("Enter")


def until(page, condition):
    wait_until(lambda: page.evaluate(f"() => Boolean({condition})"), 60)


def saved(page, folder):
    until(page, "!document.querySelector('#saving').textContent")
    return {name: STORED[state] for name, state in states(folder).items() if state in STORED}


@pytest.mark.parametrize("seed", [0, 1])
def test_any_keys_clicks_delays_losses_and_reloads_store_what_was_seen(page, tmp_path, seed):
    folder, draw = corpus_of_posts(tmp_path / "corpus", 40), random.Random(seed)
    answers, steps, counted = {}, [], 0
    with ExitStack() as stack:
        network = BadNetwork(create_app(stack.enter_context(Corpus(folder))))
        address = stack.enter_context(serving(network))
        stack.callback(setattr, network, "bad", False)
        begin(page, link := link_to(folder, address))
        until(page, "document.querySelector('.current')")
        network.bad, seen = True, page.evaluate(LOOK)
        for _ in range(70):
            kinds = {"key": 8, "click": 2, "choose": 2, "undo": 3, "network": 9, "reload": 1}
            [kind], key = draw.choices([*kinds], [*kinds.values()]), draw.choice("ssnnf")
            if kind == "network" or not seen["shown"]:
                kind, fates = "network", ["delivered", "delivered", "reply lost", "late"]
                wait_until(lambda: network.held or seen["shown"])  # noqa: B023
                if network.held:
                    network.held.pop(-(draw.random() < 0.8)).append(draw.choice(fates))
            elif kind == "click":
                button = f"[data-id={draw.choice([*seen['shown']])}] [data-answer={ANSWERS[key]}]"
                page.mouse.click(*page.evaluate(MIDDLE_OF, button))
            elif kind == "reload":
                begin(page, link)
            else:
                choice = draw.choice(["1", "2", "3", "4", "ArrowLeft", "ArrowRight"])
                page.keyboard.press({"key": key, "undo": "u", "choose": choice}[kind])
            before, seen = seen, page.evaluate(LOOK)
            item = seen["aimedAt"]
            if kind in ("key", "click") and "did not count" not in seen["said"]:
                counted += 1
                steps += [(item, answers.get(item))] * (answers.get(item) != ANSWERS[key])
                answers[item] = ANSWERS[key]
            elif kind == "undo" and steps:
                item, answers[item] = steps.pop()
                assert seen["current"] == item
            elif kind == "network" and before["current"]:
                assert (seen["current"], seen["shown"]) == (before["current"], before["shown"])
            assert seen["shown"] == {name: answers.get(name) for name in seen["shown"]}
        network.bad = False
        expected = {name: given for name, given in answers.items() if given}
        assert saved(page, folder) == expected
        with httpx.Client(base_url=address, trust_env=False, headers=JSON) as client:
            for method, path, body in network.late:
                client.request(method, path, content=body).raise_for_status()
        assert saved(page, folder) == expected
    assert counted > 10 and network.late


def test_keys_go_to_the_clip_that_was_played_or_tabbed_to(page, tmp_path):
    folder, rows = tmp_path / "corpus", [(f"p{n}", "a.webm") for n in range(4)]
    write_video(tmp_path / "a.webm", 20, fps=1)
    corpus_command("init", folder)
    corpus_command("add", folder, write_csv(tmp_path / "t.csv", ["id", "video"], rows))
    third = "document.querySelector('[data-id=p2] video')"
    with Corpus(folder) as corpus, serving(create_app(corpus)) as address:
        begin(page, link_to(folder, address))
        until(page, f"document.querySelector('.current') && {third}?.readyState")
        page.evaluate(MIDDLE_OF, "[data-id=p2] video")
        box = page.evaluate(f"() => {third}.getBoundingClientRect().toJSON()")
        # Where each browser draws the player's own button.
        page.mouse.click(box["left"] + 24, box["bottom"] - (48 if hasattr(page, "context") else 20))
        until(page, f"!{third}.paused")
        page.keyboard.press("s")
        assert page.evaluate(LOOK)["current"] == "p3"
        page.keyboard.press("1")
        for _ in range(7):  # a player and four buttons, then the next player and one further
            page.keyboard.press("Tab")
        page.keyboard.press("n")
        assert saved(page, folder) == {"p1": "not_sarcastic", "p2": "sarcastic"}


def test_a_key_after_a_correction_is_an_answer(page, tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 2)
    with Corpus(folder) as corpus, serving(create_app(corpus)) as address:
        begin(page, link_to(folder, address))
        until(page, "document.querySelector('.current')")
        with corpus.transaction():  # the site can answer nothing meanwhile
            for key in ("e", "s", "Enter", "s"):
                page.keyboard.press(key)
            assert page.evaluate("() => document.querySelector('.status').innerText") == "Saving…"
        assert saved(page, folder) == {"p0": "sarcastic"}
    assert corpus_command("items", folder, "--json")[0]["text"] == "post as"
