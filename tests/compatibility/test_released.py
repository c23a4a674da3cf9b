"""What commit 41e0a03 wrote still opens, and what it offered is still there."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from huggingface_hub import constants

from deadpan import Detector
from deadpan.corpus.store import Corpus, create_corpus
from deadpan.encoders.cache import FeatureCache
from deadpan.scoring.journal import Journal
from deadpan.training import search
from deadpan.training.loop import Loop
from tests.compatibility import interface, scenario

RELEASED = Path(__file__).parent / "released"
EXPECTED = json.loads((RELEASED / "expected.json").read_bytes())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    copy = shutil.copytree(RELEASED, tmp_path / "released")
    monkeypatch.chdir(copy)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(copy / "hub"))
    monkeypatch.setenv("DEADPAN_CACHE", str(copy / "stored"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_command_flag_route_and_name_is_still_offered():
    released = Path("interface.txt").read_text().splitlines()
    assert len(released) > 500
    assert sorted(set(released) - set(interface.describe("torch", "corpus"))) == []


@pytest.mark.parametrize(("name", "gap"), [("torch", 1e-5), ("stacked", 1e-4), ("export", 0.01)])
def test_a_detector_gives_the_same_results_and_so_does_its_copy(name, gap):
    copy = Detector.load(name).save("copy")
    for folder in ("torch", "export", "stacked"):
        if folder != name:
            shutil.rmtree(folder)
    for folder in (name, copy):
        found = scenario.probabilities(Detector.load(folder))
        assert found == pytest.approx(EXPECTED[name], abs=gap)


def test_a_checkpoint_resumes_to_the_same_detector(monkeypatch):
    taken, step = [], Loop._step
    monkeypatch.setattr(Loop, "_step", lambda s, rows: taken.append(s.state.step) or step(s, rows))
    resumed = scenario.train_with_checkpoints()
    assert taken[0] == scenario.KILLED_AT_STEP
    assert scenario.probabilities(resumed) == pytest.approx(EXPECTED["checkpoint"], abs=1e-3)


def test_a_labelled_corpus_gives_the_same_reports():
    assert scenario.corpus_reports("corpus") == EXPECTED["corpus"]


def test_an_upgraded_corpus_has_a_new_ones_layout_and_all_its_rows():
    def described(folder, query):
        with closing(sqlite3.connect(Path(folder, "corpus.sqlite"))) as database:
            names = database.execute("SELECT name FROM sqlite_schema WHERE type != 'index'")
            return {
                name: database.execute(query.format(name)).fetchall()
                for (name,) in names
                if "tally" not in name
            }

    rows = described("corpus", "SELECT count(*) FROM {}")
    Corpus("corpus").close()
    create_corpus("new")
    assert described("corpus", "PRAGMA table_info({})") == described("new", "PRAGMA table_info({})")
    assert described("corpus", "SELECT count(*) FROM {}").items() >= rows.items()
    assert rows["rulings"] != [(0,)]


def test_stored_runs_are_found(monkeypatch):
    monkeypatch.setattr(search, "fit", lambda *_, **__: pytest.fail("a run was done again"))
    assert scenario.search() == EXPECTED["search"]


def test_cached_features_are_found(monkeypatch):
    shutil.rmtree("stored/runs")
    monkeypatch.setattr(FeatureCache, "put", lambda *_: pytest.fail("a text was encoded again"))
    assert scenario.search() == EXPECTED["search"]


def test_a_scoring_journal_is_read_whole():
    # A journal is named by its job's absolute paths, so the stored one is given a new job's name.
    (shard,) = Path("stored/scoring/v1").glob("*/*.json")
    shutil.copy(shard, Journal(["moved"]).folder)
    outcomes = Journal(["moved"]).recall(shard.stem)
    assert [outcome.probability for outcome in outcomes] == EXPECTED["journal"]
    assert "window" in outcomes[-1].warnings[0]
