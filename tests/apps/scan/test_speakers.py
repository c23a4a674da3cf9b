import json

import pytest

from deadpan.apps.scan import sentences
from deadpan.apps.scan.addressees import addressees
from deadpan.cli.main import main
from deadpan.detector import Detector
from deadpan.errors import DeadpanError
from deadpan.io.media.cues import Line
from deadpan.io.tables import read_table
from tests.support.media import write_subtitles
from tests.support.scanning import (
    TURNS,
    ScriptedDetector,
    hear_tones_as_voices,
    write_conversation,
)
from tests.support.screens import check_screen

NAMES = ("--name", "1=Ann", "--name", "speaker 2=Bo", "--name", "3=Cy")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Detector, "load", lambda *name, **options: ScriptedDetector())
    hear_tones_as_voices(monkeypatch)
    write_conversation(tmp_path / "a.wav")

    def run(*flags, subtitles="a.srt"):
        status = main(["scan", "a.wav", "--subtitles", subtitles, *map(str, flags)])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in flags and out else out, err

    return run


def column(lines, name):
    return [line[name] for line in lines]


def test_voices_are_numbered_and_a_line_is_cut_only_where_the_voice_changes(run):
    status, lines, err = run("--json")
    assert status == 0 and "guessed by voice" in err and "Addressees are a guess" in err
    assert column(lines, "speaker") == [f"Speaker {n}" for n in (1, 2, 1, 3, 2, 3, 1)]
    assert column(lines, "text")[2:4] == ["I will call them.", "What a great plan."]
    assert lines[2]["end"] == lines[3]["start"] == pytest.approx(5.9, abs=0.1)
    assert lines[6]["text"] == "It works now. It is all great."
    assert all(column(lines, "speaker_by_voice"))


@pytest.mark.parametrize(("count", "found"), [(1, 1), (2, 2), (50, 8)])
def test_the_number_of_speakers_can_be_given(run, count, found):
    speakers = set(column(run("--json", "--speakers", count)[1], "speaker"))
    assert min(count, 3) <= len(speakers) <= found


def test_one_voice_is_not_divided(run, tmp_path):
    write_conversation(tmp_path / "a.wav", [(200, text) for _, text in TURNS])
    assert column(run("--json")[1], "speaker") == ["Speaker 1"] * 6


def test_speakers_are_named_at_once_or_later_from_marked_subtitles(run):
    lines = run("--json", *NAMES)[1]
    assert column(lines, "speaker") == ["Ann", "Bo", "Ann", "Cy", "Bo", "Cy", "Ann"]
    assert column(lines, "addressee") == [None, "Ann", "Bo", "Ann", "Cy", "Bo", "Cy"]
    run("-o", "b.srt")
    _, later, err = run("--json", *NAMES, "--name", "9=Di", subtitles="b.srt")
    assert column(later, "speaker") == column(lines, "speaker")
    assert "no speaker 9" in err


def test_a_name_in_the_subtitles_stays_and_passes_to_its_voice(run, tmp_path):
    prefixes = {0: "ANN: ", 3: "CY: ", 7: "DI: "}  # two names for one voice, so it takes neither
    cues = [(2 * n, 2 * n + 2, prefixes.get(n, "") + text) for n, (_, text) in enumerate(TURNS)]
    write_subtitles("a.srt", cues)
    lines = run("--json")[1]
    one, two = "Speaker 1", "Speaker 2"
    assert column(lines, "speaker") == ["ANN", two, one, "CY", two, "CY", one, "DI"]
    assert column(lines, "speaker_by_voice") == [n not in prefixes for n in range(8)]


def test_without_the_encoder_the_scan_goes_on_and_says_so(run, monkeypatch):
    def absent():
        raise DeadpanError("the voice encoder is not cached")

    monkeypatch.setattr(sentences, "VoiceEncoder", absent)
    status, lines, err = run("--json")
    assert (status, column(lines, "speaker")) == (0, [None] * 6)
    assert "speakers are not told apart by voice: the voice encoder is not cached" in err
    _, unheard, err = run("--json", "--no-voices")
    assert unheard == lines and "encoder" not in err


