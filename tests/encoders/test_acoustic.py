import numpy as np
import pytest

from deadpan.config import EncoderConfig
from deadpan.encoders.audio.acoustic import RATE, acoustic_features
from deadpan.encoders.registry import build_preparer
from deadpan.io.media.audio import load_audio
from deadpan.sample import Sample
from tests.support.librosa_recipe import librosa_features
from tests.support.media import tone, write_video


def assert_agrees_with_librosa(sound):
    ours, reference = acoustic_features(sound), librosa_features(sound)
    # Block by block, or the centroid's thousands of hertz would hide the rest.
    for block in np.split(np.arange(283), [13, 26, 154, 282]):
        error = np.linalg.norm(ours[block] - reference[block])
        assert error <= 1e-3 * np.linalg.norm(reference[block]) + 1e-9


@pytest.mark.parametrize("seconds", [0.2, 0.6, 1.5])
def test_a_tone_in_noise_agrees_with_librosa(seconds):
    sound = tone(seconds, RATE)
    noise = np.random.default_rng(0).normal(0, 0.05, len(sound)).astype(np.float32)
    assert_agrees_with_librosa(sound * np.hanning(len(sound)).astype(np.float32) + noise)


def test_silence_agrees_with_librosa():
    assert_agrees_with_librosa(np.zeros(RATE, np.float32))


def test_real_speech_agrees_with_librosa(shared_data):
    for path in sorted((shared_data / "mustard" / "audio").iterdir())[::200]:
        assert_agrees_with_librosa(load_audio(path, RATE))


def test_the_preparer_reads_a_video_s_track_and_masks_a_mute_one(tmp_path):
    preparer = build_preparer("audio", EncoderConfig(kind="acoustic"))
    loud = Sample(video=write_video(tmp_path / "a.mp4"))
    assert preparer.identify(loud) == preparer.identify(Sample(audio=loud.video))
    assert preparer.prepare(loud)["vectors"].shape == (1, preparer.width) == (1, 283)
    assert preparer.identify(Sample(video=write_video(tmp_path / "b.mp4", sound=None))) is None
