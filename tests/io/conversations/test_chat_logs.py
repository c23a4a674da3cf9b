import zipfile

import pytest

from deadpan.io.dates import DateReader
from deadpan.io.tables import read_table
from tests.support.judged import judged, scored

SAID = [
    ("Ann", "Oh good, the tram is late again"),
    ("Ben Roe", "Note: our café opens at nine"),
    ("Ann", "I’m so glad\n\nit rained all day"),
]
STAMPS = [
    "3/25/24, 9:01\u202fPM",
    "25/03/2024, 21:01",
    "25.03.24, 21:01",
    "25/3/2024, 9:01 p.\xa0m.",
    "2024-03-25, 9:01 p.m.",
    "25/03/2024 à 21:01",
    "25.3.2024 klo 21.01",
    "25.03.24, 9:01 nachm.",
    "2024/3/25 下午9:01",
    "2024. 3. 25. 오후 9:01",
    "٢٥\u200f/٣\u200f/٢٠٢٤، ٩:٠١ م",
]
LAYOUTS = [
    "09:00 AM | {}: {}",
    "[09:00:01] {}: {}",
    "(9:00:01 AM) {}: {}",
    "[21:01, 25/03/2024] {}: {}",
    "2024-03-25 09:00:01 {}: {}",
    "25/03/14, 13:59:59: {}: {}",
    "09:00:01 From {} to Everyone:\n\t{}",
    "00:01:02\t{}:\t{}",
    "{}, [25.03.2024 09:00]\n{}\n",
    "[25/03/2024 09:00] {}\n{}\n",
    "{} (09:00): {}",
    "{}  0:03\n{}\n",
    "[00:00.000 --> 00:02.500] {}: {}",
    "{}: {}",
]


def saved(tmp_path, lines, name="chat.txt"):
    (tmp_path / name).write_text("\r\n".join(lines), encoding="utf-8")
    return tmp_path / name


def said(file):
    return [(row.cells["writer"], row.cells["text"]) for row in read_table(file)]


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("phone", ["android", "iphone"])
def test_whatsapp_in_any_locale(tmp_path, stamp, phone):
    start = f"{stamp} - " if phone == "android" else f"[{stamp}] "
    notices = {
        "android": ['Ann changed the subject to "Trams: why"', "Ann: <Medien ausgeschlossen>"],
        "iphone": ["Trams: \u200eAnn added you", "Ann: \u200e<attached: 1.jpg>"],
    }[phone]
    lines = [notices[0], *(f"{who}: {text}" for who, text in SAID), notices[1]]
    table = read_table(file := saved(tmp_path, [start + line for line in lines]))
    assert said(file) == SAID
    assert {str(DateReader()(row.cells["time"])) for row in table} == {"2024-03-25 21:01:00"}
    assert table.notices == 2


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_chats_and_transcripts(tmp_path, layout):
    assert said(saved(tmp_path, [layout.format(*each) for each in SAID])) == SAID


def test_logs_with_a_title_or_with_no_names(tmp_path):
    irc = ["Log of #trams", "[09:00] <ann> late: again", "[09:01] <@ben> no", "[09:02] <ann> yes"]
    assert said(saved(tmp_path, irc)) == [("ann", "late: again"), ("ben", "no"), ("ann", "yes")]
    posts = ["so late", "on time", "rain again"]
    for stamp in ("[00:00.000 --> 00:02.500]  ", "[2024-03-25 09:00] ", "2024-03-25 09:00 - "):
        assert said(saved(tmp_path, [stamp + post for post in posts])) == [(None, p) for p in posts]


@pytest.mark.parametrize(
    "posts",
    [
        ["Note: it is late", "Update: still late", "Note: it came"],
        ["Ann: the musical", "Trams: a history", "what a day"],
        ["9:00 and no tram: great", "so late", "10:30 now: still none", "rain", "more rain"],
        ["what a day", "[09:00] Ann: quoted from a chat", "so late", "rain again"],
    ],
)
def test_posts_with_colons_are_no_chat(tmp_path, posts):
    assert [row.cells for row in read_table(saved(tmp_path, posts))] == [{"text": p} for p in posts]


def test_a_zipped_chat_gives_its_messages_and_their_context(tmp_path):
    lines = [f"[25.03.24, 21:01:0{n}] {who}: {text}" for n, (who, text) in enumerate(SAID)]
    with zipfile.ZipFile(tmp_path / "Trams.zip", "w") as archive:
        archive.writestr("_chat.txt", "\n".join([*lines, "[25.03.24, 21:02:00] Ann: \u200eBild"]))
        archive.writestr("00000012-PHOTO.jpg", b"\xff\xd8")
    texts = tuple(text for _, text in SAID)
    assert judged(tmp_path / "Trams.zip", thread=True) == [
        (t, texts[:n]) for n, t in enumerate(texts)
    ]
    _, rows, counts = scored(tmp_path / "Trams.zip")
    assert ({row["thread"] for row in rows}, counts.notices) == ({"Trams"}, 1)
    assert said(tmp_path / "Trams.zip") == SAID


def test_captions_of_a_meeting(tmp_path):
    cues = ["WEBVTT", "", "00:01.000 --> 00:02.000", "<v Ann>So late.</v>", ""]
    cues += ["00:04.000 --> 00:05.000", "<v Ben>It came.</v>"]
    assert said(saved(tmp_path, cues, "meeting.vtt")) == [("Ann", "So late."), ("Ben", "It came.")]