@pytest.mark.parametrize("flags", ["--name Ann", "--name 1=", "--speakers 2 --no-voices"])
def test_bad_flags_get_one_line(run, flags):
    status, _, err = run(*flags.split())
    assert (status, err.count("\n")) == (2, 1) and flags.split()[0] in err


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl", "json"])
def test_summarise_reads_every_table_that_scan_writes(run, capsys, suffix):
    assert run(*NAMES, "-o", f"lines.{suffix}")[0] == 0
    row = next(row.cells for row in read_table(f"lines.{suffix}") if row.cells["speaker"] == "Bo")
    numbers = ("start", "end" if suffix == "json" else "stop", "sarcasm_probability")
    assert [float(row[name]) for name in numbers] == [2, 4, 0.9]
    assert (row["addressee"], row["intended_sentiment"]) == ("Ann", "negative")
    assert main(["summarise", f"lines.{suffix}", "--by", "speaker", "--json"]) == 0
    groups = json.loads(capsys.readouterr().out)["groups"]
    assert {group["group"]: group["rows"] for group in groups} == {"Ann": 3, "Bo": 2, "Cy": 2}


def test_a_line_in_an_unserved_language_has_no_verdict(run, tmp_path):
    write_conversation(tmp_path / "a.wav", [(200, "Diolch yn fawr."), *TURNS[1:]])
    status, out, err = run()
    assert status == 3 and "3 of 7 lines sarcastic; no verdict for 1" in err
    assert "no verdict" in next(row for row in out.splitlines() if "Diolch" in row)
    run("-o", "a.csv")
    first = next(iter(read_table("a.csv"))).cells
    assert not first["sarcasm_predicted"] and "unsupported_language" in first["sarcasm_error"]


def test_the_page_has_a_lane_for_each_speaker_and_who_was_sarcastic_to_whom(run, browser, tmp_path):
    run(*NAMES[:4], "--name", "3=<b>Cy", "-o", "a.html")
    page = browser.new_page()
    page.goto((tmp_path / "a.html").as_uri())
    assert page.locator("#names div").all_inner_texts() == ["Ann", "Bo", "<b>Cy"]
    assert [lane.locator(".bar").count() for lane in page.locator(".lane").all()] == [3, 2, 2]
    assert page.locator("#exchanges tbody tr").all_inner_texts() == [
        "Bo\tAnn\t1 of 1",
        "<b>Cy\tAnn\t1 of 1",
        "Ann\t<b>Cy\t1 of 1",
    ]
    check_screen(page, "speakers")
    page.close()


@pytest.mark.parametrize(
    ("text", "addressee"),
    [
        ("Nice work, Penny.", "PENNY"),
        ("Penny, that was nice.", "PENNY"),
        ("Hey Lee! Over here.", "Ann Lee"),
        ("Thanks, Dr. House.", "House"),
        ("Well, Zoë, you tried.", "Zoë"),
        ("Well, that was nice.", "RAJ"),
        ("I told Penny about it.", "RAJ"),
        ("Oh, God.", "RAJ"),
        ("We flew to Paris, France.", "RAJ"),
        ("It is me, Bo.", "RAJ"),
    ],
)
def test_the_addressee_is_a_name_that_is_called_else_the_turn_before(text, addressee):
    said = [("PENNY", "So."), ("Ann Lee", "So."), ("RAJ", "So."), ("Bo", "Yes."), ("Bo", text)]
    lines = [Line(n, n + 1, words, who) for n, (who, words) in enumerate(said)]
    after_a_pause = Line(60, 61, "Morning.", "RAJ")
    found = addressees([*lines, after_a_pause])
    assert found == [None, "PENNY", "Ann Lee", "RAJ", addressee, None]
