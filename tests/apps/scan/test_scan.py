import json

import numpy as np
import pysubs2
import pytest

from deadpan import train
from deadpan.cli.main import main
from deadpan.detector import Detector
from deadpan.errors import InputError
from deadpan.io.media.subtitles import read_subtitles
from deadpan.prediction import Prediction
from deadpan.sample import Sample, Turn
from tests.support.media import (
    cut_off,
    tone,
    write_sound,
    write_subtitles,
    write_tracks,
    write_video,
)
from tests.support.screens import check_screen

CUES = [(0.5, 1.5, "ANN: The printer broke."), (2, 3, "BO: Oh, great."), (2.5, 3.5, "Call them.")]
SOUND = np.concatenate([tone(2, hertz=200), tone(1, hertz=400), tone(1, hertz=800)])


class ScriptedDetector:
    """Calls "great" sarcastic, fails on "broken", and keeps what it was given."""

    modalities = ("text", "audio", "context")
    threshold, fingerprint = 0.5, "scripted"

    def judge(self, samples):
        self.samples = list(samples)
        for sample in self.samples:
            probability = 0.9 if "great" in sample.text else 0.2
            prediction = Prediction(probability > 0.5, probability, sample.modalities)
            yield InputError("cannot judge this") if "broken" in sample.text else prediction


@pytest.fixture
def detector(monkeypatch):
    scripted = ScriptedDetector()
    monkeypatch.setattr(Detector, "load", lambda *name, **options: scripted)
    return scripted


