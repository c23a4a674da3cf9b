"""Redraws the README's picture of the page: `python -m scripts.screenshot`."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from deadpan.apps.web.prediction import create_app
from deadpan.choosing import load_predictor
from tests.support.server import serving

ROOT = Path(__file__).parents[1]

with serving(create_app(load_predictor())) as address, sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
    )
    page = browser.new_page(viewport={"width": 1100, "height": 700})
    page.goto(address)
    page.fill("#text", "Oh good, rain again. Just what my picnic needed.")
    page.set_input_files("#media", ROOT / "examples" / "storm.jpg")
    page.get_by_role("button", name="Judge").click()
    page.wait_for_selector(".verdict")
    page.screenshot(path=ROOT / "docs" / "images" / "page.png", full_page=True)
