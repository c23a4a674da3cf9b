"""The labelling site with quick fingers, a bad network and other people. Labels are scripted."""

from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from deadpan.apps.corpus.labelling.people import enrol
from deadpan.apps.corpus.labelling.session import Answer, Session
from deadpan.apps.corpus.store import Corpus
from deadpan.apps.web.annotation import create_app
from tests.support import tiny
from tests.support.labelling import (
    corpus_command,
    corpus_of_posts,
    import_scripted,
    states,
    write_csv,
)
from tests.support.network import hold, routable_page
from tests.support.proxy import PREFIX, behind_a_proxy
from tests.support.screens import check_screen
from tests.support.server import serving

expect.set_options(timeout=60_000)
PHONE = {"viewport": {"width": 390, "height": 660}, "has_touch": True, "is_mobile": True}
LONG = "I simply love it when a post goes on and on, well past any small box. " * 12


@pytest.fixture
def folder(tmp_path):
    return corpus_of_posts(tmp_path / "corpus", 9)


@pytest.fixture
def pictured(tmp_path):
    """p0 has a long text; p1's picture is lost; p2 answers p1; p3 is an example."""
    folder = tmp_path / "pictured"
    for red in (0, 1):
        tiny.picture(red=red).resize((600, 450)).save(tmp_path / f"{red}.png")
    rows = [("p0", LONG, "1.png", ""), ("p1", "What a veiw.", "0.png", "")]
    rows += [("p2", "Is it?", "", "What a veiw."), ("p3", "Lovely rain.", "", "")]
    table = write_csv(tmp_path / "t.csv", ["id", "text", "image", "context"], rows)
    corpus_command("init", folder)
    corpus_command("add", folder, table)
    corpus_command("example", folder, "p3", "--label", "yes", "--note", "Nobody likes rain.")
    with Corpus(folder) as corpus:
        (corpus.media / corpus.value("SELECT image FROM items WHERE id = 'p1'")).unlink()
    return folder


@pytest.fixture
def visit(browser):
    faults = []
    with ExitStack() as stack:

        def visit(folder, name="ann", role="annotator", start=True, proxy=False, **device):
            address = stack.enter_context(serving(create_app(stack.enter_context(Corpus(folder)))))
            if proxy:
                address = stack.enter_context(behind_a_proxy(address)) + PREFIX
            path = urlsplit(corpus_command("invite", folder, name, "--role", role).strip()).path
            page = routable_page(stack.enter_context(browser.new_context(**device)))
            page.on("pageerror", faults.append)
            page.goto(address + path + "/" * proxy)
            if start and role != "moderator":
                page.click("#start")
                expect(page.locator(".current")).to_be_visible()
            return page

        yield visit
    assert not faults


def labels(folder):
    return {name: label for name, (_, label) in states(folder).items() if label is not None}


def is_at(page, item):
    expect(page.locator(".current")).to_have_attribute("data-id", item)


def test_a_double_tap_or_press_labels_one_item(folder, visit):
    page = visit(folder, **PHONE)
    # Both come in one task, 120 ms apart, however busy the machine is.
    twice = """async (act) => {
      const { x, y } = document.querySelector(".current [data-answer]").getBoundingClientRect();
      for (const _ of [1, 2]) {
        if (act === "tap") document.elementFromPoint(x + 9, y + 9).click();
        else document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
        await new Promise((resume) => setTimeout(resume, 120));
      }
    }"""
    for act, following in (("tap", "p1"), ("press", "p2")):
        page.evaluate(twice, act)
        is_at(page, following)
    is_saved(page)
    assert labels(folder) == {"p0": 1, "p1": 0}


def is_saved(page):
    expect(page.locator("#saving")).to_be_empty()


