"""Runs the commands of docs/how-to/summarise.md, on made-up and model-labelled posts."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest

from deadpan.cli.main import main
from deadpan.data.dataset import load_dataset
from tests.support.labelling import read_csv, write_csv

ROOT = Path(__file__).parents[1]


@pytest.mark.real
def test_the_walk_finds_the_product_that_draws_the_sarcasm(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    posts, draw = load_dataset(ROOT / "recipes" / "behaviour.tsv").samples, random.Random(0)
    truth = {post.text: post.label for post in posts}
    with Path("export.jsonl").open("w") as export:
        for number in range(600):
            product, share = (("kettle", 0.05), ("toaster", 0.4))[number % 2]
            label = draw.random() < share
            text = draw.choice([text for text in truth if truth[text] == label])
            record = {"body": text, "product": product, "stars": draw.randint(1, 5)}
            print(json.dumps(record | {"created_at": 1714730400 + 5000 * number}), file=export)

    commands = re.findall(
        r"^deadpan (.*)$", (ROOT / "docs" / "how-to" / "summarise.md").read_text(), re.M
    )
    assert len(commands) == 7
    for command in commands:
        assert main(shlex.split(command)) == 0
        if "--sample" in command:
            rows = [row | {"label": truth[row["body"]]} for row in read_csv(Path("check.csv"))]
            write_csv(Path("check.csv"), list(rows[0]), [row.values() for row in rows])
    assert "toaster" in Path("page.html").read_text() and len(read_csv(Path("rescored.csv"))) == 600

    capsys.readouterr()
    assert (
        main(["summarise", "scored.csv", "--labels", "check.csv", "--by", "product", "--json"]) == 0
    )
    kettle, toaster = json.loads(capsys.readouterr().out)["groups"]
    assert kettle["low"] < 0.05 < kettle["high"] < toaster["low"] < 0.4 < toaster["high"]
