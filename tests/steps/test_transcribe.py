import gc
import shutil
import time
import weakref
from types import SimpleNamespace

import faster_whisper
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from deadpan.backends import transcriber as module
from deadpan.backends.transcriber import Transcriber, whole_sentences
from deadpan.backends.whisper import Whisper, find_speech, without_loops
from deadpan.errors import InputError
from deadpan.io.media.audio import load_audio
from deadpan.io.media.cues import Line
from deadpan.store.downloads import fetch
from tests.support.media import tone, write_sound
from tests.support.recording import utterances

RATE = 16000


def test_silence_and_steady_noise_never_reach_the_model(tmp_path):
    transcriber = Transcriber(str(tmp_path / "no such model"))
    hiss = np.random.default_rng(0).normal(0, 0.05, 3 * RATE)
    for sound in (np.zeros(40 * RATE), tone(0.2), tone(3), hiss):
        assert transcriber.text((sound, RATE)) == ""
        assert list(transcriber.lines(write_sound(tmp_path / "a.wav", sound))) == []


@pytest.fixture
def heard(monkeypatch, tmp_path):
    """Blocks of 10 s, in which any sound is speech. The last of three sounds is in the third."""
    calls = []

    def find_speech(sound):
        edges = np.flatnonzero(np.diff(np.abs(sound) > 0.1, prepend=False, append=False))
        return [{"start": int(start), "end": int(end)} for start, end in edges.reshape(-1, 2)]

    class Scripted:
        fails_at = ()

        def __init__(self, name, device, workers):
            pass

        def hear(self, sound, spans):
            calls.append(len(spans))
            if len(calls) in self.fails_at:
                raise KeyboardInterrupt
            for span in spans:
                time.sleep(0.05 * (span["start"] == RATE))  # the first block ends last
                yield Line(span["start"] / RATE, span["end"] / RATE, "Said.")

    monkeypatch.setattr(module, "_BLOCK_SECONDS", 10)
    monkeypatch.setattr(module, "find_speech", find_speech)
    monkeypatch.setattr(module, "Whisper", Scripted)
    monkeypatch.setattr(module, "core_count", lambda: 2)
    sound = np.zeros(25 * RATE, np.float32)
    for start, end in ((1, 3), (8, 12), (20, 21)):
        sound[start * RATE : end * RATE] = 0.5
    return write_sound(tmp_path / "a.wav", sound), calls


def test_speech_that_a_block_cuts_is_heard_whole_in_the_next(heard):
    lines = list(Transcriber().lines(heard[0]))
    assert [(line.start, line.end) for line in lines] == [(1, 3), (8, 12), (20, 21)]


def test_a_stopped_transcript_resumes_and_a_finished_one_leaves_nothing(heard, monkeypatch):
    file, calls = heard
    monkeypatch.setattr(module, "core_count", lambda: 1)
    monkeypatch.setattr(module.Whisper, "fails_at", (3,))
    with pytest.raises(KeyboardInterrupt):
        next(Transcriber().lines(file))
    next(Transcriber().lines(file))  # heard to its end, but stopped while its lines were judged
    resumed = list(Transcriber().lines(file))
    assert len(calls) == 4
    assert list(Transcriber().lines(file)) == resumed
    assert len(calls) == 7


def test_pieces_of_a_sentence_are_joined():
    pieces = [Line(0, 1, "Oh,"), Line(1, 2, "great."), Line(2, 3, "So"), Line(5, 6, "what?")]
    assert list(whole_sentences(pieces)) == [Line(0, 2, "Oh, great."), *pieces[2:]]


def test_a_loop_is_told_from_emphasis():
    assert without_loops("No, no, no, no, no.") == "No, no, no, no, no."
    assert without_loops("Well. " + "I don't know. " * 9 + "Go.") == "Well. I don't know. Go."


