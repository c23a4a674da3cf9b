import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.errors import InputError
from deadpan.io.media.cues import spoken_lines
from deadpan.io.media.subtitles import Line, embedded_subtitles, read_subtitles
from tests.support.media import write_video

SRT = """1
00:00:01,000 --> 00:00:02,500
NURSE: <i>Oh, what a
lovely café.</i>

2
00:00:03,000 --> 00:00:04,000
[door slams]

3
00:00:04,000 --> 00:00:05,000 X1:10 X2:20 Y1:1 Y2:2
{\\an8}It’s 42
"""
VTT = """WEBVTT - a title

STYLE
::cue { color: lime }

opening
00:01.000 --> 00:02.500 align:start
<v.loud NURSE>Oh, <00:00:01.500><c.red>what</c> <00:00:01.700>a lovely caf&eacute;.</v>

NOTE checked twice

closing
00:00:04.000 --> 00:00:05.000
(sighs) It’s 42
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:04.00,0:00:05.00,Default,,0,0,0,,It’s\h42
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,To do
Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0,0:00:01.00,0:00:02.50,Default,NURSE,0,0,0,,{\i1}Oh, what a\Nlovely café.
Dialogue: 1,0:00:01.00,0:00:02.50,Default,NURSE,0,0,0,,{\blur3}Oh, what a\Nlovely café.
"""
LINES = [Line(1, 2.5, "Oh, what a lovely café.", "NURSE"), Line(4, 5, "It’s 42")]


@pytest.mark.parametrize("text", [SRT, VTT, ASS], ids=["srt", "vtt", "ass"])
@pytest.mark.parametrize(
    ("encoding", "ending"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")],
)
def test_every_format_and_encoding_gives_the_same_lines(tmp_path, text, encoding, ending):
    path = tmp_path / "subtitles.txt"
    path.write_bytes(text.replace("\n", ending).encode(encoding))
    assert read_subtitles(path) == LINES


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("- Late again?\n- Never.", [(None, "Late again?"), (None, "Never.")]),
        ("-Late? -Never.", [(None, "Late?"), (None, "Never.")]),
        ("- [laughs]\n- MAN 2 (on TV): Sure.", [("MAN 2", "Sure.")]),
        (">> DR. LEE:\nSure.", [("DR. LEE", "Sure.")]),
        ("<v Ann>Hi.<v Bo>Bye.", [("Ann", "Hi."), ("Bo", "Bye.")]),
        ("♪ la la\nla ♪", []),
        ("Newsflash: I don't care.", [(None, "Newsflash: I don't care.")]),
        ("AT 10:30, REALLY?", [(None, "AT 10:30, REALLY?")]),
        ("-5 degrees, 1 < 2 > 0, <script>", [(None, "-5 degrees, 1 < 2 > 0, <script>")]),
        ("42", [(None, "42")]),
    ],
)
def test_what_is_left_of_a_cue(cue, expected):
    others = [Line(n, n + 1, "Fine.") for n in range(10, 20)]
    lines = spoken_lines([Line(0, 1, cue), *others])
    assert [(line.speaker, line.text) for line in lines[:-10]] == expected


def test_names_in_title_case_count_where_the_file_uses_them():
    lines = spoken_lines([Line(0, 3, "Ann: Hi\nBo: Well")])
    assert lines == [Line(0, 1, "Hi", "Ann"), Line(1, 3, "Well", "Bo")]


def test_overlaps_stay_and_rolling_captions_are_read_once():
    overlapping = [Line(0, 3, "One"), Line(1, 2, "Two")]
    assert spoken_lines(reversed(overlapping)) == overlapping
    rolling = [Line(0, 1, "one"), Line(1, 1.01, "one"), Line(1.01, 2, "one\ntwo")]
    assert [line.text for line in spoken_lines(rolling)] == ["one", "two"]


def test_loosely_written_times_and_cues_without_numbers_or_gaps(tmp_path):
    path = tmp_path / "a.srt"
    path.write_text("0:0:1.5 --> 0:0:2\n42\n\n7\n00:00:03,000-->00:00:04,000\nB\n0:05 -> 0:06\nC")
    assert read_subtitles(path) == [Line(1.5, 2, "42"), Line(3, 4, "B"), Line(5, 6, "C")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Some notes", "not a subtitle file"),
        (SRT.replace("00:00:04,000\n", "soon\n"), "line 7: .* is not a time span"),
        (ASS.replace("0:00:04.00", "soon"), "not valid ASS"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, text, cause):
    (tmp_path / "a.srt").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_subtitles(tmp_path / "a.srt")


def test_an_embedded_track(tmp_path):
    cues = [(1, 2.5, "NURSE: Oh, what a\nlovely café."), (3, 4, "[bang]"), (4, 5, "It’s 42")]
    assert embedded_subtitles(write_video(tmp_path / "a.mkv", 5, subtitles=cues)) == LINES
    assert embedded_subtitles(write_video(tmp_path / "b.mkv")) == []


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.text("aB:- \n<v>[]()♪&;"))))
def test_lines_are_always_ordered_and_never_blank(cues):
    lines = spoken_lines(Line(*cue) for cue in cues)
    assert [line.start for line in lines] == sorted(line.start for line in lines)
    assert all(line.start <= line.end and line.text.strip() for line in lines)


def test_youtubes_sbv(tmp_path):
    cues = "0:00:01.000,0:00:02.500\r\nNURSE: Oh, what a[br]lovely café.\r\n"
    cues += "\r\n0:00:04.000,0:00:05.000\r\n"
    (tmp_path / "a.sbv").write_bytes(f"{cues}It’s 42\r\n".encode())
    assert read_subtitles(tmp_path / "a.sbv") == LINES


def test_a_meetings_names_are_its_speakers():
    names = ["Jane Doe", "jo van der Berg", "Jane Doe (she/her)", "ben@example.org", "Li, Wei"]
    lines = spoken_lines(
        Line(n, n + 1, f"{name}: Note: it is 9:30.") for n, name in enumerate(names * 2)
    )
    assert {line.text for line in lines} == {"Note: it is 9:30."}
    assert [line.speaker for line in lines[:5]] == [*names[:2], "Jane Doe", *names[3:]]


def test_a_number_that_ends_the_last_cue_is_spoken(tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:01,5 --> 01:01:02,250\nThe answer is\n42\n")
    assert read_subtitles(tmp_path / "a.srt") == [Line(1.5, 3662.25, "The answer is 42")]
