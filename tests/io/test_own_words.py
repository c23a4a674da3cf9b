import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan import InputError, Sample
from deadpan.compose import router
from deadpan.io.own_words import own_words
from deadpan.io.tables import read_table
from tests.support.scripted_detector import scripted_detector, sigmoid

OWN = "Oh good, the tram is late again"
OTHER = "What a treat, another fare rise"
WROTE = "On Mon, 4 Mar 2024 at 17:02, Help Desk <help@example.org> wrote:"

MARKED = [
    f"<p>{OWN}</p>",
    "<html><head><style>p {}</style></head>\n<div>Oh good, the tram\nis late again</div>",
    "Oh <b>good</b>, the <a href='https://example.org'>tram</a> is&nbsp;late again",
    f"<blockquote><p>{OTHER}</p><blockquote>x</blockquote></blockquote><p>{OWN}</p>",
    f'<div>{OWN}</div><div class="gmail_quote">{WROTE}<blockquote>{OTHER}</blockquote></div>',
    f"<div>{OWN}</div><div>{html.escape(WROTE)}</div><blockquote>{OTHER}</blockquote>",
    f"<p class=MsoNormal>{OWN}<o:p></o:p></p><hr><b>From:</b> Bo<br><b>Sent:</b> 4 May<br>{OTHER}",
    f"<p>{OWN}</p><pre><code>print(1)</code></pre>",
    f"&gt; {OTHER}\n\n{OWN}",
    f">{OTHER}\n>> {OTHER}\r\n{OWN}",
    f"{OWN}\n```python\nwhile True:\n\n    wait()\n```",
    f"{OWN} ```wait()```",
    f"{{quote}}{OTHER}{{quote}}\n{OWN}",
    f"[quote=Bo][quote]x[/quote]{OTHER}[/quote]Oh [b]good[/b], the tram is late again",
    "**Oh good**, the [tram](https://example.org/a_(b)) is _late_ `again`![](a.png)",
    "Oh good, the <https://example.org|tram> is >!late!< again",
    f"## {OWN}",
    f"{OWN}\n\n{WROTE}\n> {OTHER}\n\n-- \nAnn\nOur motto is a long and lovely sentence.",
    f"{WROTE}\n> {OTHER}\n\n{OWN}",
    f"{OWN}\n\n{WROTE.replace('<', chr(10) + '<')}\n\n{OTHER}",
    f"{OWN} {WROTE} > {OTHER}",
    f"{OWN}\n\n> {WROTE}\n> {OTHER}",
    f"{OWN}\n\nAm 04.03.2024 um 17:02 schrieb Hilfe <hilfe@example.org>:\n> {OTHER}",
    f"{OWN}\n\nLe lun. 4 mars 2024 à 17:02, Aide a écrit\xa0:\n> {OTHER}",
    f"{OWN}\n\n-----Original Message-----\nFrom: Bo\n\n{OTHER}",
    f"{OWN}\n\n---------- Forwarded message ---------\n{OTHER}",
    f"{OWN}\n\n{'_' * 32}\nFrom: Bo <bo@example.org>\nSent: Monday\nTo: Ann\n\n{OTHER}",
    f"{OWN}\n\nVon: Bo\nGesendet: Montag, 4. März\n\n{OTHER}",
    f"{OWN}\n\nSent from my iPhone",
    f"{OWN}\n\nKind regards,\nAnn Lee\nHead of Accounts, Example Ltd.\n+44 20 7946 0000",
    f"{OWN}\n--\nAnn",
    f"{OWN}\n\nThis email and any files are confidential and intended only for the addressee.",
    f"[09:01] Ann: {OWN}",
    f"3/5/24, 9:01 AM - Ann Lee: {OWN}",
    f"[SPEAKER_01]: {OWN}",
]
ORDINARY = [
    "love you <3 and you </3",
    "a > b and b < c, so a <b and c> d",
    "*sigh* fine -- have it your way",
    "Note: the lift is out of order",
    "<sarcasm>what a day</sarcasm> </s>",
    "f**k this s**t, 2*3*4 and 5**2",
    "I`m sure it`s fine, my_file_name ¯\\_(ツ)_/¯ @_ann_",
    "he is ~~lazy~~ efficient",
    "AT&T and R&D; fish & chips",
    ">be me\n>miss the tram",
    "Late again\n>:( \n>.<",
    "Great\n--\nnot really",
    "Thanks,\nfor nothing at all",
    "It broke.\nThanks!\nReally helpful of you.",
    "Pros:\n- cheap\nCons:\n- everything else",
    "My teacher wrote:\nsee me after class",
    "From: a happy customer\nwho waited an hour",
    "Lovely\nSent from my bed because the tram never came and I went home",
    "9:00 is when it was due: it came at ten",
    "[sic] # 1 fan (really) [Serious]",
    "two\r\nlines ",
]


@pytest.mark.parametrize("text", MARKED, ids=range(len(MARKED)))
def test_only_the_writers_words_are_left(text):
    assert own_words(text) == OWN


def test_answers_between_quotations_are_all_kept():
    assert own_words(f"{WROTE}\n> a\nFirst.\n> b\nSecond.") == "First.\nSecond."
    assert own_words("<p>I <3 it</p><p>a<br>b &amp; <sarcasm>") == "I <3 it\na\nb & <sarcasm>"


def test_ordinary_posts_lose_nothing():
    assert list(map(own_words, ORDINARY)) == ORDINARY


def test_real_posts_lose_no_word(shared_data):
    def words(text):
        return re.findall(r"[^\W_]+", re.sub(r"\]\(\S+\)|</?[bi]>", "", html.unescape(text)))

    files = [*shared_data.glob("text/*/valid.csv.gz"), *shared_data.glob("unlabelled/*.csv.gz")]
    texts = [row.cells["text"] for file in files for row in read_table(file)]
    changed = [(text, own) for text in texts if (own := own_words(text)) != text]
    assert len(texts) > 20_000
    assert [text for text, own in changed if words(own) != words(text)] == []
    assert sum(own != html.unescape(text).strip() for text, own in changed) < len(texts) / 200


@pytest.mark.parametrize("is_routed", [False, True])
def test_a_detector_judges_them_and_refuses_a_text_that_has_none(is_routed):
    detector = scripted_detector()
    if is_routed:
        detector = router({"italian": scripted_detector(), "other": detector}, {"italian": ["it"]})
    quoting = Sample("<p>the report</p>", context=["> love\n\ngreat"])
    verdict, refused = detector.try_many([quoting, f"{WROTE}\n> love"])
    assert verdict.own_words == "the report"
    assert verdict.probability == pytest.approx(sigmoid(-2 + 1))
    assert isinstance(refused, InputError) and "all quotation" in str(refused)


PIECES = [*"<>&[]()`*_\\\n -:", "<p>", "</b>", "<blockquote>", "```", "[quote]", "[/quote]", "-- "]
PIECES += ["wrote:", "a@b.c", "9:01", "word", "&gt;", "\ud83d", "\0", "<!--", "{code}", "<br>"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_gains_a_word(text):
    assert own_words(text).count("word") <= text.count("word")
    assert "\x1e" not in own_words(text)