def scripted_whisper(loops_at):
    """Each second of its sound holds its number, which is the word that it hears there."""

    def transcribe(sound, **_):
        segments = []
        for seek in range(0, len(sound) // RATE, 30):
            words = sound[seek * RATE :: RATE][:30].astype(int).tolist()
            loops = loops_at(words)
            segments += [
                SimpleNamespace(
                    seek=100 * seek,
                    start=seek + place,
                    end=seek + place + 1,
                    text="Sorry." if loops else str(word),
                    compression_ratio=20 if loops else 1.5,
                )
                for place, word in enumerate(words)
            ]
        return segments, None

    whisper = Whisper.__new__(Whisper)
    english = SimpleNamespace(is_multilingual=False)
    whisper._model = SimpleNamespace(transcribe=transcribe, model=english)
    sound = np.repeat(np.arange(100, dtype=np.float32), RATE)
    return list(whisper.hear(sound, [{"start": 0, "end": len(sound)}]))


def test_the_words_of_a_window_that_loops_are_not_lost():
    lines = scripted_whisper(lambda words: len(words) == 30 and words[0] in (30, 45))
    assert lines == [Line(second, second + 1, str(second)) for second in range(100)]


def test_sound_that_loops_however_it_is_cut_gives_its_phrase_once():
    assert scripted_whisper(lambda words: True) == [Line(0, 1, "Sorry.")]


def test_no_line_is_missed_late_in_a_long_recording(shared_data):
    clips = [load_audio(clip, RATE) for clip, _ in utterances(shared_data / "house")]
    sound = np.concatenate([np.pad(clip, (0, RATE // 2)) for clip in clips])
    times_heard = np.zeros(len(sound), int)
    for span in find_speech(sound):
        times_heard[span["start"] : span["end"]] += 1
    assert times_heard.max() == 1
    each = np.split(times_heard, np.cumsum([len(clip) + RATE // 2 for clip in clips])[:-1])
    # In one pass over them all, Silero keeps nothing of some.
    assert min(heard[: len(clip)].mean() for heard, clip in zip(each, clips, strict=True)) > 0.25


def test_another_kind_of_model_is_refused(tiny_text, shared_data):
    with pytest.raises(InputError, match="not a Whisper model"):
        Transcriber(tiny_text).text(shared_data / "house" / "utterance" / "4_S01E04_001.mp4")


@pytest.mark.real
def test_real_speech_is_heard_at_its_time(shared_data, tmp_path):
    clip = shared_data / "house" / "utterance" / "4_S01E04_001.mp4"
    transcriber = Transcriber("openai/whisper-tiny")
    assert "best gift" in transcriber.text(clip)
    speech = load_audio(clip, RATE)
    (line,) = transcriber.lines(write_sound(tmp_path / "a.wav", np.pad(speech, 37 * RATE)))
    assert "best gift" in line.text
    assert (line.start, line.end) == pytest.approx((37, 37 + len(speech) / RATE), abs=1.2)


@pytest.mark.real
def test_a_whisper_with_older_files_is_heard_alike(shared_data, tmp_path):
    source, clip = fetch("openai/whisper-tiny"), shared_data / "house/utterance/4_S01E04_001.mp4"
    older = shutil.ignore_patterns("*.safetensors", "tokenizer.json")
    folder = shutil.copytree(source, tmp_path / "older", ignore=older)
    torch.save(load_file(source / "model.safetensors"), folder / "pytorch_model.bin")
    assert Transcriber(str(folder)).text(clip) == Transcriber("openai/whisper-tiny").text(clip)


@pytest.mark.real
def test_a_clip_is_encoded_once_for_its_language_and_its_words(shared_data, monkeypatch):
    from faster_whisper import WhisperModel

    encode, encoded = WhisperModel.encode, []
    monkeypatch.setattr(WhisperModel, "encode", lambda *given: encoded.append(1) or encode(*given))
    sound = load_audio(shared_data / "house" / "utterance" / "4_S01E04_001.mp4", RATE)
    whisper = Whisper("openai/whisper-tiny", None)
    (line,) = whisper.hear(sound, [{"start": 0, "end": len(sound)}], timed=False)
    assert "best gift" in line.text and len(encoded) == 1


@pytest.mark.real
def test_whisper_is_out_of_memory_when_the_first_line_comes(shared_data, monkeypatch):
    opened = []

    def watched(*given):
        whisper = Whisper(*given)
        opened.append(weakref.ref(whisper._model))
        return whisper

    monkeypatch.setattr(module, "Whisper", watched)
    lines = Transcriber("openai/whisper-tiny").lines(
        shared_data / "house/utterance/4_S01E04_001.mp4"
    )
    gc.disable()
    try:
        assert "best gift" in next(lines).text
        assert [model() for model in opened] == [None]
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("tail", "compression"), [("What a day.", 1.5), ("Thanks for watching", 9)]
)
def test_a_tail_that_is_not_heard_alone_is_dropped(tail, compression):
    def transcribe(sound, **_):
        said = [(0, 3, "What a day."), (3, 6, tail)] if len(sound) > 3 * RATE else []
        said = said or ([(0, 3, "What a day.")] if sound.any() else [(0, 3, "Ha")])
        keys = ("start", "end", "text", "seek", "compression_ratio")
        return [
            SimpleNamespace(**dict(zip(keys, (*s, 0, compression), strict=True))) for s in said
        ], 0

    whisper = Whisper.__new__(Whisper)
    english = SimpleNamespace(is_multilingual=False)
    whisper._model = SimpleNamespace(transcribe=transcribe, model=english)
    sound = np.repeat(np.float32([1, 0]), 3 * RATE)
    assert list(whisper.hear(sound, [{"start": 0, "end": 6 * RATE}])) == [Line(0, 3, "What a day.")]


@pytest.mark.real
def test_a_line_that_is_really_said_twice_is_kept_twice(shared_data, monkeypatch):
    # In int8, Whisper itself passes over the second on some processors, before our filter sees it.
    model = faster_whisper.WhisperModel
    monkeypatch.setattr(
        faster_whisper, "WhisperModel", lambda f, **k: model(f, **k | {"compute_type": "float32"})
    )
    clip = shared_data / "untrimmed" / "1_60_u.mp3"
    sound = load_audio(clip, RATE)
    first = sound[round(1.5 * RATE) : 3 * RATE]
    again = max(range(5 * RATE, 6 * RATE), key=lambda at: sound[at : at + len(first)] @ first)
    assert np.corrcoef(first, sound[again : again + len(first)])[0, 1] > 0.95
    lines = Whisper("openai/whisper-base", "cpu").hear(sound, find_speech(sound))
    assert [line.text.count("privilege") for line in lines] == [1, 1]