@pytest.fixture
def run(detector, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_subtitles("a.srt", CUES)

    def run(*arguments):
        return main(["scan", *map(str, arguments)]), *capsys.readouterr()

    return run


def test_each_line_is_judged_with_its_own_sound_and_the_turns_before_it(run, detector):
    status, out, _ = run(write_video("a.mp4", 4, sound=SOUND), "--subtitles", "a.srt", "--json")
    assert status == 0
    assert [(v["start"], v["end"], v["text"], v["probability"]) for v in json.loads(out)] == [
        (0.5, 1.5, "The printer broke.", 0.2),
        (2, 3, "Oh, great.", 0.9),
        (2.5, 3.5, "Call them.", 0.2),
    ]
    first, second, third = detector.samples
    assert [np.abs(np.fft.rfft(s.audio[0])).argmax() for s in (first, second)] == [200, 400]
    assert (first.context, second.speaker) == ((), "BO")
    assert third.context == (Turn("The printer broke.", "ANN"), Turn("Oh, great.", "BO"))


def test_a_trained_detector_gives_what_predict_gives(tiny_settings, tmp_path, capsys):
    samples = [
        Sample(f"line {n}", audio=(tone(0.3 + n / 50, 22050, 150 + n), 22050), label=n % 2)
        for n in range(40)
    ]
    settings = tiny_settings | {"model.width": 16, "train.calibration": "none"}
    trained = train(samples, tmp_path / "model", modalities="text,prosody", settings=settings)
    sound = tone(4, 22050) * np.linspace(0, 1, 4 * 22050) ** 2
    recording = write_sound(tmp_path / "a.wav", sound, 22050, "pcm_f32le")
    arguments = [recording, "--subtitles", write_subtitles(tmp_path / "a.srt", CUES), "--json"]
    capsys.readouterr()
    assert main(["scan", *map(str, arguments), "--model", str(tmp_path / "model")]) == 0
    verdict = json.loads(capsys.readouterr().out)[1]
    expected = trained.predict("Oh, great.", audio=(sound[2 * 22050 : 3 * 22050], 22050))
    assert verdict["probability"] == pytest.approx(expected.probability, abs=1e-5)
    assert verdict["modalities"] == ["text", "audio"]


def test_a_file_of_subtitles_wins_over_an_embedded_track(run):
    video = write_video("a.mkv", 4, subtitles=[(1, 2, "Just great.\x1b[2J")])
    out = run(video)[1]
    assert out.splitlines()[-1].split()[:5] == ["0:01", "0:02", "0.90", "sarcastic", "Just"]
    assert "\x1b" not in out
    assert "Just" not in run(video, "--subtitles", "a.srt")[1]


@pytest.mark.parametrize("name", ["b.srt", "b.vtt", "b.ASS"])
def test_marked_subtitles_keep_the_lines_and_mark_the_sarcastic(run, name):
    assert run(write_sound("a.wav", SOUND), "--subtitles", "a.srt", "-o", name)[:2] == (0, "")
    assert ["[sarcastic]" in event.text for event in pysubs2.load(name)] == [False, True, False]
    assert read_subtitles(name) == read_subtitles("a.srt")


def test_a_bad_line_gets_its_error_and_the_rest_go_on(run, tmp_path):
    write_subtitles("a.srt", [(0, 1, "broken."), (1, 2, "great"), (50, 51, "late")])
    status, _, err = run(write_sound("a.wav", SOUND), "--subtitles", "a.srt", "-o", "a.json")
    verdicts = json.loads((tmp_path / "a.json").read_text())
    assert (status, [v["probability"] for v in verdicts]) == (3, [None, 0.9, 0.2])
    assert verdicts[0]["error"] == "cannot judge this"
    assert "audio" not in verdicts[2]["modalities"]
    assert "1 of 3 lines: after the end" in err


@pytest.mark.parametrize("sound", [np.zeros(5 * 16000), tone(0.2)], ids=["silence", "0.2 s"])
def test_a_recording_without_speech_has_no_lines(run, sound):
    status, out, err = run(write_sound("a.wav", sound), "--json", "-o", "a.html")
    assert (status, json.loads(out)) == (0, [])
    assert "no spoken lines" in err


def test_subtitles_carry_a_recording_that_is_mute_or_cut_off(run):
    mute, short = write_video("a.mp4", 4, sound=None), cut_off(write_sound("a.mp3", SOUND), 0.4)
    for recording, warning in ((mute, "no sound track"), (short, "cut off")):
        status, out, err = run(recording, "--subtitles", "a.srt", "--json")
        assert (status, len(json.loads(out))) == (0, 3)
        assert warning in err


def test_bad_input_gets_one_line(run, tmp_path, monkeypatch):
    write_video("mute.mp4", sound=None)
    cut_off(write_video("cut.mp4"))
    write_video("long.mp4", 4)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile long.mp4\n")
    monkeypatch.setenv("DEADPAN_MAX_RECORDING_HOURS", "0.001")
    causes = {
        "mute.mp4": "--subtitles",
        "cut.mp4": "cut off",
        "list.mp4": "playlist",
        "long.mp4": "DEADPAN_MAX_RECORDING_HOURS",
        "absent.mp4": "no such file",
        "mute.mp4 --subtitles long.mp4": "long.mp4",
        "mute.mp4 --subtitles a.srt -o a.srt": "also the input",
        "mute.mp4 --subtitles a.srt -o a.doc": ".html",
    }
    for arguments, cause in causes.items():
        status, out, err = run(*arguments.split())
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert cause in err


def test_the_page_plays_the_moment_and_keeps_text_as_text(run, browser, tmp_path):
    markup = '"><script>document.title = "ran"</script> great'
    (tmp_path / "a.srt").write_text(f"0:01 --> 0:02\nFine.\n\n0:03 --> 0:03.6\n{markup}\n")
    video = write_video('"><script> #1?.webm', 6)
    assert run(video, "--subtitles", "a.srt", "-o", "out/a.html")[0] == 0
    page = browser.new_page()
    page.goto((tmp_path / "out" / "a.html").as_uri())
    assert page.title() == f"{video.name} · deadpan"
    assert page.locator("td.text").all_inner_texts() == ["Fine.", markup]

    page.check("#only")
    page.locator("tbody tr:visible button").click()
    page.wait_for_function("player.paused && player.currentTime >= 3.6")
    assert page.evaluate("player.played.start(0)") == pytest.approx(3, abs=0.1)
    assert not page.evaluate("player.ended")

    moved = video.rename(tmp_path / "moved.webm")
    page.reload()
    page.locator("#trouble").wait_for()
    page.set_input_files("#copy", moved)
    page.locator("#trouble").wait_for(state="hidden")


@pytest.mark.parametrize(
    ("name", "codecs", "lost"),
    [("a.mkv", (None, "ac3"), "sound"), ("a.mp4", ("libx265", None), "picture")],
)
def test_the_page_says_which_track_the_browser_cannot_play(
    run, browser, tmp_path, name, codecs, lost
):
    write_video(name, 2, rate=48000, codecs=codecs)
    run(name, "--subtitles", write_subtitles("a.srt", [(0, 1, "Great.")]), "-o", "a.html")
    with browser.new_page() as page:
        page.goto((tmp_path / "a.html").as_uri())
        page.locator("#trouble").wait_for()
        assert f"cannot play the {lost} of" in page.inner_text("#trouble")
        if lost == "sound":
            check_screen(page, "silent-timeline")
        page.set_input_files("#copy", write_video(tmp_path / "copy.mp4", 2))
        page.locator("#trouble").wait_for(state="hidden")


def test_the_page_has_every_warning_and_never_hides_the_focused_line(run, browser, tmp_path):
    write_video("a.mp4", 4, sound=SOUND)
    cues = [(n / 10, n / 10 + 0.1, f"ANN: Line {n} is great.") for n in range(30)]
    write_subtitles("b.srt", [*cues, (3.2, 3.5, "It is broken."), (9, 10, "Too late.")])
    _, _, errors = run("a.mp4", "--subtitles", "b.srt", "-o", "page.html")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    shown = [note[len("Note: ") : -1] for note in page.locator(".warning").all_inner_texts()]
    assert len(shown) == 2 and all(note in errors for note in shown)
    assert page.locator(".note").all_inner_texts() == ["Note: cannot judge this."]
    check_screen(page, "timeline")
    page.locator("td button").last.focus()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        stage, line = page.locator("#stage").bounding_box(), page.locator(":focus").bounding_box()
        assert line["y"] >= stage["y"] + stage["height"]
    page.close()


def test_cues_that_cut_a_sentence_become_one_line(run):
    write_sound("a.wav", tone(12))
    cues = [
        (0, 1, "ANN: Well, that is just what"),
        (1.1, 2, "I wanted to hear today."),
        (2, 3, "ANN: If you ask me"),
        (3, 4, "BO: Nobody did"),
        (4, 5, "- I might have"),
        (8, 9, "a long pause..."),
        (9, 10, "...and its end."),
    ]
    write_subtitles("cut.srt", cues)
    lines = json.loads(run("a.wav", "--subtitles", "cut.srt", "--json")[1])
    assert [(line["start"], line["end"]) for line in lines] == [
        (0, 2),
        (2, 3),
        (3, 4),
        (4, 5),
        (8, 10),
    ]
    assert lines[0]["text"] == "Well, that is just what I wanted to hear today."
    assert len(json.loads(run("a.wav", "--subtitles", "cut.srt", "--json", "--by-cue")[1])) == 7


def test_the_english_dialogue_tracks_are_taken_and_named(run, detector):
    def said(*texts):
        return [(n, n + 1, text) for n, text in enumerate(texts)]

    def heard(*flags):
        status, out, err = run("a.mkv", "--json", *flags)
        sound, rate = detector.samples[0].audio
        hertz = np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound)
        return status, json.loads(out)[0]["text"], round(hertz, -1), err

    sounds = [("deu", "", 200), ("eng", "Commentary", 400), ("eng", "", 800)]
    write_tracks(
        "a.mkv",
        [(language, title, tone(3, hertz=hertz)) for language, title, hertz in sounds],
        [
            ("eng", "Signs & Songs", said("EXIT.", "SHOP.", "BANK.")),
            ("eng", "", said("PARIS.")),
            ("deu", "", said("Hallo.", "Ja.", "Nein.")),
            ("eng", "", said("Hello.", "Yes.", "No.")),
        ],
    )
    *found, err = heard()
    assert found == [0, "Hello.", 800] and "3 (eng) is used" in err and "4 (eng) is used" in err
    assert heard("--audio-track", 1, "--subtitle-track", 3)[:3] == (0, "Hallo.", 200)
    status, _, err = run("a.mkv", "--audio-track", 4)
    assert status == 2 and "1 (deu); 2 (eng, Commentary)" in err


def test_a_stopped_scan_judges_only_the_lines_that_were_left(run, detector, monkeypatch):
    monkeypatch.setattr("deadpan.apps.scan.verdicts._LINES_AT_ONCE", 1)
    command = (write_sound("a.wav", SOUND), "--subtitles", "a.srt", "--json")
    unbroken, asked, judge = run(*command), [], detector.judge

    def stopping(samples):
        asked.append(samples[0].text)
        if len(asked) == 3:
            raise KeyboardInterrupt
        return judge(samples)

    monkeypatch.setattr(detector, "judge", stopping)
    assert run(*command)[0] not in (0, 3)
    assert run(*command)[:2] == unbroken[:2]
    assert asked == ["The printer broke.", "Oh, great.", "Call them.", "Call them."]
