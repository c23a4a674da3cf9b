"""Contact sheets of the `house` clips, to check by eye which face was taken for the speaker's."""

import argparse
import random
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from deadpan.io.media import faces
from deadpan.io.media.audio import load_audio
from deadpan.io.media.video import iter_frames

_FRAME, _CROP, _FRAMES, _CROPS, _CLIPS_A_SHEET = (192, 108), 108, 5, 6, 10


def strip(clip: Path) -> Image.Image:
    """Frames from start to end with the chosen box, and then successive crops of that face."""
    frames = list(iter_frames(clip, faces.FPS))
    found = faces.speakers_face(frames, load_audio(clip, faces.RATE))
    boxes = {int(row[0]): row[1:] for row in found}
    row = Image.new("RGB", (_FRAMES * _FRAME[0] + _CROPS * _CROP, _CROP))
    for place, number in enumerate(np.linspace(0, len(frames), 2 * _FRAMES + 1)[1::2].astype(int)):
        small = frames[number].resize(_FRAME)
        if number in boxes:
            ImageDraw.Draw(small).rectangle([*(boxes[number] * (_FRAME * 2))], None, "lime", 2)
        row.paste(small, (place * _FRAME[0], 0))
    middle = list(boxes)[max(len(boxes) // 2 - _CROPS, 0) :: 2][:_CROPS]
    for place, number in enumerate(middle):
        crop = frames[number].crop(tuple(boxes[number] * (frames[number].size * 2)))
        row.paste(crop.resize((_CROP, _CROP)), (_FRAMES * _FRAME[0] + place * _CROP, 0))
    label = f"{clip.stem}: {f'{len(boxes) / len(frames):.0%}' if boxes else 'off screen'}"
    ImageDraw.Draw(row).text((3, 1), label, "yellow", stroke_width=1, stroke_fill="black")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--clips", type=int, default=40)
    parser.add_argument("--skip", type=int, default=0, help="40 gives clips to choose settings on")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/faces"))
    asked = parser.parse_args()
    clips = sorted((asked.data / "house" / "utterance").glob("*.mp4"))
    clips = random.Random(0).sample(clips, len(clips))[asked.skip :][: asked.clips]
    asked.output.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(clips), _CLIPS_A_SHEET):
        strips = [np.asarray(strip(clip)) for clip in clips[start : start + _CLIPS_A_SHEET]]
        Image.fromarray(np.vstack(strips)).save(asked.output / f"{asked.skip + start}.png")


if __name__ == "__main__":
    main()
