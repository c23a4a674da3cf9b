"""The recipes go from the corpora to a bundled folder, here at toy size."""

import csv
import gzip
import json
import logging
import random
import shutil
from itertools import islice

import pytest

from deadpan import Detector, InputError, Sample
from deadpan.data.normalise import normalise
from deadpan.store.seen import are_among
from recipes import bundle, corpora, fast, multilingual, pools, sources, stage, swapping, twins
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


@pytest.fixture(scope="module")
def workshop(toy_data, tiny_text, tmp_path_factory):
    """It has no teacher's scores yet."""
    folder = tmp_path_factory.mktemp("workshop")
    tiny = {"encoders.text": {"name": tiny_text, "layers": 1}, "encoders.tags.name": tiny_text}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "STAGES", shutil.copytree(stage.STAGES, folder / "stages"))
        patch.setattr("recipes.teaching.FOLDER", folder / "teacher")
        patch.setattr("recipes.crossing._PAIRS", 100)
        patch.setattr("recipes.measures.pictures._DRAWN_TWEETS", 1)
        patch.setattr("recipes.measures.bench.has_bfloat16", bool)
        patch.setattr("recipes.stage.has_bfloat16", bool)
        yield stage.Workshop(toy_data, folder / "build", tiny | {"train.epochs": 1}, most=24)


@pytest.fixture
def made(caplog):
    def names(build):
        caplog.clear()
        with caplog.at_level(logging.INFO, "deadpan"):
            build()
        return [line.split()[1] for line in caplog.messages if line.startswith("Making")]

    return names


def test_a_rebuild_makes_only_what_changed(workshop, made, tiny_image, tmp_path, caplog):
    tagger = {"kind": "image", "name": tiny_image, "pooling": "cls_mean"}

    def whole():
        bundle.bundle("post", workshop, tmp_path / "post", tmp_path, tagger=tagger)

    teachers = ["teacher-first", "teacher-second", "teacher-int8"]
    students = ["student-first", "student-second"]
    assert made(whole) == [*teachers, *students, "post-finished", "post-int8"]
    assert "sarc: Khodak et al. 2018" in caplog.text
    post, results = Detector.load(tmp_path / "post"), (tmp_path / "post.json").read_text()
    assert f"{json.loads(results)['mean_auc']['value']:.3f}" in post.card
    assert post.predict("Oh good, rain").sentiment and post.config.tagger
    sarc = [corpora.read(workshop.data, "sarc", part) for part in ("train", "test")]
    assert [are_among(rows, post.seen, "train").any() for rows in sarc] == [True, False]
    assert made(lambda: bundle.built("post", workshop, tagger)) == []

    measured = fast.bundle(workshop, tmp_path / "fast", post)
    shutil.copytree(tmp_path / "post", tmp_path / "fast" / "post")
    reply = Sample("Oh good, rain", context=["It is raining"])
    cascade = Detector.load(tmp_path / "fast")
    assert cascade.predict(reply) == post.predict(reply)
    assert f"between {measured['low']} and {measured['high']}" in cascade.card

    changed = stage.STAGES / "teacher-second.yaml"
    changed.write_text(changed.read_text().replace("seed: 2", "seed: 9"))
    assert made(lambda: workshop.trained("student-second")) == [*teachers[1:], *students]


def test_the_multilingual_detector_refuses_the_languages_that_failed(
    workshop, tmp_path, monkeypatch
):
    monkeypatch.setattr(multilingual, "_MOST_CALIBRATION_ERROR", 1)
    monkeypatch.setattr(multilingual, "_LEAST_AUC", 0.5)
    multilingual.bundle(workshop, tmp_path / "first")
    measured = multilingual.bundle(workshop, tmp_path / "any")
    first, again = ({file.name for file in (tmp_path / n).iterdir()} for n in ("first", "any"))
    assert again == first
    detector = Detector.load(tmp_path / "any")
    judged = {
        language: detector.predict("ciao", language=language).probability is not None
        for language in measured["validation"]
    }
    assert judged == {name: found["auc"] >= 0.5 for name, found in measured["validation"].items()}
    assert {*judged.values()} == {True, False}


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
    pictured = twins.parse_case("8n 0p [tags: {rain wet|sun} sky] Nice day", "twins")
    assert [(side.text, side.tags) for side in pictured] == [
        ("Nice day", ("rain", "wet", "sky")),
        ("Nice day", ("sun", "sky")),
    ]


def test_no_caption_of_the_picture_pairs_is_learned():
    tested = {normalise(a.text) for a, _ in twins.read_cases(behaviour.FOLDER / "picture.txt", "")}
    written, learned = (
        {normalise(a.text) for a, _ in pairs}
        for pairs in (twins.written_twins("pictures"), pools.picture_twins())
    )
    assert learned == written - tested != written


def test_a_group_is_swapped_for_one_other_throughout_a_row():
    class Engineers(random.Random):
        def choice(self, groups):
            return ("engineer", "engineers")

    row = Sample("Muslims cook; ask a Muslim, not a mandolin", context=["Do white people cook?"])
    swapped = swapping.swap_groups(row, Engineers())
    assert swapped.text == "Engineers cook; ask an engineer, not a mandolin"
    assert swapped.context[0].text == "Do engineers cook?"
    first, _, second = swapping.swap_groups(
        Sample("vegans vs vegans"), random.Random(0)
    ).text.partition(" vs ")
    assert first.lower() == second.lower() != "vegans"


def test_the_behaviour_suite_is_large_and_apart_from_the_twins():
    def texts(folder):
        cases = (case for file in folder.glob("*.txt") for case in twins.read_cases(file, ""))
        return [tuple(normalise(side.text) for side in case) for case in cases]

    suite = texts(behaviour.FOLDER)
    assert len(suite) >= 400 and len({*suite} & {*texts(twins.FOLDER)}) < len(suite) / 100
