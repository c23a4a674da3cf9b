"""The words in a picture: how they are put in order, and how they count."""

import io
import json
import math

import pytest
from PIL import Image

from deadpan import Detector, InputError, Sample
from deadpan.backends.ocr import Box, open_ocr
from deadpan.backends.ocr_layout import prose_of
from deadpan.config import Config
from deadpan.io.media.image import load_image
from deadpan.steps import picture_text
from deadpan.stored_detector import LoadOptions
from recipes.screenshots import LAYOUTS, screenshot
from tests.support.scripted_detector import red_corner, scripted_detector

POST = "I love a long report on a Friday, and the way that it eats the whole of the evening"


def column(*rows, left=50):
    """Rows 20 high and 25 apart; an empty one is a gap."""
    places = enumerate(rows)
    return [Box(t, left, 25 * n, left + 10 * len(t), 25 * n + 20) for n, t in places if t]


@pytest.mark.parametrize(
    ("rows", "prose"),
    [
        (["Jane Doe", "@jane_d", "", "Great job", "", "10:42 AM · Mar 3, 2021"], "Great job"),
        (["jane", "@jane_d", "what a day", "12 Retweets 1.2KLikes"], "what a day"),
        (["Jane Doe @jane · 3h", "Replying to @bob", "sure"], "sure"),
        (["Jane Doe @jane", "", "what a day"], "what a day"),
        (["u/jane-6hr.ago", "", "what a day", "", "14 Reply Share"], "what a day"),
        (["Jane Doe", "3 hrs", "what a day", "Like Comment"], "what a day"),
        (["ME ON MONDAY", "", "", "ME AT 5", "imgflip.com"], "ME ON MONDAY ME AT 5"),
        (["Great Job", "10:42 AM"], "Great Job"),
        (["thanks for nothing @united", "as ever"], "thanks for nothing @united as ever"),
        (["@united I may like", "3 hours on hold"], "@united I may like 3 hours on hold"),
    ],
)
def test_furniture_is_dropped_and_prose_is_kept(rows, prose):
    assert prose_of(column(*rows)[::-1]) == prose


def test_panels_are_read_one_after_the_other():
    panels = [*column("what I", "expected"), *column("what I", "got", left=400)]
    below = [Box("the", 50, 202, 80, 222), Box("end", 90, 200, 120, 220)]
    assert prose_of(below + panels[::-1]) == "what I expected what I got the end"


def reading(ocr=True):
    made = scripted_detector(streams=("text", "tags", "context"), picture_text=0.25)
    return Detector(made.manifest, made.backend, options=LoadOptions(ocr=ocr))


@pytest.mark.parametrize(("theme", "layout"), [("light", LAYOUTS[0]), ("dark", LAYOUTS[1])])
def test_a_screenshot_alone_is_judged_by_its_post(theme, layout):
    verdict = reading().predict(image=screenshot(POST, theme, layout))
    assert (verdict.picture_text, verdict.modalities) == (POST, ("image",))
    assert verdict.log_odds == pytest.approx(3 - 2)
    assert json.loads(json.dumps(verdict.to_dict()))["picture_text"] == POST


def test_beside_a_caption_the_words_are_its_context_and_a_text_of_their_own():
    verdict = reading().predict(Sample("great", tags="beach", picture_text="WE ALL LOVE IT"))
    caption, words = 1 + 3 - 0.5 + 1, 3  # with its context and its tags; without either
    odds = 0.75 * math.exp(caption) + 0.25 * math.exp(words)
    assert verdict.log_odds == pytest.approx(math.log(odds))
    assert verdict.modalities == ("text", "image", "tags")
    assert reading().predict(Sample("great", picture_text="love")).log_odds == pytest.approx(1 + 3)


def test_explain_weighs_the_words_in_the_picture():
    found = reading().explain(Sample(image=screenshot(POST, "light", "forum")))
    weights = {word.text: word.weight for word in found.picture_words if word.weight}
    assert weights == pytest.approx({"love": 3, "report": -2})
    assert [(share.modality, share.share) for share in found.shares] == [("image", 1)]
    assert not found.words and not found.regions


def test_a_picture_without_words_gets_only_a_glance(monkeypatch):
    for later in ("_look", "_reader"):
        monkeypatch.setattr(open_ocr(None), later, lambda _: pytest.fail("it was read in full"))
    verdict = reading().predict("great", image=red_corner())
    assert (verdict.picture_text, verdict.log_odds, verdict.warnings) == (None, 1, ())


@pytest.mark.parametrize(("side", "looks"), [(0, 0), (1600, 1)])
def test_only_small_letters_get_a_second_look(side, looks, monkeypatch):
    ocr, post, looked = open_ocr(None), load_image(screenshot(POST, "light", "forum")), []
    page = Image.new("RGB", (max(side, post.width), max(side, post.height)), "white")
    page.paste(post)
    look = ocr._look
    monkeypatch.setattr(ocr, "_look", lambda pixels: looked.append(1) or look(pixels))
    assert prose_of(ocr.lines(page)).replace(" ", "") == POST.replace(" ", "")
    assert len(looked) == looks


def test_unread_words_draw_a_warning_unless_that_was_asked_for(monkeypatch):
    sample = Sample("great", screenshot(POST, "light", "forum"))
    (unasked,) = reading(ocr=False).predict_many([sample])
    monkeypatch.setattr(picture_text, "find_spec", lambda name: None)
    (unable,) = reading().predict_many([sample])
    assert (unasked.log_odds, unasked.warnings, unable.log_odds) == (1, (), 1)
    assert "words in the picture were not read" in unable.warnings[0]
    assert 'pip install ".[ocr]"' in unable.warnings[0]


def test_the_pixels_and_their_words_do_not_go_to_one_model():
    with pytest.raises(InputError, match="not given the pixels"):
        Config.parse({"modalities": ["text", "image"], "picture_text": 0.3})


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
def test_a_phones_picture_opens_upright(kind):
    from pillow_heif import from_pillow

    picture, file = Image.open(io.BytesIO(red_corner())).resize((160, 80)), io.BytesIO()
    exif = Image.Exif()
    exif[274] = 6  # a quarter turn clockwise
    if kind == "HEIF":
        from_pillow(picture).save(file, exif=exif.tobytes())
    else:
        picture.save(file, kind, exif=exif)
    upright = load_image(file.getvalue())
    assert upright.size == (80, 160)
    assert upright.getpixel((70, 150))[0] > 200 > 50 > upright.getpixel((70, 10))[0]
    with pytest.raises(InputError, match=r"damaged or cut off|not a picture"):
        load_image(file.getvalue()[:300])
