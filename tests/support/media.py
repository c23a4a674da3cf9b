"""Small sound, video and subtitle files for tests. The suffix of `path` chooses the format."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pysubs2

_AUDIO_CODECS = {
    ".wav": "pcm_s16le",
    ".flac": "flac",
    ".mp3": "libmp3lame",
    ".ogg": "libopus",
    ".webm": "libopus",
    ".mkv": "flac",
}
_MILLISECOND = Fraction(1, 1000)
_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}


def tone(seconds=1.0, rate=16000, hertz=220.0, level=0.3):
    time = np.arange(round(seconds * rate)) / rate
    return (level * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


def write_sound(path, sound=None, rate=16000, codec=None):
    """`sound` is [samples] or [channels, samples]; the default is a second of a tone."""
    with av.open(str(path), "w") as container:
        sound = tone(rate=rate) if sound is None else sound
        stream = _add_sound(container, path, sound, rate, codec)
        container.mux(_sound_packets(stream, sound, rate))
    return Path(path)


def write_video(
    path,
    seconds=1.0,
    *,
    sound="tone",
    rate=16000,
    sound_start=0.0,
    fps=10,
    frames=None,
    times=None,
    rotation=0,
    mirrored=False,
    subtitles=(),
    live=False,
    codecs=(None, None),
):
    """A video whose frame n is grey at level 10 n, unless `frames` gives RGB arrays.

    `sound=None` leaves out the sound track. `times` gives each frame's second. `subtitles` are
    (start, end, text), embedded in a .mkv. `live` writes a .webm as a browser does: with
    no duration and no index. `codecs` replace the usual ones for the picture and the sound.
    """
    path = Path(path)
    if times is None:
        times = np.arange(round(seconds * fps) if frames is None else len(frames)) / fps
    if frames is None:
        frames = [np.full((48, 64, 3), 10 * n % 256, np.uint8) for n in range(len(times))]
    if isinstance(sound, str):
        sound = tone(seconds, rate)
    with av.open(str(path), "w", options={"live": "1"} if live else {}) as container:
        usual = "libvpx" if path.suffix == ".webm" else "libx264"
        picture = container.add_stream(codecs[0] or usual, fps)
        picture.height, picture.width = frames[0].shape[:2]
        picture.codec_context.time_base = _MILLISECOND
        picture.codec_context.thread_count = 1
        if rotation or mirrored:
            picture.set_display_rotation(rotation, hflip=mirrored)
        voice = None if sound is None else _add_sound(container, path, sound, rate, codecs[1])
        packets = _subtitle_packets(container, subtitles) if subtitles else []
        for pixels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = round(time * 1000), _MILLISECOND
            packets += picture.encode(frame)
        packets += picture.encode(None)
        if voice is not None:
            packets += _sound_packets(voice, sound, rate, sound_start)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def write_tracks(path, sounds, subtitles):
    """A .mkv of (language, title, content) tracks."""
    with av.open(str(path), "w") as container:
        voices = [_add_sound(container, path, sound, 16000) for *_, sound in sounds]
        captions = [_subtitle_packets(container, cues) for *_, cues in subtitles]
        streams = [*voices, *(packets[0].stream for packets in captions)]
        for stream, (language, title, _) in zip(streams, [*sounds, *subtitles], strict=True):
            stream.metadata.update(language=language, title=title)
        packets = [packet for each in captions for packet in each]
        for voice, (*_, sound) in zip(voices, sounds, strict=True):
            packets += _sound_packets(voice, sound, 16000)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)


def write_subtitles(path, cues):
    """`cues` are (start, end, text), in seconds."""
    _subtitle_file(cues).save(str(path))
    return Path(path)


def cut_off(path, share=0.5):
    """Keep only the first `share` of a file's bytes."""
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[: int(len(content) * share)])
    return Path(path)


def _add_sound(container, path, sound, rate, codec=None):
    codec = codec or _AUDIO_CODECS.get(Path(path).suffix, "aac")
    layout = _LAYOUTS[len(np.atleast_2d(sound))]
    return container.add_stream(codec, 48000 if codec == "libopus" else rate, layout=layout)


def _sound_packets(stream, sound, rate, start=0.0):
    interleaved = np.atleast_2d(sound).T.reshape(1, -1).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(interleaved, format="flt", layout=stream.layout.name)
    frame.sample_rate, frame.pts, frame.time_base = rate, round(start * rate), Fraction(1, rate)
    return [*stream.encode(frame), *stream.encode(None)]


def _subtitle_file(cues):
    subtitles = pysubs2.SSAFile()
    for start, end, text in cues:
        times = {"start": round(start * 1000), "end": round(end * 1000)}
        subtitles.append(pysubs2.SSAEvent(**times, text=text.replace("\n", r"\N")))
    return subtitles


def _subtitle_packets(container, cues):
    srt = _subtitle_file(cues).to_string("srt").encode()
    with av.open(io.BytesIO(srt), format="srt") as source:
        track = container.add_stream_from_template(source.streams[0])
        packets = [packet for packet in source.demux() if packet.size]
    for packet in packets:
        packet.stream = track
    return packets