def test_keys_count_at_once_and_a_late_reply_moves_nothing(folder, visit):
    def places():
        return [button.bounding_box() for button in page.locator("#items button:visible").all()]

    page = visit(folder, viewport={"width": 430, "height": 500})
    release = hold(page, "**/answer")
    page.keyboard.type("s3n")
    is_at(page, "p3")
    expect(page.locator("#items .status")).to_have_text(["Saving…", "", "Saving…", ""])
    before = places()
    release()
    expect(page.locator("#count")).to_have_text("2 of 9")
    is_at(page, "p3")
    assert (labels(folder), places()) == ({"p0": 1, "p2": 0}, before)


def test_unsaved_answers_outlast_the_page_turning_and_a_reload(folder, visit):
    page, prompts = visit(folder), []
    page.on("dialog", lambda dialog: (prompts.append(dialog.type), dialog.accept()))
    page.keyboard.press("n")
    is_saved(page)
    page.route("**/answer", lambda route: route.abort())
    for item in range(4):
        page.click(f"[data-id=p{item}] [data-answer=sarcastic]")
    is_at(page, "p4")
    expect(page.locator("#problem")).to_contain_text("Changes not saved yet: 4")
    check_screen(page, "offline")
    page.reload()
    page.unroute("**/answer")
    expect(page.locator("#count")).to_have_text("4 of 9")
    expect(page.locator("#problem")).to_be_hidden()
    assert (labels(folder), prompts) == ({f"p{n}": 1 for n in range(4)}, ["beforeunload"])
    assert page.evaluate("localStorage.length") == 0


def test_undo_takes_back_the_answer_that_got_no_reply(folder, visit):
    page = visit(folder)
    page.keyboard.press("s")
    is_saved(page)
    page.route("**/answer", lambda route: route.abort())
    page.keyboard.type("nu")
    is_at(page, "p1")
    page.unroute("**/answer")
    is_saved(page)
    assert labels(folder) == {"p0": 1}


def test_undo_goes_back_further_than_the_page_holds(tmp_path, visit):
    folder = corpus_of_posts(tmp_path / "many", 20)
    with Corpus(folder) as corpus:
        for number in range(1, 21):
            Session(corpus, enrol(corpus, "ann")).answer(number, Answer.SARCASTIC)
    page = visit(folder, start=False)
    page.click("#start")
    expect(page.locator("#finished")).to_be_visible()
    release = hold(page, "**/answer")
    page.keyboard.type("u" * 17)
    expect(page.locator("#problem")).to_contain_text("Wait for the site")
    release()
    is_saved(page)
    page.keyboard.type("uu")
    is_at(page, "p2")
    is_saved(page)
    assert labels(folder) == {"p0": 1, "p1": 1}


def test_a_post_takes_no_answer_without_its_picture(pictured, visit):
    page = visit(pictured, start=False, **PHONE)
    release = hold(page, "**/items/1/media/image")
    page.reload(wait_until="domcontentloaded")
    page.click("#start")
    expect(page.locator(".current .status")).to_have_text("Loading the picture…")
    page.keyboard.press("s")
    expect(page.locator("#problem")).to_contain_text("the picture is still loading")
    place = page.locator(".current .actions").bounding_box()
    release()
    expect(page.locator(".current .status")).to_be_hidden()
    assert page.locator(".current .actions").bounding_box() == place
    expect(page.locator("[data-id=p1] .missing")).to_be_attached()
    page.keyboard.type("n2s")
    expect(page.locator("#problem")).to_contain_text("can only be flagged")
    page.keyboard.press("f")
    is_saved(page)
    assert list(states(pictured).values())[:2] == [("settled", 0), ("flagged", None)]


