import json
import math

import numpy as np
import pytest
from pytest import approx

from deadpan import InputError, Sample, Turn, train
from deadpan.cli.explain import print_explanation
from deadpan.cli.main import main
from deadpan.errors import NoVerdictError
from deadpan.explain import words
from deadpan.explain.page import render_page
from deadpan.explain.shapley import shapley_value
from deadpan.steps import language
from tests.support import tiny
from tests.support.scripted_detector import (
    WINDOW,
    feeling_detector,
    keeping_markup,
    red_corner,
    scripted_detector,
    sigmoid,
)

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def detector():
    return scripted_detector()


def weights(parts):
    return [part.weight for part in parts]


def logit(probability):
    return math.log(probability / (1 - probability))


def test_shapley_values_of_the_glove_game():
    players = ["left1", "left2", "right"]
    coalitions = [frozenset(p for i, p in enumerate(players) if n >> i & 1) for n in range(8)]
    worth = {c: float("right" in c and len(c) > 1) for c in coalitions}
    assert [shapley_value(p, players, worth) for p in players] == approx([1 / 6, 1 / 6, 4 / 6])


def test_modalities_share_what_they_add_together(detector):
    found = detector.explain(Sample("love", tags="beach", context=["report"]))
    assert {s.modality: s.share for s in found.shares} == approx(
        {"text": 3.5, "tags": 0.0, "context": -2.0}
    )
    assert [s.probability_alone for s in found.shares] == approx(sigmoid(np.array([3, -0.5, -2])))
    assert [s.sarcastic_alone for s in found.shares] == [True, False, False]


def test_shares_are_counted_from_the_base_rate():
    found = scripted_detector(base_rate=0.05, threshold=0.9).explain("love")
    assert found.prediction.probability == approx(sigmoid(3 + logit(0.05)))
    assert [(s.share, s.sarcastic_alone) for s in found.shares] == [(approx(3), False)]
    assert weights(found.words) == approx([3])


def test_words_keep_their_spelling_and_do_not_saturate(detector):
    found = detector.explain("LOVE!! this\nReport, 😒 " + "love " * 15)
    assert found.prediction.probability == 1
    assert [word.text for word in found.words[:4]] == ["LOVE!!", "this", "Report,", "😒"]
    assert weights(found.words[:5]) == approx([3, 0, -2, 0, 3])


def test_a_long_text_stays_within_the_budget(detector):
    text = ["day"] * 20_000
    text[7], text[70], text[WINDOW + 5] = "report", "love", "great"
    text[20:60] = map(str, range(40))
    found = weights(detector.explain(" ".join(text)).words)
    assert len(found) == len(text)
    assert (np.argmax(found), np.argmin(found), np.count_nonzero(found)) == (70, 7, 2)
    variants = max(detector.backend.calls, key=len)
    assert sum(len(item["text"]["worth"]) for item in variants) < 1.2 * words.WORD_BUDGET
    assert len(detector.backend.calls) < 16  # the window's end is found by bisection


def test_passages_end_with_sentences_where_they_can():
    text = ["word"] * 30
    text[12] = 'end."'
    assert [len(passage) for passage in words.split_passages(text, 2)] == [13, 17]
    assert [len(passage) for passage in words.split_passages(["word"] * 30, 99)] == [10, 10, 10]


def test_tags_and_turns_past_a_dozen_share_a_weight(detector):
    turns = ["love", "day", "day", *["day"] * 10, "report", Turn("great", "Ana")]
    found = detector.explain(Sample(tags=["storm", *["sky"] * 11, "love", "sky"], context=turns))
    assert weights(found.tags) == approx([1.5, *[0] * 11, 1.5, 1.5])
    assert weights(found.context) == approx([1, 1, 1, *[0] * 10, -2, 1])
    assert (found.context[-1].speaker, found.words) == ("Ana", ())


def test_the_region_that_counts_is_found(detector):
    regions = detector.explain(Sample("day", red_corner())).regions
    (found,) = (region for region in regions if region.weight)
    assert len(regions) == 16
    assert (found.left, found.top, found.right, found.bottom) == (0.75, 0, 1, 0.25)
    assert found.weight == approx(4 / 16)
    unread = Sample("day", red_corner(), picture_text="words that this detector does not read")
    assert detector.explain(unread).regions == regions


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([0, 0, 0.5, 0], [(0, 0.5, 0), (0.5, 1, 0), (1, 1.5, 1), (1.5, 2, 0)]),
        ([0.5], [(0, 0.5, 1)]),
    ],
)
def test_the_span_that_counts_is_found(detector, levels, expected):
    sound = np.repeat(np.array(levels, float), 11025)
    spans = detector.explain(Sample(audio=(sound, 22050))).sound
    assert [(span.start, span.end, round(span.weight, 3)) for span in spans] == expected


