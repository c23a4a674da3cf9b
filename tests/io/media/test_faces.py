import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from deadpan.io.media import faces

LEFT, RIGHT = (40, 90, 140, 190), (300, 90, 400, 190)


def texture(seed, shape):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3)
    return Image.fromarray((128 + 40 * noise / noise.std()).clip(0, 255).astype(np.uint8))


def frame_of(open_mouths, shift=0, dark=False):
    """Two patterned squares with a lower lip each, on a plain ground."""
    frame = Image.new("L", (512, 288), 20 if dark else 200)
    for seed, (box, is_open) in enumerate(zip((LEFT, RIGHT), open_mouths, strict=True)):
        face, left = texture(seed, (140, 140)), box[0] - 20 + shift
        frame.paste(face, (left, 70))
        if is_open:
            frame.paste(face.crop((30, 92, 110, 130)), (left + 30, 70 + 95))
            ImageDraw.Draw(frame).rectangle((left + 30, 162, left + 110, 164), fill=90)
    return frame


def voice(frames):
    return np.random.default_rng(0).normal(0, 0.1, frames * faces.RATE // faces.FPS)


@pytest.fixture(autouse=True)
def two_faces(monkeypatch):
    monkeypatch.setattr(
        faces, "detect_faces", lambda _: [np.array(b, float) for b in (LEFT, RIGHT)]
    )


def test_of_two_mouths_the_one_that_moves_with_the_voice_is_taken():
    frames = [frame_of((n < 12 and n % 2, n >= 12 and n % 2)) for n in range(24)]
    silence = 0 * voice(12)
    for sound, box in ((np.r_[voice(12), silence], LEFT), (np.r_[silence, voice(12)], RIGHT)):
        found = faces.speakers_face(frames, sound)
        assert found[:, 0].tolist() == list(range(24))
        assert found[12, 1:] * [512, 288, 512, 288] == pytest.approx(box, abs=4)


def test_still_mouths_or_no_voice_mean_that_the_speaker_is_off_screen():
    assert not len(faces.speakers_face([frame_of((0, 0), n // 2) for n in range(16)], voice(16)))
    talking = [frame_of((n % 2, 0)) for n in range(16)]
    assert len(faces.speakers_face(talking, voice(16)))
    assert not len(faces.speakers_face(talking, np.zeros(0)))


def test_a_face_is_followed_between_detections_and_not_across_a_cut():
    frames = [frame_of((0, 0), shift=2 * (n % 8), dark=n >= 8) for n in range(16)]
    tracks, *_ = faces.follow_faces(frames)
    assert [(t.shot, t.first, len(t.boxes)) for t in tracks] == [(0, 0, 8)] * 2 + [(1, 8, 8)] * 2
    assert tracks[0].boxes[3][0] == pytest.approx(LEFT[0] + 6, abs=1.5)
