"""Draws examples/storm.jpg, so that the project's example picture is its own."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

WIDTH, HEIGHT, HORIZON = 640, 420, 320
random = np.random.default_rng(4)


def noise(cells: int) -> np.ndarray:
    coarse = Image.fromarray(random.random((cells, cells), dtype=np.float32))
    return np.asarray(coarse.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))


clouds = sum(noise(4 * 2**octave) / 1.8**octave for octave in range(6))
height = np.linspace(0, 1, HEIGHT)[:, None]
light = 0.1 + 0.45 * height + 0.5 * (clouds - clouds.mean()) * (1 - height)
sky = np.clip(light[..., None] * (205, 220, 250), 0, 255)
sky[HORIZON:] = (0.5 + 0.5 * noise(120)[HORIZON:, :, None]) * (38, 58, 36)
picture = Image.fromarray(sky.astype(np.uint8))

draw = ImageDraw.Draw(picture, "RGBA")
for x, size in zip(random.integers(0, WIDTH, 45), random.integers(8, 34, 45), strict=True):
    corners = [(x - size / 3, HORIZON + 3), (x + size / 3, HORIZON + 3), (x, HORIZON - size)]
    draw.polygon(corners, (16, 26, 22))
bolt = list(zip(410 + random.normal(0, 9, 24).cumsum(), np.linspace(70, HORIZON, 24), strict=True))
for width, opacity in ((14, 20), (7, 50), (2, 255)):
    draw.line(bolt, (240, 240, 255, opacity), width, "curve")
for x, y in random.random((1100, 2)) * (WIDTH, HEIGHT):
    draw.line([(x, y), (x - 6, y + 20)], (200, 210, 225, 45))
picture.filter(ImageFilter.GaussianBlur(0.6)).save(Path("examples") / "storm.jpg", quality=85)
