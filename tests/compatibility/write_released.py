"""Writes `released/`. Run it only with a release's own source on the path:

git worktree add ../release 41e0a03
PYTHONPATH=../release/src python -m tests.compatibility.write_released
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from huggingface_hub import constants

from deadpan import Detector, train
from deadpan.cli.main import main
from deadpan.scoring.journal import Journal
from deadpan.training.loop import Loop
from tests.compatibility import interface, scenario
from tests.support import tiny
from tests.support.labelling import corpus_command, corpus_of_posts, import_scripted, write_csv

FOLDER = Path(__file__).parent.resolve() / "released"


def write_encoders():
    """In the layout of the hub's cache, so that no stored name is a path."""
    for name, make in {"text": tiny.make_text_encoder, "image": tiny.make_image_encoder}.items():
        model = Path("hub", f"models--tiny--{name}")
        (model / "refs").mkdir(parents=True)
        (model / "refs" / "main").write_text(40 * "0")
        (model / "snapshots" / (40 * "0")).mkdir(parents=True)
        make(model / "snapshots" / (40 * "0"))
    constants.HF_HUB_CACHE = str(FOLDER / "hub")


def write_detectors():
    tagger = {"tagger": {"kind": "image", "name": "tiny/image", "pooling": "cls_mean"}}
    posts = tiny.posts(120, pictures=True)
    train(posts, "torch", modalities="text,tags", settings=scenario.SETTINGS | tagger)
    assert main(["export", "--model", "torch", "-o", "export"]) == 0
    settings = {"encoders.verdict.name": "torch", "encoders.text.name": "tiny/text"}
    settings["encoders.text.layers"] = None
    train(posts, "stacked", architecture="additive", modalities="text,verdict", settings=settings)
    names = ("torch", "export", "stacked")
    return {name: scenario.probabilities(Detector.load(name)) for name in names}


def write_checkpoint():
    unbroken, step = scenario.probabilities(scenario.train_with_checkpoints()), Loop._step

    def fragile(self, rows):
        if self.state.step == scenario.KILLED_AT_STEP:
            raise KeyboardInterrupt
        step(self, rows)

    with patch.object(Loop, "_step", fragile), suppress(KeyboardInterrupt):
        scenario.train_with_checkpoints()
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
    rows = [[post.text] for post in tiny.posts(3)] + [["rain " * 300]]
    table = write_csv(scratch / "posts.csv", ["text"], rows)
    with patch.object(Journal, "discard"):
        assert main(["score", str(table), "--model", "torch", "-o", str(scratch / "s.json")]) == 0
    return [row["sarcasm_probability"] for row in json.loads((scratch / "s.json").read_bytes())]


if __name__ == "__main__":
    FOLDER.mkdir()
    os.chdir(FOLDER)
    write_encoders()
    with TemporaryDirectory() as scratch:
        os.environ["DEADPAN_CACHE"] = scratch
        expected = write_detectors() | {"corpus": write_corpus()}
        os.environ["DEADPAN_CACHE"] = "stored"
        expected |= {"checkpoint": write_checkpoint(), "search": scenario.search()}
        expected["journal"] = write_journal(Path(scratch))
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    Path("interface.txt").write_text("\n".join(interface.describe("torch", "corpus")) + "\n")
