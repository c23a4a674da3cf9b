"""The recipes go from the corpora to a bundled folder, here at toy size."""

import csv
import gzip
import json
import logging
import shutil
from itertools import islice

import pytest

from deadpan import Detector, InputError
from deadpan.data.normalise import normalise
from deadpan.store.seen import are_among
from recipes import bundle, corpora, sources, stage, twins
from recipes.measures import behaviour

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def toy_data(shared_data, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    for table in shared_data.glob("*/**/*.csv.gz"):
        copy = data / table.relative_to(shared_data)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(table, "rt", newline="") as whole, gzip.open(copy, "wt", newline="") as part:
            csv.writer(part).writerows(islice(csv.reader(whole), 100))
    (data / "mmsd" / "text_json_final").mkdir(parents=True)
    for table in (shared_data / "mmsd" / "text_json_final").iterdir():
        posts = json.dumps(json.loads(table.read_bytes())[::40])
        (data / table.relative_to(shared_data)).write_text(posts)
    for name in ("mmsd/extract", "mmsd/dataset_image", "isarcasm", "house"):
        (data / name).symlink_to(shared_data / name)
    return data


def test_a_rebuild_makes_only_what_changed(
    toy_data, tiny_text, tiny_image, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(stage, "STAGES", shutil.copytree(stage.STAGES, tmp_path / "stages"))
    monkeypatch.setattr("recipes.measures.pictures._DRAWN_TWEETS", 1)
    monkeypatch.setattr("recipes.measures.bench.has_bfloat16", bool)
    tiny = {"encoders.text": {"name": tiny_text, "layers": 2}, "encoders.tags.name": tiny_text}
    workshop = stage.Workshop(toy_data, tmp_path / "build", tiny, most=40)
    tagger = {"kind": "image", "name": tiny_image, "pooling": "cls_mean"}

    def made(build):
        caplog.clear()
        with caplog.at_level(logging.INFO, "deadpan"):
            build()
        return [line.split()[1] for line in caplog.messages if line.startswith("Making")]

    def whole():
        bundle.bundle("post-large", workshop, tmp_path / "post", tmp_path, tagger=tagger)

    assert made(whole) == ["teacher-first", "teacher-last", "post-large-finished"]
    assert "sarc: Khodak et al. 2018" in caplog.text
    detector, results = Detector.load(tmp_path / "post"), (tmp_path / "post-large.json").read_text()
    assert f"{json.loads(results)['mean_auc']['value']:.3f}" in detector.card
    assert detector.predict("Oh good, rain").sentiment and detector.config.tagger
    sarc = [corpora.read(toy_data, "sarc", part) for part in ("train", "test")]
    assert [are_among(rows, detector.seen, "train").any() for rows in sarc] == [True, False]

    assert made(lambda: bundle.built("post-large", workshop, tagger)) == []
    changed = stage.STAGES / "teacher-last.yaml"
    changed.write_text(changed.read_text().replace("seed: 2", "seed: 9"))
    assert made(lambda: workshop.trained("teacher-last")) == ["teacher-last"]


def test_a_missing_corpus_stops_it_and_says_where_it_comes_from(toy_data, tmp_path):
    data = shutil.copytree(toy_data, tmp_path / "data", symlinks=True)
    (data / "text" / "iac" / "test.csv.gz").unlink()
    with pytest.raises(InputError, match=r"lacks test\.csv\.gz; it is iac \(Lukin"):
        sources.check(data)
    shutil.rmtree(data / "text" / "sarc")
    with pytest.raises(InputError, match="is missing; it is sarc"):
        corpora.read(data, "sarc", "train")


def test_a_line_gives_both_sides_of_its_pair():
    line = "9n 0p [to: it took {200|2} minutes] {Only|} that? Quick"
    one, other = twins.parse_case(line, "twins")
    assert (one.text, one.context[0].text, one.label) == (
        "Only that? Quick",
        "it took 200 minutes",
        1,
    )
    assert (other.text, other.label, other.sentiment) == ("that? Quick", 0, "positive")


def test_the_behaviour_suite_is_large_and_apart_from_the_twins():
    def texts(folder):
        cases = (case for file in folder.glob("*.txt") for case in twins.read_cases(file, ""))
        return [tuple(normalise(side.text) for side in case) for case in cases]

    suite = texts(behaviour.FOLDER)
    assert len(suite) >= 400 and len({*suite} & {*texts(twins.FOLDER)}) < len(suite) / 100
