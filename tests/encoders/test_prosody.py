import numpy as np
import pytest

from deadpan.encoders.audio.prosody import FEATURES, RATE, prosody_features


def voice(seconds, hertz=120.0, rise=0.0, syllables=0):
    """A buzz that rises by `rise` semitones and pulses `syllables` times a second."""
    time = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(hertz * 2 ** (rise * time / seconds / 12)) / RATE
    buzz = sum(np.sin(n * phase) / n for n in range(1, 7))
    return (0.1 * buzz * (1 - 0.6 * np.cos(2 * np.pi * syllables * time))).astype(np.float32)


def measured(sound):
    return dict(zip(FEATURES, prosody_features(sound), strict=True))


@pytest.mark.parametrize("hertz", [85, 150, 300])
def test_a_rise_measures_the_same_in_any_register(hertz):
    features = measured(voice(2, hertz, rise=6))
    assert features["pitch.slope"] == pytest.approx(6, abs=0.3)
    assert features["pitch.part1"] == pytest.approx(-2.4, abs=0.15)
    assert features["voiced.share"] > 0.95


def test_level_and_surrounding_silence_do_not_matter():
    sound = np.pad(voice(2, rise=-3, syllables=4), RATE // 2)
    expected = prosody_features(sound)
    assert np.allclose(prosody_features(sound / 20), expected, atol=1e-3)
    assert np.allclose(prosody_features(np.pad(sound, RATE)), expected, atol=0.1)


def test_pauses_and_rate():
    phrase = voice(2, syllables=4)
    features = measured(np.concatenate([phrase, np.zeros(RATE, np.float32), phrase]))
    assert features["pause.longest"] == pytest.approx(1, abs=0.06)
    assert features["pause.share"] == pytest.approx(1 / 5, abs=0.02)
    assert features["syllable.rate"] == pytest.approx(16 / 5, abs=0.1)
    assert features["syllable.articulation"] == pytest.approx(4, abs=0.1)


def test_silence_noise_and_scraps_give_finite_values():
    assert not prosody_features(np.zeros(RATE, np.float32)).any()
    noise = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)
    assert measured(noise)["voiced.share"] < 0.05
    for sound in (noise, noise[:1], voice(0.06), voice(0.2)):
        assert np.isfinite(prosody_features(sound)).all()
