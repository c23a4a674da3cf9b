import numpy as np
import pytest

from deadpan.enrich.transcriber import Transcriber, whole_sentences
from deadpan.media.audio import load_audio
from deadpan.media.cues import Line
from deadpan.runtime.whisper import Segment, looped_tail
from tests.support.media import tone, write_sound

RATE = 16000


def syllables(seconds):
    return tone(seconds) * (1.2 + np.sin(np.arange(seconds * RATE) * 25 / RATE)).astype(np.float32)


def test_silence_and_steady_noise_never_reach_the_model(tmp_path):
    transcriber = Transcriber(str(tmp_path / "no such model"))
    hiss = np.random.default_rng(0).normal(0, 0.05, 3 * RATE)
    for sound in (np.zeros(40 * RATE), tone(0.2), tone(3), hiss):
        assert transcriber.text((sound, RATE)) == ""
        assert list(transcriber.lines(write_sound(tmp_path / "a.wav", sound))) == []


def test_windows_skip_silence_and_hear_a_cut_line_again(tmp_path):
    class Scripted:
        def __init__(self):
            self.answers = [
                [Segment(0.2, 20, "First."), Segment(25, None, "Sec")],
                [Segment(0, 10, "Second."), Segment(20, 22, "Thanks for watching!")],
            ]

        def decode(self, window, timed):
            return self.answers.pop(0)

    transcriber = Transcriber()
    transcriber._whisper = Scripted()
    sound = np.pad(syllables(40), (45 * RATE, 10 * RATE))
    lines = list(transcriber.lines(write_sound(tmp_path / "a.wav", sound)))
    assert lines == [Line(45, 64.8, "First."), Line(69.8, 79.8, "Second.")]


def test_pieces_of_a_sentence_are_joined():
    pieces = [Line(0, 1, "Oh,"), Line(1, 2, "great."), Line(2, 3, "So"), Line(5, 6, "what?")]
    assert list(whole_sentences(pieces)) == [Line(0, 2, "Oh, great."), *pieces[2:]]


def test_a_loop_is_told_from_emphasis():
    assert looped_tail([9, *[1] * 6]) == 0
    assert looped_tail([9, *[1] * 16]) == 15
    assert looped_tail([9, *[1, 2, 3, 4, 5] * 3]) == 0
    assert looped_tail([9, *[1, 2, 3, 4, 5] * 4]) == 15


@pytest.mark.real
def test_real_speech_is_heard_at_its_time(shared_data, tmp_path):
    clip = shared_data / "house" / "utterance" / "4_S01E04_001.mp4"
    transcriber = Transcriber("openai/whisper-tiny")
    assert "best gift" in transcriber.text(clip)
    speech = load_audio(clip, RATE)
    (line,) = transcriber.lines(write_sound(tmp_path / "a.wav", np.pad(speech, 37 * RATE)))
    assert "best gift" in line.text
    assert (line.start, line.end) == pytest.approx((37, 37 + len(speech) / RATE), abs=1.2)