def test_a_refused_answer_is_shown_as_such_until_that_is_dismissed(folder, visit):
    import_scripted(folder, a=[1, 1], b=[0, 0])
    page = visit(folder, "cy", "adjudicator")
    import_scripted(folder, "--rulings", dee=[0])
    page.keyboard.press("s")
    is_at(page, "p1")
    expect(page.locator("[data-id=p0] .status")).to_have_text("Not saved")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    check_screen(page, "refused")
    corpus_command("round", folder)
    page.keyboard.press("s")
    expect(page.locator("#round")).to_contain_text("round 2")
    expect(page.locator("#messages p")).to_have_text(
        [
            "Your answer for “post a” was not saved: another adjudicator has settled this item.",
            "Your answer for “post b” was not saved: round 2 has begun.",
        ]
    )
    is_at(page, "p1")
    page.click("#dismiss")
    expect(page.locator("#problem")).to_be_hidden()
    assert labels(folder) == {"p0": 0}


def test_a_correction_shows_in_later_items_and_the_later_corrector_is_told(pictured, visit):
    ann, bob = visit(pictured), visit(pictured, "bob")
    for page, text in ((ann, "What a view."), (bob, "What a sight.")):
        page.keyboard.type("2e")
        page.locator(".current textarea").fill(text)
        page.keyboard.press("Enter")
        is_saved(page)
        expect(page.locator("[data-id=p1] .text")).to_have_text("What a view.")
    expect(ann.locator("[data-id=p2] .turns")).to_have_text("What a view.")
    expect(bob.locator(".current form .warning")).to_contain_text("to “What a view.”")
    expect(bob.locator(".current textarea")).to_have_value("What a sight.")
    assert corpus_command("items", pictured, "--json")[1]["text"] == "What a view."
    bob.locator(".current [name=speaker]").fill("x" * 201)
    bob.keyboard.press("Enter")
    expect(bob.locator("#problem")).to_contain_text("the speaker's name is too long")
    check_screen(bob, "correcting")
    bob.locator(".current [name=speaker]").fill("")
    bob.keyboard.press("Enter")
    expect(bob.locator("[data-id=p2] .turns")).to_have_text("What a sight.")


def test_an_open_correction_outlasts_its_page(folder, visit):
    page = visit(folder)
    page.keyboard.press("s")
    is_at(page, "p1")
    page.click("[data-id=p0] .edit")
    page.fill("[data-id=p0] textarea", "half done")
    for item in ("p1", "p2", "p3"):
        page.click(f"[data-id={item}] [data-answer=sarcastic]")
    is_at(page, "p4")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("[data-id=p0] .text")).to_have_text("half done")


def test_a_phone_shows_the_whole_post_also_behind_a_proxy(pictured, visit):
    page = visit(pictured, start=False, proxy=True)
    expect(page.locator("#examples .badge")).to_have_text("Sarcastic")
    check_screen(page, "guidelines")
    page.set_viewport_size(PHONE["viewport"])
    page.click("#start")
    expect(page.locator("[data-id=p1] .media")).to_contain_text("picture could not be loaded")
    expect(page.locator(".current img")).to_have_js_property("naturalWidth", 600)
    assert page.locator(".current img").bounding_box()["height"] > 240
    assert page.locator(".current .text").evaluate("text => text.scrollHeight <= text.clientHeight")
    boxes = [button.bounding_box() for button in page.locator("button:visible").all()]
    assert min(box[side] for box in boxes for side in ("width", "height")) >= 44
    page.click(".current [data-answer=not_sarcastic]")
    is_at(page, "p1")
    check_screen(page, "labelling")


def test_show_more_skips_no_disagreement_when_some_were_settled(tmp_path, visit):
    folder = corpus_of_posts(tmp_path / "many", 23)
    import_scripted(folder, a=[1] * 23, b=[0] * 23)
    page = visit(folder, "lead", "moderator")
    expect(page.locator(".item")).to_have_count(20)
    expect(page.locator("header")).to_contain_text("round 1")
    expect(page.locator(".item").last).to_contain_text("Item p19")
    check_screen(page, "disagreements")
    import_scripted(folder, b=[1] * 5)
    page.click("#more")
    expect(page.locator(".item")).to_have_count(23)
    expect(page.locator("#more")).to_be_hidden()
