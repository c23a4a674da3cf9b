"""What the delivery adds: the line is said again with one trait made plain, and judged again."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
import soxr

from deadpan.encoders.audio import prosody
from deadpan.explain.result import Trait
from deadpan.explain.variants import Variants
from deadpan.io.media.audio import load_audio, sound_of

RATE = 2 * prosody.RATE
_USUAL_PACE = 4.5  # syllables a second of speech
_UNVOICED_PERIOD = RATE // 100
_LEVELLING_SECONDS = 0.4
_LONGEST_SECONDS = 30


def weigh_voice(variants: Variants) -> tuple[Trait, ...]:
    source = sound_of(variants.sample)
    assert source is not None
    sound = load_audio(source, RATE)
    if len(sound) > _LONGEST_SECONDS * RATE:
        return ()
    measured = dict(zip(prosody.FEATURES, prosody.prosody_features(_halved(sound)), strict=True))
    if not (pace := measured["syllable.articulation"]):
        return ()
    plain = {
        "pitch": (
            f"moves by {measured['pitch.deviation']:.1f} semitones, against a monotone",
            said_again(sound, pitch=np.median),
        ),
        "pace": (
            f"{pace:.1f} syllables a second, against {_USUAL_PACE}",
            said_again(sound, stretch=float(np.clip(pace / _USUAL_PACE, 0.5, 2))),
        ),
        "loudness": (
            f"moves by {measured['energy.deviation']:.1f} dB, against an even level",
            said_again(levelled(sound)),
        ),
    }
    # The line as it is goes through the same synthesis, so that its artefacts cancel.
    sounds = [said_again(sound), *(changed for _, changed in plain.values())]
    whole, *scores = variants.with_each("audio", [(each, RATE) for each in sounds])
    return tuple(
        Trait(name, text, float(whole - score))
        for (name, (text, _)), score in zip(plain.items(), scores, strict=True)
    )


def said_again(
    sound: np.ndarray, pitch: Callable[[np.ndarray], float] | None = None, stretch: float = 1
) -> np.ndarray:
    """Pitch-synchronous overlap-add. `pitch` picks one period from all the voiced ones."""
    hertz, voiced = prosody.track_pitch(prosody.frames_of(_halved(sound)))
    periods = np.where(voiced, RATE / hertz, _UNVOICED_PERIOD)
    wanted = (
        np.where(voiced, pitch(periods[voiced]), periods) if pitch and voiced.any() else periods
    )

    def frame(place: float) -> int:
        return min(int(place / len(sound) * len(periods)), len(periods) - 1)

    marks = [0.0]
    while marks[-1] < len(sound):
        marks.append(marks[-1] + periods[frame(marks[-1])])
    margin = 2 * int(periods.max()) + 2
    padded, made = np.pad(sound, margin), np.zeros(int(len(sound) * stretch) + 2 * margin)
    place = 0.0
    while place < len(sound) * stretch:
        mark = marks[bisect_left(marks, place / stretch - 0.5)]
        reach = int(periods[frame(mark)])
        steps = margin + np.arange(-reach, reach)
        made[int(place) + steps] += padded[int(mark) + steps] * np.hanning(2 * reach)
        place += wanted[frame(place / stretch)]
    return made[margin:-margin].astype(np.float32)


def levelled(sound: np.ndarray) -> np.ndarray:
    """Slow swells are evened out. Syllables stay, and pauses are not raised to speech."""
    reach, total = int(_LEVELLING_SECONDS * RATE / 2), np.cumsum(np.square(sound, dtype=float))
    edged = np.pad(total, reach, mode="edge")
    level = np.sqrt((edged[2 * reach :] - edged[: -2 * reach]) / (2 * reach))
    usual = np.sqrt(total[-1] / len(sound))
    return (sound * usual / np.maximum(level, usual / 3)).astype(np.float32)


def _halved(sound: np.ndarray) -> np.ndarray:
    halved: np.ndarray = soxr.resample(sound, RATE, prosody.RATE)
    return halved
