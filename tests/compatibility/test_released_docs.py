"""A program that follows the user docs of c74b95a still works."""

import json
from pathlib import Path

import pytest

from tests.support.examples import run_page, write_example_files

PAGES = json.loads((Path(__file__).parent / "c74b95a" / "examples.json").read_bytes())
# These use `mine` without making it.
NEED_A_DETECTOR = ("experiments.md", "export.md")


@pytest.mark.real
@pytest.mark.parametrize("page", [page for page, blocks in PAGES.items() if blocks])
def test_the_examples_of_a_page(page, tmp_path, monkeypatch, request):
    labels = write_example_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "cache"))
    if page in NEED_A_DETECTOR:
        (tmp_path / "mine").symlink_to(request.getfixturevalue("tiny_detector_folder"))
    run_page(PAGES[page], labels)
