"""Writes what a release stores into a folder of its name. Run it only with that release's source:

git worktree add ../release c74b95a
PYTHONPATH=../release/src python -m tests.compatibility.write_fixtures c74b95a
"""

import json
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from deadpan.journal import Journal
from huggingface_hub import constants

import deadpan
from deadpan import Detector, adapt, train
from deadpan.cli.main import main
from deadpan.export import export
from deadpan.training.loop import Loop
from tests.compatibility import scenario
from tests.support import tiny
from tests.support.labelling import corpus_command, corpus_of_posts, import_scripted, write_csv

HERE = Path(__file__).parent.resolve()
RELEASE = sys.argv[1]


def write_detectors():
    seeing = {"tagger": {"kind": "image", "name": "tiny/image", "pooling": "cls_mean"}}
    seeing |= {"tagger_shift": -0.4, "picture_text": 0.25} | scenario.NEW_SETTINGS[RELEASE]
    posts = tiny.posts(120, pictures=True)
    trained = train(posts, "torch", modalities="text,tags", settings=scenario.SETTINGS | seeing)
    export(trained, "export", keep_original=True)
    others = [post.replace(label=int("rain" in post.text)) for post in tiny.posts(300, 5)]
    assert adapt(others, "adapted", model="export").manifest.head
    settings = {"encoders.verdict.name": "adapted", "encoders.text.name": "tiny/text"}
    settings |= {"encoders.text.layers": None, "encoders.verdict.context_tokens": 8}
    train(posts, "stacked", architecture="additive", modalities="text,verdict", settings=settings)
    shutil.rmtree("adapted")  # the stack holds a copy
    names = ("torch", "export", "export/original", "stacked", "stacked/verdict")
    return {n: scenario.probabilities(Detector.load(Path(n), ocr=False), RELEASE) for n in names}


def write_checkpoint():
    unbroken = scenario.probabilities(scenario.train_with_checkpoints(RELEASE), RELEASE)
    step = Loop._step

    def fragile(self, rows):
        if self.state.step == scenario.KILLED_AT_STEP:
            raise KeyboardInterrupt
        step(self, rows)

    with patch.object(Loop, "_step", fragile), suppress(KeyboardInterrupt):
        scenario.train_with_checkpoints(RELEASE)
    return unbroken


def write_corpus():
    corpus = corpus_of_posts(Path("corpus"), 8)
    import_scripted(corpus, first=[1, 0, 1, 0, 1, 0, 1], second=[1, 0, 0, 0, 1, 1, None])
    import_scripted(corpus, "--rulings", third=[None, None, 1])
    corpus_command("example", corpus, "p7", "--label", "yes", "--note", "scripted")
    corpus_command("round", corpus, "--only-disagreements")
    Path("corpus.csv").unlink()
    Path("labels.csv").unlink()
    return scenario.corpus_reports(corpus)


def write_journal(scratch):
    rows = [[post.text] for post in tiny.posts(3)] + [["https://example.org/rain"]]
    table = write_csv(scratch / "posts.csv", ["text"], rows)
    with patch.object(Journal, "discard"):
        assert main(["score", str(table), "--model", "torch", "-o", str(scratch / "s.json")]) == 0
    return [row["sarcasm_probability"] for row in json.loads((scratch / "s.json").read_bytes())]


def examples_in_docs():
    """Each page's blocks of code, fenced or indented, as [language, code]."""
    root, found = Path(deadpan.__file__).parents[2], {}
    for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
        text = page.read_text(encoding="utf-8")
        fenced = re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
        indented = re.findall(r"\n\n    ((?:\w+=\S+ )?deadpan .*\n)", text)
        found[page.name] = [*fenced, *(("sh", code) for code in indented)]
    return found


if __name__ == "__main__":
    (HERE / RELEASE).mkdir()
    os.chdir(HERE / RELEASE)
    constants.HF_HUB_CACHE = str(HERE / "hub")  # tiny encoders, so that no stored name is a path
    with TemporaryDirectory() as scratch:
        os.environ["DEADPAN_CACHE"] = scratch
        expected = write_detectors() | {"corpus": write_corpus()}
        os.environ["DEADPAN_CACHE"] = "stored"
        expected |= {"checkpoint": write_checkpoint(), "search": scenario.search(RELEASE)}
        expected["journal"] = write_journal(Path(scratch))
    for cache in Path("stored").glob("features-*"):  # a cache may start afresh
        cache.unlink()
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    Path("examples.json").write_text(json.dumps(examples_in_docs(), indent=1) + "\n")
