"""Stand-ins for the networks of a scan, and a conversation whose voices are tones."""

import numpy as np

from deadpan.apps.scan import sentences
from deadpan.errors import InputError, NoVerdictError
from deadpan.prediction import Prediction
from tests.support.media import tone, write_sound, write_subtitles

# Who speaks (as a pitch), for two seconds each. The third cue holds two people.
TURNS = [
    (200, "The printer broke."),
    (400, "Oh, that is great."),
    (200, "I will call them."),
    (800, "What a great plan."),
    (400, "Thank you, Cy."),
    (800, "You are welcome."),
    (200, "It works now."),
    (200, "It is all great."),
]
_CUES = [[0], [1], [2, 3], [4], [5], [6, 7]]


class ScriptedDetector:
    """Calls "great" sarcastic, fails on "broken" and on Welsh, and keeps what it was given."""

    modalities = ("text", "audio", "context")
    threshold, fingerprint, heads = 0.5, "scripted", {"sentiment"}

    def judge(self, samples):
        self.samples = list(samples)
        for sample in self.samples:
            probability, feeling = (0.9, "negative") if "great" in sample.text else (0.2, "neutral")
            if "broken" in sample.text:
                yield InputError("cannot judge this")
            elif "Diolch" in sample.text:
                yield NoVerdictError("unsupported_language", "no detector serves Welsh", "cy")
            else:
                yield Prediction(
                    probability > 0.5, probability, sample.modalities, sentiment=feeling
                )


class PitchEncoder:
    """Like a real encoder's, its vectors share much and are a little noisy."""

    def embed(self, sounds):
        hertz = [np.abs(np.fft.rfft(sound, 16000)).argmax() for sound in sounds]
        vectors = np.eye(20)[np.round(np.array(hertz) / 100).astype(int)] + 0.1
        vectors += np.random.default_rng(0).normal(0, 0.03, vectors.shape)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def hear_tones_as_voices(monkeypatch):
    monkeypatch.setattr(sentences, "VoiceEncoder", PitchEncoder)
    monkeypatch.setattr(sentences, "speech_probabilities", lambda frames: 1.0 * frames.any(axis=1))


def write_conversation(path, turns=TURNS):
    """Also writes subtitles beside it. Each turn ends in a fifth of a second of silence."""
    cues = [(2 * c[0], 2 * c[-1] + 2, " ".join(turns[n][1] for n in c)) for c in _CUES]
    write_subtitles(path.with_suffix(".srt"), cues)
    sounds = [np.pad(tone(1.8, hertz=hertz), (0, 3200)) for hertz, _ in turns]
    return write_sound(path, np.concatenate(sounds))
