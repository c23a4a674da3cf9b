import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from deadpan.apps.corpus.export.selection import INDEPENDENT, make_splits
from deadpan.apps.corpus.ingest.clip_cutter import ClipCutter
from deadpan.apps.corpus.labelling.corrections import Words, correct
from deadpan.apps.corpus.labelling.labels import LabelSheet
from deadpan.apps.corpus.labelling.people import enrol
from deadpan.apps.corpus.store import Corpus
from deadpan.io.media.audio import load_audio
from deadpan.io.media.clip_info import media_info
from deadpan.io.media.video import iter_frames
from deadpan.sample import Sample
from tests.support.episodes import LAUGHS
from tests.support.labelling import corpus_command
from tests.support.media import tone, write_sound, write_subtitles, write_video
from tests.support.scanning import TURNS, hear_tones_as_voices, write_conversation

RATE = 16000
CUES = [(1, 2, "ANN: One."), (3, 4, "BOB: Two."), (14, 15, "ANN: Three.")]
PITCHES = {1: 300, 3: 500, 14: 700}
# Each second has its own shade of grey, and each line its own pitch.
SOUND = np.concatenate([tone(1, hertz=PITCHES.get(second, 2000)) for second in range(16)])


@pytest.fixture
def folder(tmp_path):
    corpus_command("init", tmp_path / "corpus")
    return tmp_path / "corpus"


def episode(path, times=None, **options):
    times = np.arange(160) / 10 if times is None else times
    frames = [np.full((48, 64, 3), 15 * int(time), np.uint8) for time in times]
    write_subtitles(path.with_suffix(".srt"), CUES)
    return write_video(path, frames=frames, times=times, **{"sound": SOUND} | options)


def seconds_shown(clip):
    return [round(np.mean(frame) / 15) for frame in iter_frames(clip, None)]


def pitch(sound):
    return np.argmax(np.abs(np.fft.rfft(sound, RATE)))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_each_clip_holds_its_own_pictures_and_sound(folder, tmp_path, suffix):
    corpus_command("add", folder, episode(tmp_path / f"ep{suffix}"), "--every-line")
    items = corpus_command("items", folder, "--json")
    for item, second in zip(items, PITCHES, strict=True):
        assert seconds_shown(item["video"]) == [second] * 10
        sound = load_audio(item["video"], RATE)
        assert len(sound) / RATE == pytest.approx(1, abs=0.03)
        assert [pitch(sound[:800]), pitch(sound[-800:])] == pytest.approx(
            [PITCHES[second]] * 2, abs=15
        )
        content = Path(item["video"]).read_bytes()
        assert content.index(b"moov") < content.index(b"mdat")
    assert [(item["speaker"], item["text"]) for item in items[:2]] == [
        ("ANN", "One."),
        ("BOB", "Two."),
    ]
    assert items[0]["context_clip"] is None
    assert seconds_shown(items[2]["context_clip"]) == [1] * 10 + [2] * 10 + [3] * 10


def test_the_command_ends_without_a_library_reporting_open_streams(folder, tmp_path):
    command = ["corpus", "add", folder, episode(tmp_path / "ep.mp4"), "--every-line"]
    done = subprocess.run([sys.executable, "-m", "deadpan", *command], capture_output=True)
    assert b"Items added: 3" in done.stdout
    assert b"leaked" not in done.stderr


def test_a_silent_rotated_video_with_few_frames(folder, tmp_path):
    path = episode(
        tmp_path / "phone.mp4", [0, 2.5, 9, 15.6, 15.7, 15.8, 15.9], sound=None, rotation=90
    )
    assert "--every-line" in corpus_command("add", folder, path, status=2)
    corpus_command("add", folder, path, "--every-line")
    clips = [item["video"] for item in corpus_command("items", folder, "--json")]
    assert [set(seconds_shown(clip)) for clip in clips] == [{0}, {2}, {9}]
    assert (media_info(clips[0]).width, media_info(clips[0]).height) == (48, 64)