def test_only_the_writers_own_words_are_weighed(detector):
    sample = Sample("\x1b[31m love\x1b[0m this")
    found = detector.explain(sample)
    assert [(word.text, word.weight) for word in found.words] == [("love", 3), ("this", 0)]
    assert "own words" in render_page(found, sample)


def test_parts_that_look_foreign_are_judged_all_the_same(monkeypatch):
    monkeypatch.setattr(language, "language_of", lambda text: "en" if "love" in text else "de")
    assert weights(feeling_detector().explain("love this").words) == approx([3, 0])
    with pytest.raises(NoVerdictError):
        feeling_detector().explain("this")


def test_bad_input_is_refused(detector):
    with pytest.raises(InputError, match="nothing to judge"):
        detector.explain(" ")


def test_the_page_shows_markup_as_text(detector):
    turn = Turn(SCRIPT, SCRIPT)
    sample = Sample(f"love {SCRIPT} \ud83d", red_corner(), [SCRIPT], context=[turn])
    page = render_page(keeping_markup(detector).explain(sample), sample).encode()
    assert b"<script" not in page
    assert page.count(b"&lt;script&gt;alert(1)") == 5


def test_the_terminal_gets_colour_and_none_of_the_users_escapes(detector, capsys, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    print_explanation(detector.explain(Sample("love [bold]x \x1b[2J", red_corner())))
    out = capsys.readouterr().out
    assert "48;5;208mlove" in out and "[bold]x" in out and "\x1b[2J" not in out


def test_a_real_network_is_explained_as_it_predicts(tiny_detector):
    sample = Sample("so LATE again, love my train", tiny.picture(red=True))
    found, prediction = tiny_detector.explain(sample), tiny_detector.predict(sample)
    assert found.prediction == prediction
    assert [tag.text for tag in found.tags] == list(prediction.tags)
    total = logit(prediction.probability) - logit(found.base_rate)
    assert sum(share.share for share in found.shares) == approx(total)
    alone = [tiny_detector.predict(sample.text), tiny_detector.predict(image=sample.image)]
    assert [(s.modality, s.probability_alone) for s in found.shares] == [
        (p.modalities[0], approx(p.probability, abs=1e-5)) for p in alone
    ]
    without = tiny_detector.predict(sample.replace(text="so LATE again, my train"))
    fall = logit(prediction.probability) - logit(without.probability)
    heaviest = max(found.words, key=lambda word: word.weight)
    assert (heaviest.text, heaviest.weight) == ("love", approx(fall, abs=1e-3))


def test_an_svm_with_pictures_and_context_is_explained(tiny_settings):
    posts = [s.replace(context=["the day", s.text]) for s in tiny.posts(40, pictures=True)]
    settings = {name: value for name, value in tiny_settings.items() if "encoders" in name}
    svm = train(posts, architecture="svm", modalities="text,image,context", settings=settings)
    sample = posts[0]
    found, whole = svm.explain(sample), logit(svm.predict(sample).probability)
    without_word = svm.predict(sample.replace(text=sample.text.partition(" ")[2]))
    without_turn = svm.predict(sample.replace(context=sample.context[:1]))
    assert found.words[0].weight == approx(whole - logit(without_word.probability), abs=1e-3)
    assert found.context[1].weight == approx(whole - logit(without_turn.probability), abs=1e-3)
    assert len(found.regions) == 16


def test_the_command(tiny_detector_folder, tmp_path, capsys):
    page = tmp_path / "why.html"
    arguments = ["explain", "Love the rain", "--model", str(tiny_detector_folder)]
    assert main([*arguments, "--tags", "storm", "--json", "-o", str(page)]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert [word["text"] for word in answer["words"]] == ["Love", "the", "rain"]
    assert answer["words"][0].keys() == {"text", "weight"} and answer["sarcastic"]
    assert ">Love</span>" in page.read_text()
    assert main([*arguments, "-o", str(tmp_path / "why.json")]) == 2
    assert "end its name in .html" in capsys.readouterr().err
