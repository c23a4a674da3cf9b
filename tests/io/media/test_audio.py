import socket
import struct

import numpy as np
import pytest

from deadpan.errors import DeadpanWarning, InputError, LimitError
from deadpan.io.media.audio import load_audio, sound_of, stream_audio
from deadpan.io.media.clip_info import media_info
from deadpan.sample import Sample
from tests.support.media import cut_off, tone, write_sound, write_video


def strongest_hertz(sound, rate):
    return np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound)


@pytest.mark.parametrize(
    ("suffix", "rate", "channels"),
    [
        (".wav", 8000, 1),
        (".wav", 96000, 8),
        (".flac", 44100, 6),
        (".mp3", 44100, 2),
        (".ogg", 48000, 1),
        (".m4a", 22050, 2),
        (".m4a", 48000, 8),
    ],
)
def test_any_format_rate_and_channel_count_gives_the_same_tone(tmp_path, suffix, rate, channels):
    path = write_sound(tmp_path / f"a{suffix}", np.tile(tone(1, rate), (channels, 1)), rate)
    sound = load_audio(path, 16000)
    assert sound.dtype == np.float32
    assert len(sound) == pytest.approx(16000, abs=800)
    assert strongest_hertz(sound, 16000) == pytest.approx(220, abs=2)
    assert sound.std() == pytest.approx(0.3 / 2**0.5, rel=0.07)
    assert (media_info(path).sample_rate, media_info(path).channels) == (rate, channels)
    assert np.array_equal(load_audio(path.read_bytes(), 16000), sound)
    assert np.array_equal(load_audio(path.rename(tmp_path / "%d: wrong.jpg"), 16000), sound)


def test_arrays_of_integers_and_of_two_channels():
    sound = tone()
    forms = [
        sound.astype(np.float64),
        (sound * 2**15).astype(np.int16),
        (sound * 2**31).astype(np.int32),
        (sound * 2**15).astype(int).tolist(),
        (sound * 128 + 128).round().astype(np.uint8),
        np.stack([2 * sound, 0 * sound]),
        np.stack([2 * sound, 0 * sound], axis=1),
    ]
    for form in forms:
        assert np.allclose(load_audio((form, 16000), 16000), sound, atol=5e-3)
    assert np.allclose(load_audio((tone(1, 44100), 44100), 16000)[99:-99], sound[99:-99], atol=1e-3)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (tone(), "sample_rate"),
        ((16000, tone()), "sample_rate"),
        ((tone(), 0), "sample rate of 0"),
        ((np.zeros(0), 16000), "shape"),
        ((np.full(10, np.nan), 16000), "NaN"),
        ((np.zeros(301 * 1000), 1000), "deadpan scan"),
        (b"", "is empty"),
        (b"Just some notes.\n" * 50, "not sound or video"),
        (b"1\n00:00:01,000 --> 00:00:02,000\nHello\n", "neither sound nor video"),
    ],
)
def test_bad_sound_names_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        load_audio(source, 16000)


def test_a_short_clip_and_silence_are_ordinary(tmp_path):
    sound = load_audio(write_sound(tmp_path / "a.wav", np.zeros(3200)), 22050)
    assert np.array_equal(sound, np.zeros(4410))


def test_a_video_supplies_its_sound_if_it_has_any(tmp_path):
    loud, mute = write_video(tmp_path / "a.mp4"), write_video(tmp_path / "b.mp4", sound=None)
    assert sound_of(Sample(video=loud)) == loud
    assert sound_of(Sample(video=loud, audio="own.wav")) == "own.wav"
    assert sound_of(Sample(video=mute)) is None
    with pytest.raises(InputError, match="no sound track"):
        load_audio(mute, 16000)


def test_a_browser_recording_is_measured_and_limited(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.webm", 3, live=True)
    assert media_info(path).duration == pytest.approx(3, abs=0.1)
    monkeypatch.setenv("DEADPAN_MAX_CLIP_SECONDS", "2")
    monkeypatch.setattr("deadpan.io.media.audio.decode_frames", None)
    with pytest.raises(LimitError, match=r"2 seconds.*scan.*DEADPAN_MAX_CLIP_SECONDS"):
        load_audio(path, 16000)


def test_limits_hold_when_the_header_lies(tmp_path, monkeypatch):
    path = write_sound(tmp_path / "a.flac", tone(8))
    content = bytearray(path.read_bytes())
    content[22:26] = struct.pack(">I", 16000)
    path.write_bytes(content)
    assert media_info(path).duration == 1
    monkeypatch.setenv("DEADPAN_MAX_CLIP_SECONDS", "4")
    with pytest.raises(LimitError):
        load_audio(path, 16000)
    assert sum(map(len, stream_audio(path, 16000))) == 8 * 16000
    monkeypatch.setenv("DEADPAN_MAX_RECORDING_HOURS", "0.001")
    with pytest.raises(LimitError, match="RECORDING_HOURS"):
        list(stream_audio(path, 16000))


def test_a_streamed_track_that_starts_late_keeps_the_player_s_time(tmp_path):
    path = write_video(tmp_path / "a.mkv", 4, sound=tone(1), sound_start=2.5)
    pieces = list(stream_audio(path, 16000))
    assert max(map(len, pieces)) <= 16000
    assert np.flatnonzero(np.concatenate(pieces))[0] / 16000 == pytest.approx(2.5, abs=0.01)


def test_a_cut_off_file_gives_what_is_there_with_a_warning_or_an_error(tmp_path):
    with pytest.warns(DeadpanWarning, match="cut off"):
        sound = load_audio(cut_off(write_sound(tmp_path / "a.mp3", tone(6))), 16000)
    assert len(sound) / 16000 == pytest.approx(3, abs=0.3)
    with pytest.raises(InputError, match="cut off"):
        load_audio(cut_off(write_video(tmp_path / "a.mp4")), 16000)


@pytest.mark.filterwarnings("ignore::deadpan.errors.DeadpanWarning")
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".ts"])
def test_damage_gives_sound_or_an_input_error(tmp_path, suffix, capfd):
    whole = np.fromfile(write_video(tmp_path / f"a{suffix}"), np.uint8)
    random = np.random.default_rng(0)
    for _ in range(25):
        content = whole[: random.choice([len(whole), random.integers(1, len(whole))])].copy()
        content[random.integers(0, len(content), 12)] = random.integers(0, 256, 12)
        try:
            assert np.isfinite(load_audio(content.tobytes(), 16000)).all()
        except InputError as error:
            assert "\n" not in str(error)
    assert not capfd.readouterr().err


def test_playlists_and_urls_are_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/real.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        for text in (
            hls.format("real.ts"),
            hls.format(url),
            "ffconcat version 1.0\nfile real.ts\n",
        ):
            for name in ("list.mp4", "list.m3u8"):
                (tmp_path / name).write_text(text)
                with pytest.raises(InputError, match="is a playlist"):
                    load_audio(name, 16000)
        with pytest.raises(InputError, match="is a URL"):
            load_audio(url, 16000)
        with pytest.raises(InputError, match="no such file"):
            load_audio("concat:real.ts|real.ts", 16000)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