def test_sound_alone_and_subtitles_past_the_end(folder, tmp_path):
    path = write_sound(tmp_path / "radio.wav", SOUND[: int(3.5 * RATE)])
    subtitles = write_subtitles(tmp_path / "words.vtt", CUES)
    corpus_command("add", folder, path, "--subtitles", subtitles, "--every-line")
    _, second = corpus_command("items", folder, "--json")
    assert (second["video"], second["end"]) == (None, 3.5)
    assert pitch(load_audio(second["audio"], RATE)) == pytest.approx(500, abs=2)


def test_an_interrupted_add_resumes_and_nothing_is_added_twice(folder, tmp_path, monkeypatch):
    path, write = episode(tmp_path / "ep.mp4"), ClipCutter.write

    def disk_fills(cutter, span, target):
        if span.start > 10:
            raise OSError(28, "No space left on device")
        write(cutter, span, target)

    with monkeypatch.context() as patch:
        patch.setattr(ClipCutter, "write", disk_fills)
        assert "No space" in corpus_command("add", folder, path, "--every-line", status=1)
    resumed = corpus_command("add", folder, path, "--every-line", "--json")
    assert (resumed["added"], resumed["present"]) == (1, 2)
    copy = path.rename(tmp_path / "copy.mp4")
    shifted = write_subtitles(tmp_path / "late.srt", [(a + 0.1, b + 0.1, t) for a, b, t in CUES])
    for subtitles in (tmp_path / "ep.srt", shifted):
        again = corpus_command(
            "add", folder, copy, "--every-line", "--subtitles", subtitles, "--json"
        )
        assert (again["added"], again["present"]) == (0, 3)


def test_mended_subtitles_replace_the_words_and_spare_labels_and_corrections(folder, tmp_path):
    path = write_sound(tmp_path / "radio.wav", SOUND)

    def add(cues, *flags):
        write_subtitles(tmp_path / "radio.srt", cues)
        result = corpus_command("add", folder, path, *flags, "--json")
        items = corpus_command("items", folder, "--json")
        used = {Path(item[f]) for item in items for f in ("audio", "context_clip") if item[f]}
        assert set((folder / "media").iterdir()) == used
        return [result[name] for name in ("added", "present", "mended")], items

    wrong = [(1, 2, "ANN: Won."), (3, 4.4, "CY: Too."), CUES[2]]
    _, before = add(wrong, "--every-line")
    with Corpus(folder) as corpus:
        correct(corpus, enrol(corpus, "ann"), 1, Words("One!", "ANN"), None)
        LabelSheet(corpus, 1, 1).put(2, 1)
    counts, items = add(CUES, "--every-line")
    assert counts == [0, 1, 2]
    assert [item["id"] for item in items] == [item["id"] for item in before]
    assert [item["text"] for item in items] == ["One!", "Two.", "Three."]
    assert (items[1]["speaker"], items[1]["end"], items[1]["label"]) == ("BOB", 4, 1)
    assert [turn["text"] for turn in items[2]["context"]] == ["One!", "Two."]
    assert add(wrong, "--every-line")[1][1]["text"] == "Too."
    assert add(CUES)[1][1]["text"] == "Two."  # though it draws no laugh
    corpus_command("remove", folder, items[2]["id"])
    assert add(CUES, "--every-line")[0] == [1, 2, 0]


def test_a_mended_turn_keeps_the_speaker_that_its_item_keeps(folder, tmp_path):
    path = write_sound(tmp_path / "radio.wav", SOUND)
    for said in (["ANN: Won.", "BOB: Two.", "CY: Three."], ["One.", "Two.", "Three."]):
        cues = [(start, end, text) for (start, end, _), text in zip(CUES, said, strict=True)]
        write_subtitles(tmp_path / "radio.srt", cues)
        corpus_command("add", folder, path, "--every-line", "--no-voices")
    *earlier, last = corpus_command("items", folder, "--json")
    for turns in (earlier, last["context"]):
        assert [(t["speaker"], t["text"]) for t in turns] == [("ANN", "One."), ("BOB", "Two.")]


def added_speakers(folder, path, *flags):
    corpus_command("add", folder, path, "--every-line", *flags)
    return [item["speaker"] for item in corpus_command("items", folder, "--json")]


