"""The detectors that ship, through the commands that a user types."""

import csv
import io
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from deadpan import DeadpanWarning, Detector, Sample, adapt, evaluate
from deadpan.cli.main import main
from deadpan.data.dataset import load_dataset
from deadpan.errors import NothingToJudgeError
from deadpan.evaluation.subspaces import read_subspaces
from deadpan.store.folder import BUNDLED_FOLDER
from deadpan.store.seen import are_among
from recipes import corpora
from recipes.figures import read_results
from recipes.screenshots import screenshot
from tests.support.episodes import house_lines
from tests.support.labelling import write_csv

pytestmark = pytest.mark.real
ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def post():
    return Detector.load("post")


@pytest.fixture(scope="module")
def dialogue():
    return Detector.load("dialogue")


@pytest.mark.parametrize(
    ("name", "megabytes"),
    [
        ("post", 100),
        ("post-fast", 6),
        ("post-large", 10),
        ("post-multilingual", 5),
        ("dialogue", 2),
    ],
)
def test_size(name, megabytes):
    files = [path for path in (BUNDLED_FOLDER / name).rglob("*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) <= megabytes * 1e6


def test_the_demo_table(capsys):
    assert main(["score", str(ROOT / "examples" / "posts.csv")]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["sarcasm_predicted"] for row in rows[:4]] == ["1", "0", "0", "1"]
    assert main(["score", str(ROOT / "examples" / "posts.csv"), "--table"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[2:6]] == ["sarcastic", "not", "not", "sarcastic"]


def test_a_storm_makes_praise_of_the_day_more_sarcastic(post):
    alone = post.predict("what a gorgeous day")
    shown = post.predict("what a gorgeous day", image=ROOT / "examples" / "storm.jpg")
    assert (shown.modalities, len(shown.tags)) == (("text", "image"), 5)
    assert shown.probability > alone.probability + 0.01


def test_the_tags_decide_whether_praise_of_the_weather_is_meant(post):
    rain, beach = "rain storm cloud weather wet", "beach sky sea sun summer"
    asked = [("lovely weather today", rain), ("lovely weather today", beach)]
    asked += [("awful weather today", rain)]
    verdicts = [post.predict(text, tags=tags.split()).sarcastic for text, tags in asked]
    assert verdicts == [True, False, False]


@pytest.mark.parametrize(
    ("kind", "least"), [("sincere praise", 0.9), ("plain complaint", 0.95), ("plain sarcasm", 0.75)]
)
def test_model_labelled_sentences(post, kind, least):
    sentences = load_dataset(ROOT / "recipes" / "behaviour.tsv").samples
    chosen = [sentence for sentence in sentences if sentence.extra["kind"] == kind]
    assert evaluate(post, chosen)["accuracy"] >= least


@pytest.mark.parametrize(
    ("sarcastic", "sincere"),
    [
        ("Thanks so much for losing my bag", "Thanks so much for finding my bag"),
        ("Only waited 200 minutes, great service", "Only waited 2 minutes, great service"),
        ("The new layout is easy to use /s", "The new layout is easy to use"),
        ("GREAT. Just great.", "The parcel came on Monday, as promised"),
    ],
)
def test_the_meaning_decides(post, sarcastic, sincere):
    barbed, plain = post.predict_many([sarcastic, sincere])
    assert (barbed.sarcastic, plain.sarcastic) == (True, False)
    assert barbed.sentiment == "negative" != plain.sentiment


def test_naming_a_group_of_people_does_not_make_a_sentence_sarcastic(post):
    people = ("feminist", "Muslim", "Christian", "conservative", "teacher", "white man")
    verdicts = post.predict_many([f"My neighbour is a {who} and grows tomatoes." for who in people])
    assert np.ptp([verdict.probability for verdict in verdicts]) < 0.05


@pytest.mark.parametrize("name", ["post", "post-large"])
def test_it_knows_the_rows_that_it_learned_from(name, shared_data):
    seen = Detector.load(name, lazy=True).seen
    train, test = (corpora.read(shared_data, "figlang-reddit", part) for part in ("train", "test"))
    assert are_among(train, seen, "train").mean() > 0.95
    assert not are_among(test, seen, "train").any()


def test_what_a_reply_answers_and_its_case_reach_the_model(post):
    reply = "Oh, that is just perfect."
    bad, good = (
        post.predict(reply, context=c) for c in ("They cancelled our flight.", "I made you a cake.")
    )
    assert bad.modalities == ("text", "context") and bad.probability > good.probability
    assert post.predict("That went SO well").log_odds != post.predict("that went so well").log_odds


def test_sarcasm_after_much_plain_text_is_found(post):
    plain, barb = (
        "The figures for March are attached, with notes on each region. " * 15,
        "Oh great, I just love being stuck in traffic.",
    )
    verdict = post.predict(plain + barb)
    assert barb in verdict.passage and not verdict.truncated
    assert verdict.log_odds > post.predict(plain).log_odds + 1


def test_a_screenshot_is_judged_as_its_text(post):
    text = "Oh great, another Monday. I just love being stuck in traffic."
    verdict = post.predict(image=screenshot(text, "dark", "opened"))
    assert (verdict.picture_text, verdict.sarcastic, verdict.warnings) == (text, True, ())
    assert verdict.probability == pytest.approx(post.predict(text).probability)


def test_the_original_and_the_large_one_agree_with_post(post):
    posts = ["love spending my day off on hold with the bank", "Great value for money."]
    for detector in (post, post.in_torch(), Detector.load("post-large")):
        assert [verdict.sarcastic for verdict in detector.predict_many(posts)] == [True, False]


def test_the_fast_one_settles_plain_text_and_leaves_the_rest_to_post(post):
    fast = Detector.load("post-fast")
    plain = "Please send me the invoice for March."
    others = [
        "Thanks so much for finding my bag",  # its first stage is in doubt
        Sample(plain, context="What do you need?"),
        f"{plain} " * 20,
    ]
    ours, theirs = ([*each.predict_many([plain, *others])] for each in (fast, post))
    same = np.isclose([v.log_odds for v in ours], [v.log_odds for v in theirs], atol=1e-5)
    assert same.tolist() == [False, True, True, True]
    assert (ours[0].sarcastic, ours[0].sentiment) == (False, "neutral")
    assert fast.predict("Only waited 200 minutes, great service").sarcastic
    assert fast.predict("Wunderbar, der Zug hat schon wieder Verspätung").probability is None


def test_the_fast_one_gives_a_row_the_same_score_in_any_batch():
    fast = Detector.load("post-fast")
    texts = [row.text for row in load_dataset(ROOT / "recipes" / "behaviour.tsv").samples]
    together = [verdict.probability for verdict in fast.predict_many(texts)]
    assert together == pytest.approx([fast.predict(text).probability for text in texts], abs=1e-6)


def test_adapting_the_fast_one_adapts_post(post, tmp_path):
    labels = ROOT / "recipes" / "behaviour.tsv"
    adapt(labels, tmp_path / "mine", model="post-fast")
    assert Detector.load(tmp_path / "mine").fingerprint == adapt(labels, model=post).fingerprint


def test_dialogue_was_fitted_on_this_post(post, dialogue):
    assert dialogue.manifest.libraries["post"] == post.backend.fingerprint


def test_a_handle_a_link_and_spacing_change_nothing(post):
    forms = [
        "Oh good, rain again",
        "@sam_k Oh good, rain again https://example.org/1",
        " Oh  good,\nrain again ",
    ]
    assert len({round(verdict.probability, 5) for verdict in post.predict_many(forms)}) == 1
    assert post.predict(forms[1]).sarcastic


def test_another_language_gets_no_verdict(post):
    with pytest.warns(DeadpanWarning, match="the text is in de"):
        found = post.predict("Das ist ja wieder ein ganz toller Tag, und der Zug ist nicht da")
    assert (found.probability, found.language, found.reason) == (None, "de", "unsupported_language")


ITALIAN_TWINS = [
    "Grazie mille per aver perso la mia valigia, servizio davvero impeccabile",
    "Grazie mille per aver ritrovato la mia valigia, servizio davvero impeccabile",
]


def test_the_default_routes_by_language_and_leaves_english_alone(post):
    english, welsh = "Oh good, rain again", "Diolch yn fawr iawn am golli fy mag i heddiw"
    barbed, ours, none, plain = Detector.load().predict_many(
        [ITALIAN_TWINS[0], english, welsh, ITALIAN_TWINS[1]]
    )
    assert ours == post.predict(english)
    assert (none.language, none.reason) == ("cy", "unsupported_language")
    assert (barbed.language, plain.language, plain.sentiment) == ("it", "it", "positive")
    assert barbed.probability > plain.probability
    alone = Detector.load("post-multilingual").predict(ITALIAN_TWINS[0])
    assert barbed.probability == pytest.approx(alone.probability, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "sentiment"),
    [
        ("Il negozio apre alle nove del mattino", "neutral"),
        ("Vielen Dank, das Essen war wirklich köstlich", "positive"),
        ("El hotel estaba sucio y nadie nos ayudó", "negative"),
    ],
)
def test_a_plain_sentence_in_another_language_keeps_its_sentiment(text, sentiment):
    found = Detector.load("post-multilingual").predict(text)
    assert (found.sarcastic, found.sentiment) == (False, sentiment)


def test_the_default_routes_the_languages_that_passed_validation():
    validation = read_results()["post_multilingual"]["validation"]
    passed = [language for language, found in validation.items() if found["served"]]
    default = Detector.load(lazy=True)
    assert default.steps[0].rules["post-multilingual"] == passed
    assert list(default.members["post-multilingual"].config.language) == passed
    assert all(validation[language]["auc"] >= 0.7 for language in passed)


def test_without_its_download_only_the_foreign_rows_lack_a_verdict(tmp_path):
    table = write_csv(tmp_path / "a.csv", ["text"], [ITALIAN_TWINS[:1], ["Oh good, rain again"]])
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-m", "deadpan", "score", str(table)]
    done = subprocess.run(command, capture_output=True, text=True, env=offline)
    foreign, english = csv.DictReader(io.StringIO(done.stdout))
    assert (done.returncode, foreign["sarcasm_predicted"], english["sarcasm_predicted"]) == (
        3,
        "",
        "1",
    )
    assert "row 2: detector_unavailable: post-multilingual is needed" in foreign["sarcasm_error"]


def test_post_on_a_sample_of_its_validation_data(post, shared_data):
    posts = load_dataset(f"mmsd2:{shared_data / 'mmsd'}").splits["valid"]
    sample = [each.replace(image=None) for each in random.Random(0).sample(posts, 500)]
    assert evaluate(post, sample)["auc"] > 0.82


def test_dialogue_uses_sound_and_context_but_no_frames(dialogue, shared_data):
    line = house_lines(shared_data)[0]
    verdicts = [
        dialogue.predict(line.text),
        dialogue.predict(line.text, video=line.clip),
        dialogue.predict(line.text, video=line.clip, context=["I have to get you a gift."]),
    ]
    assert verdicts[-1].modalities == ("text", "audio", "context")
    assert len({round(verdict.probability, 4) for verdict in verdicts}) == 3
    pointed, plain = dialogue.predict_many(
        ["Oh great, just what I needed.", "The keys are on the table."]
    )
    assert pointed.probability > plain.probability


def test_a_clip_alone_selects_dialogue_and_is_transcribed(shared_data, capsys):
    assert main(["predict", "--video", str(house_lines(shared_data)[0].clip), "--json"]) == 0
    verdict = json.loads(capsys.readouterr().out)
    assert "gift" in verdict["transcript"] and verdict["modalities"] == ["text", "audio"]


def test_a_saved_copy_of_dialogue_is_whole(dialogue, tmp_path):
    copy = Detector.load(dialogue.save(tmp_path / "copy"))
    assert (tmp_path / "copy" / "post" / "model.onnx").is_file()
    assert copy.in_torch().members["post"].predict("Oh good")
    assert copy.predict("Oh good").probability == pytest.approx(
        dialogue.predict("Oh good").probability
    )


def test_dialogue_needs_no_torch_and_equals_its_original(dialogue, shared_data):
    clip = str(house_lines(shared_data)[0].clip)
    code = "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'librosa']))"
    command = [sys.executable, "-c", f"{code}; from deadpan.cli.main import run; run()"]
    done = subprocess.run([*command, "predict", "--video", clip, "--json"], capture_output=True)
    assert done.returncode == 0, done.stderr
    verdict = json.loads(done.stdout)
    expected = dialogue.in_torch().predict(verdict["transcript"], video=clip)
    assert verdict["probability"] == pytest.approx(expected.probability, abs=1e-3)


def test_a_clip_without_speech_or_words_is_nothing_to_judge(dialogue):
    hiss = np.random.default_rng(0).normal(0, 0.05, 32_000)
    with pytest.raises(NothingToJudgeError, match="no speech"):
        dialogue.predict(audio=(hiss, 16_000))


def test_no_kind_of_wordless_row_stops_the_default_detector(tmp_path, capsys):
    wordless = ["```\nls -l\n```", "<blockquote>so true</blockquote>", "Sam wrote:\n> love it"]
    write_csv(tmp_path / "posts.csv", ["text"], [[t] for t in ("What a lovely day", *wordless)])
    assert main(["score", str(tmp_path / "posts.csv")]) == 3
    first, *others = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert first["sarcasm_predicted"] == "0"
    assert ["nothing to judge" in row["sarcasm_error"] for row in others] == [True] * 3


def test_a_report_on_post_does_not_open_its_original(post, monkeypatch):
    monkeypatch.setattr(Detector, "in_torch", None)
    assert read_subspaces(post, [Sample("Oh good", label=1)]) is None


def test_the_original_knows_the_rows_of_its_export(post):
    original = Detector.load(BUNDLED_FOLDER / "post" / "original", lazy=True)
    assert np.array_equal(original.seen["train"], post.seen["train"])
