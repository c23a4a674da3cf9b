import librosa
import numpy as np
import pytest

from deadpan import Prediction, Sample
from deadpan.encoders.audio.prosody import FEATURES, prosody_features
from deadpan.explain import explain
from deadpan.explain.voice import RATE, levelled, said_again
from deadpan.io.media.audio import load_audio
from deadpan.predictor import Predictor

TIMES = np.arange(2 * RATE) / RATE
# Pulses that glide from 100 to 180 Hz, in six syllables a second.
PHASE = 2 * np.pi * (100 + 20 * TIMES) * TIMES
GLIDE = sum(np.cos(n * PHASE) for n in range(1, 12)) * (1.3 + np.sin(12 * np.pi * TIMES)) / 40
GLIDE = GLIDE.astype(np.float32)


def hertz(sound):
    return np.percentile(librosa.yin(sound, fmin=70, fmax=300, sr=RATE, frame_length=640), [15, 85])


def test_a_monotone_keeps_the_length_and_another_pace_keeps_the_pitch():
    flat, slow = said_again(GLIDE, pitch=np.median), said_again(GLIDE, stretch=1.5)
    assert (len(flat), len(slow)) == (len(GLIDE), 1.5 * len(GLIDE))
    assert hertz(flat) == pytest.approx([140, 140], abs=5)
    assert hertz(slow) == pytest.approx([112, 168], abs=5)


def test_levelling_evens_out_a_swell():
    first, second = np.split(levelled(GLIDE * np.where(TIMES < 1, 1, 0.4)), 2)
    assert first[3000:-3000].std() == pytest.approx(second[3000:-3000].std(), rel=0.1)


class HearsPitchAlone(Predictor):
    name = fingerprint = "pitch"
    modalities, threshold, base_rate = ("audio",), 0.5, 0.5

    def judge(self, samples, cache=False):
        for sample in samples:
            heard = prosody_features(load_audio(sample.audio or (0 * GLIDE, RATE), 8000))
            log_odds = heard[FEATURES.index("pitch.deviation")]
            yield Prediction(True, 1 / (1 + np.exp(-log_odds)), ("audio",), log_odds=log_odds)


def test_the_trait_that_the_model_hears_gets_the_weight():
    traits = {t.name: t for t in explain(HearsPitchAlone(), Sample(audio=(GLIDE, RATE))).voice}
    spread = np.std(12 * np.log2(100 + 40 * TIMES))
    assert traits["pitch"].weight == pytest.approx(spread, abs=0.4)
    assert abs(traits["pace"].weight) < 0.2 > abs(traits["loudness"].weight)
    assert traits["pace"].text.startswith("6.")
