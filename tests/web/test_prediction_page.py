import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from deadpan.web.prediction import create_app
from tests.support.scripted_detector import Given, red_corner, scripted_detector, sigmoid
from tests.support.server import serving

SCRIPT = "<script>alert(1)</script>"
IMAGE = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address():
    with serving(create_app(Given(scripted_detector()))) as address:
        yield address


@pytest.fixture
def page(browser, address):
    """Fails a test in which the page throws, opens a dialog, breaks its policy or leaves home."""
    faults = []
    with browser.new_context(permissions=["microphone"]) as context:
        page = context.new_page()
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
    for _ in range(4):
        keys.press("Tab")
    keys.press("Enter")
    expect(page.locator(".verdict")).to_contain_text(f"Sarcastic {sigmoid(1):.0%}")
    expect(page.locator(".words .towards.level-5")).to_have_text("LOVE")
    expect(page.locator(".turns li").first).to_have_text("Ana: the report −2.00")
    expect(page.locator("#announcement")).to_contain_text("Sarcastic")


def test_a_dropped_picture_on_a_phone_with_markup_everywhere(page):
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
    expect(page.locator("#result td").first).to_have_text("audio")
    expect(page.locator(".sound li").first).to_contain_text("0.0–")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#attachments li")).to_have_count(0)


def test_a_table_is_downloaded_scored(page):
    def upload(content):
        file = {"name": f"{IMAGE}é.csv", "mimeType": "text/csv", "buffer": content}
        page.set_input_files("#table", file)
        page.get_by_role("button", name="Score and download").click()

    upload(f"{SCRIPT},b\n1,2\n".encode())
    expect(page.locator("#score-error")).to_contain_text(f"{IMAGE}é.csv: no text column")
    with page.expect_download() as download:
        upload(b"id;Tweet\n007;love\n8;report\n")
    rows = csv.DictReader(Path(download.value.path()).read_text().splitlines(), delimiter=";")
    assert [(row["id"], row["sarcasm_predicted"]) for row in rows] == [("007", "1"), ("8", "0")]
    expect(page.locator("#score-status")).to_have_text(f"2 rows, 1 sarcastic. {IMAGE}é-scored.csv")


def test_it_asks_for_the_api_key(page):
    with serving(create_app(Given(scripted_detector()), api_key="scripted-kéy")) as address:
        page.goto(address)
        page.fill("#text", "report")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#key")).to_be_focused()
        page.keyboard.insert_text("scripted-kéy")
        page.keyboard.press("Enter")
        expect(page.locator(".verdict h2")).to_have_text("Not sarcastic")
