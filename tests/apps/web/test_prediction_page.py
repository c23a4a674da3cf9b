import csv
import json
import os
import threading
from pathlib import Path

import openpyxl
import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

from deadpan.apps.score.shards import score_samples
from deadpan.apps.web.prediction import create_app
from deadpan.apps.web.prediction.tables import TakingTurns
from tests.support.media import cut_off, tone, write_sound, write_video
from tests.support.network import hold, routable_page
from tests.support.proxy import PREFIX, behind_a_proxy
from tests.support.screens import check_screen
from tests.support.scripted_detector import (
    feeling_detector,
    keeping_markup,
    red_corner,
    scripted_detector,
    sigmoid,
)
from tests.support.server import serving, wait_until

SCRIPT = "<script>alert(1)</script>"
IMAGE = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address():
    with serving(create_app(scripted_detector())) as address:
        yield address


@pytest.fixture
def page(browser, address):
    """Fails a test in which the page throws, opens a dialog, breaks its policy or leaves home."""
    faults = []
    with browser.new_context(permissions=["microphone"]) as context:
        page = routable_page(context)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        local = ("http://127.0.0.1:", "blob:", "data:")
        page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        page.goto(address)
        yield page
    assert not faults


def test_a_dialogue_by_keyboard_alone(page):
    keys = page.keyboard
    expect(page.locator("#text")).to_be_focused()
    keys.press("Control+Enter")
    expect(page.locator("#judge-error")).to_contain_text("Type something")
    keys.insert_text("I LOVE this")
    keys.press("Tab")
    keys.press("Enter")
    keys.press("Tab")
    keys.insert_text("Ana: the report\nso: what")
    keys.press("Tab")
    keys.press("Space")
    for _ in range(4):
        keys.press("Tab")
    keys.press("Enter")
    expect(page.locator(".verdict")).to_contain_text(f"Sarcastic {sigmoid(1):.0%}")
    expect(page.locator(".words .towards.level-5")).to_have_text("LOVE")
    expect(page.locator(".turns li").first).to_have_text("Ana: the report −2.00")
    expect(page.locator(".turns b")).to_have_text(["Ana:", "so:"])
    expect(page.locator("#announcement")).to_contain_text("Sarcastic")


@pytest.fixture
def with_markup():
    with serving(create_app(keeping_markup(scripted_detector()))) as address:
        yield address


def test_a_dropped_picture_on_a_phone_with_markup_everywhere(with_markup, page):
    page.goto(with_markup)
    page.set_viewport_size({"width": 320, "height": 640})
    page.fill("#text", f"love {SCRIPT} {IMAGE} {'long' * 40}")
    transfer = page.evaluate_handle(
        """([bytes, name]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name, { type: "image/png" }));
            return transfer;
        }""",
        [list(red_corner()), f"{IMAGE}{SCRIPT}.png"],
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})
    expect(page.locator("#attachments span")).to_have_text(f"{IMAGE}{SCRIPT}.png")
    page.get_by_role("button", name="Judge").click()
    expect(page.locator(".words")).to_contain_text(f"{SCRIPT} {IMAGE}")
    expect(page.locator(".picture rect")).to_have_count(16)
    expect(page.locator(".verdict")).to_be_in_viewport()
    overflowing = """[document.documentElement, ...document.querySelectorAll(".card")]
        .filter((element) => element.scrollWidth > element.clientWidth).length"""
    assert page.evaluate(overflowing) == 0

    page.set_input_files("#media", {"name": "a.png", "mimeType": "image/png", "buffer": b"junk"})
    page.get_by_role("button", name="Judge").click()
    expect(page.locator("#judge-error")).to_contain_text("not a picture")
    expect(page.locator(".verdict")).to_have_count(0)


def test_the_microphone(page):
    page.get_by_role("button", name="Record").click()
    expect(page.locator("#record")).to_have_text("Stop")
    page.wait_for_timeout(1500)
    page.get_by_role("button", name="Judge").click()
    expect(page.locator("#result td").first).to_have_text("sound")
    expect(page.locator(".sound li").first).to_contain_text("0.0–")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#attachments li")).to_have_count(0)


def upload(page, name, content):
    page.set_input_files("#table", {"name": name, "mimeType": "text/csv", "buffer": content})


def scored_rows(page, **dialect):
    with page.expect_download() as download:
        page.get_by_role("button", name="Score and download").click()
    return list(csv.DictReader(Path(download.value.path()).read_text().splitlines(), **dialect))


