import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.data.normalise import NORMALISERS, normalise


@pytest.mark.parametrize(
    ("raw", "tokenised"),
    [
        ("It's GREAT, isn’t it?", "it 's great , isn 't it ?"),
        ("I’m loving it", "i ’ m loving it"),
        ("@Some_Bank thanks!! #blessed", "<user> thanks ! ! # blessed"),
        ("waiting 45 min… https://example.org/a?b=1", "waiting <num> min ... <url> "),
        ("fish &amp; chips :)", " fish & chips  :) emoji_689"),
        ("@a @b_c so kind of @d", "so kind of <user>"),
        ("“fine”", '" fine "'),
    ],
)
def test_raw_and_tokenised_text_meet(raw, tokenised):
    assert normalise(raw) == normalise(tokenised)


def test_emoji_codes_can_be_kept_without_the_leaks():
    assert NORMALISERS["v1-codes"](" yay  emoji_689 <num> ") == "yay emoji_689 5"


def test_version_one_is_frozen():
    text = "Sooooo glad @bob paid $1,200.50 for 2nd-class seats 🙃👍🏽 (a@b.c)"
    assert normalise(text) == (
        "sooo glad @ user paid $ 5 for 2nd-class seats "
        "upside-down face thumbs up sign ( a @ b . c )"
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text(min_size=1, max_size=8), max_size=6), st.sampled_from(["  ", "\t", " \n "]))
def test_spacing_never_survives(words, gap):
    result = normalise(gap + gap.join(words) + gap)
    assert result == normalise(" ".join(words)) == " ".join(result.split())


@pytest.mark.parametrize(
    "form",
    [
        "I can't wait, it's \"GREAT\" (really)!! #mondays",
        "@USER @USER I ca n't wait , it ’ s “ GREAT ” ( really ) ! ! # mondays <URL>",
        " I can 't  wait,it's \"GREAT\"(really) !!\n#mondays https://example.org/a ",
    ],
)
def test_v2_gives_raw_and_tokenised_text_one_form(form):
    assert NORMALISERS["v2"](form) == "I can't wait, it's \"GREAT\" (really)!! #mondays"


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("GREAT. Just great.", "^great. just great."),
        ("I DON'T care, sO sMaRt", "i ^don't care, so ^smart"),
        ("My iPhone at McDonald's 🙄🙄", "my iphone at mcdonald's face with rolling eyes"),
    ],
)
def test_v2_marked_shows_shouting_to_an_encoder_that_ignores_case(text, marked):
    assert NORMALISERS["v2-marked"](text) == marked


@pytest.mark.parametrize(
    ("text", "cased", "marked"),
    [
        ("@bank  only 200 minutes , $4.99 !", "only 200 minutes, $4.99!", None),
        ("10:30pm, 10/10, -5, the 90's <3", "10:30pm, 10/10, -5, the 90's <3", None),
        ("GREAT. Just great./s", "GREAT. Just great. /s", "^great. just great. /s"),
        ("sO fUnNy, my iPhone, km/s", "sO fUnNy, my iPhone, km/s", "~so ~funny, my iphone, km/s"),
    ],
)
def test_the_third_version_keeps_numbers_case_and_markers(text, cased, marked):
    assert NORMALISERS["v3"](text) == cased
    assert NORMALISERS["v3-marked"](text) == (marked or cased)


def test_mmsds_placeholder_becomes_numbers_of_many_values():
    found = [NORMALISERS["v3"](f"post {'a' * n}b : <num>").split()[-1] for n in range(60)]
    assert all(map(str.isdecimal, found)) and len(set(found)) > 15
