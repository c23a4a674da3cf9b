import numpy as np
import pytest

from deadpan.errors import InputError, LimitError
from deadpan.io.media.clip_info import media_info
from deadpan.io.media.video import iter_frames
from tests.support.media import write_sound, write_video


def numbers(path, fps):
    return [round(np.mean(frame) / 10) for frame in iter_frames(path, fps)]


def test_frames_are_taken_at_the_rate_asked_for(tmp_path):
    path = write_video(tmp_path / "a.mp4", 2)
    assert numbers(path, None) == list(range(20))
    assert numbers(path, 2) == [0, 5, 10, 15]
    info = media_info(path)
    assert (info.width, info.height, info.has_audio, info.has_video) == (64, 48, True, True)


def test_a_variable_frame_rate_is_sampled_by_time(tmp_path):
    path = write_video(tmp_path / "a.mkv", times=[0, 0.1, 0.2, 0.3, 2.5, 3], sound=None)
    assert numbers(path, 1) == [0, 3, 3, 5]


def test_timestamps_out_of_order_or_reset_do_not_change_the_length(tmp_path):
    assert len(numbers(write_video(tmp_path / "a.avi", 3), 1)) == 3
    broadcast = write_video(tmp_path / "a.ts", 2).read_bytes()
    assert numbers(broadcast * 2, 1) == [0, 10, 0, 10]


def test_a_very_short_clip_gives_its_first_frame(tmp_path):
    assert numbers(write_video(tmp_path / "a.mp4", 0.2), 1) == [0]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_phone_s_rotation_and_mirror_are_applied(tmp_path, degrees, mirrored):
    upright = np.zeros((64, 32, 3), np.uint8)
    upright[:32, :16] = 255
    # FFmpeg's angle is the turn, anticlockwise, that a player must make before it mirrors.
    stored = np.ascontiguousarray(
        np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90)
    )
    path = write_video(
        tmp_path / "a.mp4", frames=[stored], rotation=degrees, mirrored=mirrored, sound=None
    )
    (frame,) = iter_frames(path, None)
    assert np.array_equal(np.asarray(frame) > 127, upright > 127)


def test_limits_on_length_and_size(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.webm", 3, live=True)
    for variable, value in (("CLIP_SECONDS", "2"), ("IMAGE_MEGAPIXELS", "0.001")):
        with monkeypatch.context() as patch:
            patch.setenv(f"DEADPAN_MAX_{variable}", value)
            with pytest.raises(LimitError, match=variable):
                next(iter_frames(path, 1))


def test_sound_alone_is_not_a_video(tmp_path):
    with pytest.raises(InputError, match="no picture track"):
        next(iter_frames(write_sound(tmp_path / "a.wav"), 1))