def test_a_table_is_downloaded_scored_also_behind_a_proxy(page, address):
    with behind_a_proxy(address) as proxy:
        page.goto(f"{proxy}{PREFIX}/")
        upload(page, f"{IMAGE}é.csv", f"{SCRIPT},b\n1,2\n".encode())
        expect(page.locator("#score-error")).to_contain_text(f"{IMAGE}é.csv: no text column")
        expect(page.locator("#start")).to_be_disabled()
        upload(page, f"{IMAGE}é.csv", b"id;Tweet\n007;love\n8;[deleted] \n9;report\n")
        rows = scored_rows(page, delimiter=";")
    assert [(row["id"], row["sarcasm_predicted"]) for row in rows[::2]] == [
        ("007", "1"),
        ("9", "0"),
    ]
    expect(page.locator("#score-status")).to_contain_text(f"of those scored). {IMAGE}é-scored.csv")
    expect(page.locator("#score-status .warning")).to_contain_text(
        "in 1 of 3 rows, the text is only"
    )


def test_the_user_overrules_the_header_and_the_columns(page):
    upload(page, "posts.csv", b"text,Tags\nlove,report\n")
    expect(page.locator("#rows th")).to_have_text(["textread as text", "Tagsread as tags"])
    page.select_option("#tags_column", "")
    expect(page.locator("#rows th").last).to_have_text("Tags")
    assert float(scored_rows(page)[0]["sarcasm_probability"]) == pytest.approx(sigmoid(3), abs=1e-3)
    upload(page, "posts.csv", b"love it,ann\nthe report is late again,bob\n")
    expect(page.locator("#rows th").first).to_contain_text("love it")
    page.select_option("#header", "0")
    expect(page.locator("#rows tr")).to_have_count(3)
    page.select_option("#text_column", "column 1")
    assert [row["sarcasm_predicted"] for row in scored_rows(page)] == ["1", "0"]


def test_a_workbooks_sheet_is_chosen_and_the_progress_shown(page, tmp_path, monkeypatch):
    book, release = openpyxl.Workbook(), threading.Event()
    for title, text, rows in (("Old", "the report is late again", 2), ("New", "love", 600)):
        sheet = book.create_sheet(title)
        for row in [("text", "product"), *((f"{text} {n}", "kettle") for n in range(rows))]:
            sheet.append(row)
    book.save(tmp_path / "posts.xlsx")

    def stalling(detectors, samples):
        assert len(samples) > 100 or release.wait(60)
        return score_samples(detectors, samples)

    monkeypatch.setattr("deadpan.apps.web.prediction.tables.score_samples", stalling)
    page.set_input_files("#table", tmp_path / "posts.xlsx")
    expect(page.locator("#table-notes .warning")).to_contain_text("'New' is read, not 'Old'")
    page.click("#start")
    expect(page.locator("progress")).to_have_js_property("value", 512)
    release.set()
    expect(page.locator("#score-status")).to_contain_text("600 rows, 600 sarcastic (100%")
    check_screen(page, "table")
    page.select_option("#sheet", "Old")
    page.click("#start")
    expect(page.locator("#score-status")).to_contain_text("2 rows, 0 sarcastic")


def test_a_verdict_is_marked_once_its_input_has_changed(page):
    def judge():
        page.get_by_role("button", name="Judge").click()
        expect(page.locator("#verdict")).to_have_attribute("aria-busy", "false")

    page.set_viewport_size({"width": 390, "height": 500})
    page.fill("#text", "I love a great long report on a Friday")
    page.click("#dialogue summary")
    page.fill("#context", "Ana: great")
    page.set_input_files(
        "#media", {"name": "a.png", "mimeType": "image/png", "buffer": red_corner()}
    )
    judge()
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    expect(page.locator(".turns")).to_contain_text("Ana: great")
    expect(page.locator("#stale")).to_be_hidden()
    page.focus(".words span")
    page.keyboard.press("Tab")
    assert page.evaluate("getComputedStyle(document.activeElement, '::after').content") == '"+3.00"'
    check_screen(page, "verdict")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#stale")).to_be_visible()

    release = hold(page, "**/explanation")
    page.get_by_role("button", name="Judge").click()
    page.fill("#text", "edited while it was judged")
    release()
    expect(page.locator(".picture")).to_have_count(0)
    expect(page.locator("#stale")).to_be_visible()


