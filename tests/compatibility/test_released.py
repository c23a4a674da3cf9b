"""What each release stored still opens, and gives the same results."""

import json
import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from huggingface_hub import constants

from deadpan import Detector
from deadpan.apps.corpus.store import Corpus, create_corpus
from deadpan.apps.score.bulk import recall
from deadpan.store.journal import Journal
from deadpan.training.fit import Trainer
from deadpan.training.loop import Loop
from tests.compatibility import scenario

HERE = Path(__file__).parent
each_release = pytest.mark.parametrize("release", scenario.NEW_SETTINGS)


@pytest.fixture(autouse=True)
def expected(release, tmp_path, monkeypatch):
    """Works in a copy of the release's folder."""
    copy = shutil.copytree(HERE / release, tmp_path / release)
    monkeypatch.chdir(copy)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(HERE / "hub"))
    monkeypatch.setenv("DEADPAN_CACHE", str(copy / "stored"))
    return json.loads(Path("expected.json").read_bytes())


@pytest.mark.parametrize(
    ("release", "name", "gap"),
    [
        ("41e0a03", "torch", 1e-5),
        ("41e0a03", "stacked", 1e-4),
        ("41e0a03", "export", 0.01),
        ("c74b95a", "torch", 1e-5),
        ("c74b95a", "export/original", 1e-5),
        # These run in int8, which rounds a little differently on each kind of processor.
        ("c74b95a", "export", 0.01),
        ("c74b95a", "stacked/verdict", 0.01),
        ("c74b95a", "stacked", 0.01),
    ],
)
def test_a_detector_its_copy_and_its_pickle_give_the_same_results(release, expected, name, gap):
    detector = Detector.load(Path(name), ocr=False)
    found = scenario.probabilities(detector, release)
    assert found == pytest.approx(expected[name], abs=gap)
    assert scenario.probabilities(pickle.loads(pickle.dumps(detector)), release) == found
    fingerprint, folder = detector.fingerprint, detector.save("copy")
    for stored in ("torch", "export", "stacked"):
        shutil.rmtree(stored)
    copy = Detector.load(folder, ocr=False, fingerprint=fingerprint)
    assert scenario.probabilities(copy, release) == pytest.approx(found, abs=1e-6)


@each_release
def test_saving_over_an_old_detector_leaves_none_of_its_parts(release):
    Path("export/notes.txt").write_text("mine")
    with pytest.warns(match="README.kept.md"):
        Detector.load("torch").save("export")
    left = {path.name for path in Path("export").iterdir()} - {".written.json", "probe.json"}
    assert left - {path.name for path in Path("torch").iterdir()} == {"README.kept.md", "notes.txt"}


@each_release
def test_a_checkpoint_resumes_to_the_same_detector(release, expected, monkeypatch):
    taken, step = [], Loop._step
    monkeypatch.setattr(Loop, "_step", lambda s, rows: taken.append(s.state.step) or step(s, rows))
    found = scenario.probabilities(scenario.train_with_checkpoints(release), release)
    assert taken[0] == scenario.KILLED_AT_STEP
    assert found == pytest.approx(expected["checkpoint"], abs=1e-3)


@each_release
def test_a_labelled_corpus_gives_the_same_reports(expected):
    assert scenario.corpus_reports("corpus") == expected["corpus"]


@each_release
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


@each_release
def test_stored_runs_are_found(release, expected, monkeypatch):
    monkeypatch.setattr(Trainer, "fit", lambda *_, **__: pytest.fail("a run was done again"))
    assert scenario.search(release) == expected["search"]


@each_release
def test_a_scoring_journal_is_read_whole(expected):
    # A journal is named by its job's absolute paths, so the stored one is given a new job's name.
    (shard,) = Path("stored/scoring/v1").glob("*/*.json")
    shutil.copy(shard, Journal(["moved"], "scoring").folder)
    results = recall(Journal(["moved"], "scoring"), shard.stem)
    assert [result.cells["sarcasm_probability"] for result in results] == expected["journal"]
    assert results[-1].warnings and not results[0].warnings
