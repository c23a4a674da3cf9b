"""A recording of any length, with its subtitles, assembled from the `house` clips."""

import csv
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import numpy as np

from deadpan.io.media.audio import load_audio
from deadpan.io.media.video import iter_frames
from tests.support.media import write_subtitles

RATE = 32000
# A picture lasts as long as a whole number of AAC frames, so repeats do not drift.
_SAMPLES_A_PICTURE = 4096
_PICTURE = Fraction(_SAMPLES_A_PICTURE, RATE)
_SIZE = (256, 144)


def assemble_recording(house, path, seconds, distinct_seconds=180):
    """Write `path` (.mp4 or .mkv) and an .srt beside it; return their paths and the cues.

    Only the first `distinct_seconds` are encoded; the rest repeats those packets. Each repeat's
    cues are a little longer than the last, so that no line is answered from a cache.
    """
    path = Path(path)
    cutter = path.with_name(f"{path.stem}.cutter.mp4")
    reel_cues, length = _encode_cutter(Path(house), cutter, min(seconds, distinct_seconds))
    _repeat(cutter, length, path, seconds)
    cutter.unlink()
    cues = [
        (float(start + turn * length), float(end + turn * length) + turn % 25 / 50, text)
        for turn in range(int(seconds / length) + 1)
        for start, end, text in reel_cues
        if start + turn * length < seconds - 0.5
    ]
    cues = [(start, min(end, seconds), text) for start, end, text in cues]
    return path, write_subtitles(path.with_suffix(".srt"), cues), cues


def utterances(house):
    with (house / "extended_dataset.csv").open(encoding="cp1252", newline="") as table:
        for row in csv.DictReader(table):
            clip = house / "utterance" / f"{row['SCENE']}.mp4"
            if row["Sarcasm"] and clip.is_file():
                yield clip, row["SENTENCE"].strip()


def _encode_cutter(house, path, seconds):
    cues, pictures = [], 0
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 1 / _PICTURE, options={"preset": "ultrafast"})
        video.width, video.height = _SIZE
        audio = container.add_stream("aac", RATE, layout="mono", options={"aac_coder": "fast"})
        for clip, text in utterances(house):
            start, speech = pictures * _PICTURE, load_audio(clip, RATE)
            cues.append((start, start + Fraction(len(speech), RATE), text))
            silence = RATE // 2 + -(len(speech) + RATE // 2) % _SAMPLES_A_PICTURE
            images, image = iter_frames(clip, float(1 / _PICTURE)), None
            for samples in np.pad(speech, (0, silence)).reshape(-1, 1, _SAMPLES_A_PICTURE):
                image = next(images, image)
                frame = av.VideoFrame.from_image(image.resize(_SIZE))
                frame.pts, frame.time_base = pictures, _PICTURE
                sound = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
                sound.sample_rate, sound.pts = RATE, pictures * _SAMPLES_A_PICTURE
                container.mux([*video.encode(frame), *audio.encode(sound)])
                pictures += 1
            if pictures * _PICTURE >= seconds:
                break
        container.mux([*video.encode(None), *audio.encode(None)])
    return cues, pictures * _PICTURE


def _repeat(cutter, length, path, seconds):
    with av.open(str(path), "w") as output:
        with av.open(str(cutter)) as source:
            streams = [output.add_stream_from_template(stream) for stream in source.streams]
        for turn in count():
            if turn * length >= seconds:
                return
            with av.open(str(cutter)) as source:
                for packet in source.demux():
                    if not packet.size or not 0 <= packet.pts * packet.time_base < length:
                        continue
                    shift = int(turn * length / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    if packet.pts * packet.time_base < seconds:
                        packet.stream = streams[packet.stream_index]
                        output.mux(packet)