def test_the_verdict_shows_only_what_is_so(page, tmp_path):
    with serving(create_app(feeling_detector(threshold=0.953))) as address:
        page.goto(address)
        page.fill("#text", "report\x1b[0m day")
        page.click("#dialogue summary")
        page.fill("#context", "Disaster: we love moving")
        page.set_input_files("#media", write_video(tmp_path / "mute.webm", sound=None))
        page.keyboard.press("Control+Enter")
        expect(page.locator(".turns li")).to_have_text("Disaster: we love moving +3.00")
        expect(page.locator(".turns b")).to_have_count(0)
        expect(page.locator("#result tr").last).to_have_text("earlier turns +1.50 no verdict")
        expect(page.locator(".sentiment")).to_contain_text("feels: negative (−0.60")
        expect(page.locator("#result h3").nth(1)).to_contain_text("own words")
        expect(page.locator(".basis")).to_have_text(
            "The detector dmmd read the text and the earlier turns. It did not read the video. "
            "Its threshold for “sarcastic” is 95.3%."
        )
        check_screen(page, "dialogue")
        page.click("#dialogue summary")
        expect(page.locator("#stale")).to_be_visible()
        page.fill("#text", "love")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".verdict")).to_contain_text("Not sarcastic 95.26%")
        expect(page.locator(".turns")).to_have_count(0)

        page.fill("#text", "Che bello, un'altra riunione proprio oggi che sono già in ritardo.")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#judge-error")).to_contain_text("does not serve")
        expect(page.locator(".verdict")).to_have_count(0)
        page.fill("#language", "en")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".verdict")).to_contain_text("50%")


def test_a_picture_that_the_browser_cannot_show_is_judged_without_a_preview(page, tmp_path):
    pillow_heif.from_pillow(Image.new("RGB", (64, 64), "red")).save(tmp_path / "a.heic")
    page.set_input_files("#media", tmp_path / "a.heic")
    expect(page.locator("#attachments")).to_contain_text("No preview")
    expect(page.locator("#attachments img")).to_have_count(0)
    page.get_by_role("button", name="Judge").click()
    expect(page.locator(".verdict")).to_contain_text(f"{sigmoid(4):.0%}")


def test_a_blank_header_a_row_in_error_and_a_file_saved_again(page, tmp_path):
    (file := tmp_path / "t.csv").write_text("id,,comment\n1,love,report\n2,,report\n")
    page.set_input_files("#table", file)
    page.select_option("#text_column", label="(unnamed)")
    expect(page.locator("#rows th.read")).to_have_text("(unnamed)read as text")
    assert [row["sarcasm_predicted"] for row in scored_rows(page)] == ["1", ""]
    expect(page.locator("#score-status li")).to_contain_text("t.csv, row 3: the row is empty")
    check_screen(page, "rows-in-error")
    file.write_text("id,text\n1,report\n")
    os.utime(file, (1e9, 1e9))
    page.click("#start")
    expect(page.locator("#score-error")).to_contain_text("t.csv has changed or moved")
    page.set_input_files("#table", file)
    assert [row["sarcasm_predicted"] for row in scored_rows(page)] == ["0"]


def test_an_encoding_in_doubt_can_be_named(page):
    upload(page, "t.csv", "text\nдень\n".encode("koi8-r"))
    page.fill("#encoding", "koi8-r")
    page.keyboard.press("Tab")
    expect(page.locator("#rows td")).to_have_text("день")


def test_one_of_two_lists_can_be_named(page):
    lists = {name: [{"text": f"one of the {name}"}] for name in ("posts", "replies")}
    upload(page, "t.json", json.dumps(lists).encode())
    page.fill("#records", "replies")
    page.keyboard.press("Tab")
    expect(page.locator("#rows td")).to_have_text("one of the replies")


def test_a_cancelled_table_is_scored_no_further(page, monkeypatch):
    jobs, sizes = [], []

    def submit(turns, predictor, samples, submit=TakingTurns.submit):
        jobs.append(turns)
        return submit(turns, predictor, samples)

    def until_cancelled(predictor, samples):
        sizes.append(len(samples))
        wait_until(lambda: jobs[0].abandoned)
        return score_samples(predictor, samples)

    monkeypatch.setattr(TakingTurns, "submit", submit)
    monkeypatch.setattr("deadpan.apps.web.prediction.tables.score_samples", until_cancelled)
    upload(page, "long.csv", b"text\n" + b"a day\n" * 2000)
    page.click("#start")
    while not sizes:
        page.wait_for_timeout(20)
    page.click("#cancel")
    expect(page.locator("#score-status")).to_have_text("Cancelled.")
    upload(page, "short.csv", b"text\nlove\n")
    assert (len(scored_rows(page)), sizes) == (1, [512, 1])


def test_a_clip_that_is_cut_off_is_said_to_be(page, tmp_path):
    page.set_input_files("#media", cut_off(write_sound(tmp_path / "a.flac", tone(3))))
    page.get_by_role("button", name="Judge").click()
    expect(page.locator("#verdict .warning").first).to_contain_text("cut off")


def test_it_asks_for_the_api_key(page):
    with serving(create_app(scripted_detector(), api_key="scripted-kéy")) as address:
        page.goto(address)
        page.fill("#text", "report")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#key")).to_be_focused()
        page.keyboard.insert_text("scripted-kéy")
        page.keyboard.press("Enter")
        expect(page.locator(".verdict h2")).to_have_text("Not sarcastic")