def test_voices_cut_the_items_and_can_be_named_later(folder, tmp_path, monkeypatch):
    hear_tones_as_voices(monkeypatch)
    path = write_conversation(tmp_path / "talk.wav")
    one, two, three = dict.fromkeys(found := added_speakers(folder, path))
    assert found == [one, two, one, three, two, three, one]
    assert added_speakers(folder, path, "--name", "1=Ann")[:3] == ["Ann", two, "Ann"]
    assert added_speakers(folder, path, "--name", "2=Bo")[:4] == ["Ann", "Bo", "Ann", three]
    context = corpus_command("items", folder, "--json")[3]["context"]
    assert [turn["speaker"] for turn in context] == ["Ann", "Bo", "Ann"]

    other = write_conversation(tmp_path / "other.wav", TURNS[::-1])
    assert not set(added_speakers(folder, other)[7:]) & set(found)
    assert "one by one" in corpus_command("add", folder, path, other, "--name", "1=Cy", status=2)


def test_names_outlast_an_adding_that_knows_less(folder, tmp_path, monkeypatch):
    hear_tones_as_voices(monkeypatch)
    path = write_conversation(tmp_path / "talk.wav")
    added_speakers(folder, path, "--name", "1=Ann", "--name", "2=Bo")
    corpus_command("remove", folder, corpus_command("items", folder, "--json")[0]["id"])

    def speakers():
        items = corpus_command("items", folder, "--json")
        second = next(item for item in items if item["speaker"] == "Bo")
        return [turn["speaker"] for turn in second["context"]]

    for flags in ([], ["--no-voices"]):
        added_speakers(folder, path, *flags)
        assert speakers() == ["Ann"]


def test_a_guess_never_cuts_a_stored_item(folder, tmp_path, monkeypatch):
    hear_tones_as_voices(monkeypatch)
    path = write_conversation(tmp_path / "talk.wav")
    assert added_speakers(folder, path, "--no-voices") == [None] * 6
    assert len(found := added_speakers(folder, path)) == 6 and all(found)
    texts = [item["text"] for item in corpus_command("items", folder, "--json")]
    assert texts[2] == "I will call them. What a great plan."


def test_a_guess_never_joins_stored_items(folder, tmp_path, monkeypatch):
    hear_tones_as_voices(monkeypatch)
    path = write_conversation(tmp_path / "talk.wav")
    added_speakers(folder, path)
    before = corpus_command("items", folder, "--json")
    assert len(set(added_speakers(folder, path, "--speakers", "1"))) == 1
    after = corpus_command("items", folder, "--json")
    assert [(i["text"], i["end"]) for i in after] == [(i["text"], i["end"]) for i in before]


def test_numbered_voices_do_not_make_a_split_independent_of_speakers():
    samples = [
        Sample(f"line {n}", id=str(n), label=n % 2, speaker=f"Speaker {n % 7} (3fa9c1)")
        for n in range(70)
    ]
    assert INDEPENDENT not in make_splits(samples, 0).columns
    named = [sample.replace(speaker=f"Person {sample.speaker[8]}") for sample in samples]
    assert INDEPENDENT in make_splits(named, 0).columns


def test_files_that_are_neither_tables_nor_recordings_are_refused(folder, tmp_path):
    (tmp_path / "noise.mp4").write_bytes(b"nothing of the kind" * 50)
    subtitles = write_subtitles(tmp_path / "alone.srt", CUES)
    assert "not sound or video" in corpus_command("add", folder, tmp_path / "noise.mp4", status=2)
    assert "no such file" in corpus_command("add", folder, tmp_path / "absent.mp4", status=2)
    assert "--subtitles" in corpus_command("add", folder, subtitles, status=2)


@pytest.mark.real
def test_without_subtitles_whisper_gives_the_words_and_the_times(folder, shared_data):
    corpus_command("add", folder, shared_data / "untrimmed/1_5964_u.mp3")
    [item] = corpus_command("items", folder, "--json")
    [(laugh_start, _)] = LAUGHS["1_5964_u.mp3"]
    assert "hear you" in item["text"].lower()
    assert item["end"] == pytest.approx(laugh_start, abs=0.3)
