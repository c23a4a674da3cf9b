"""Draws a post as a screenshot, with an author, a time and counters around it."""

import io
import random
import textwrap

from PIL import Image, ImageDraw, ImageFont

LAYOUTS = ("opened", "timeline", "forum")
_THEMES = {  # the background, the text, and the furniture
    "light": ("#ffffff", "#0f1419", "#536471"),
    "dark": ("#15202b", "#f7f9f9", "#8b98a5"),
}
_AUTHORS = (("Sam Okafor", "sam_ok"), ("priya", "pr1ya_88"), ("The Daily Grind", "dailygrind"))


def screenshot(text: str, theme: str, layout: str, seed: int = 0) -> bytes:
    """A JPEG of quality 80."""
    draw = random.Random(seed)
    (name, handle), size = draw.choice(_AUTHORS), draw.choice((16, 20, 28))
    count, hours = draw.randrange(2, 900), draw.randrange(1, 12)
    above, below = {
        "opened": (
            [name, f"@{handle}"],
            [f"{hours}:41 PM · Mar 3, 2021 · 1.2K Views", f"{count} Reposts    31 Likes"],
        ),
        "timeline": ([f"{name} @{handle} · {hours}h"], [f"12          {count}          4.5K"]),
        "forum": ([f"u/{handle} · {hours} hr. ago"], [f"{count}     Reply     Award     Share"]),
    }[layout]
    background, ink, faint = _THEMES[theme]
    body = [row for line in text.splitlines() for row in textwrap.wrap(line, 48)]
    rows = [*above, "", *body, "", *below]
    step, margin = round(size * 1.35), 4 * size
    picture = Image.new("RGB", (36 * size, step * (len(rows) + 2)), background)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    pen.ellipse((size, step, 3.4 * size, step + 2.4 * size), "#7a6ff0")
    for place, row in enumerate(rows):
        is_body = len(above) < place <= len(above) + len(body)
        pen.text((margin, step * (place + 1)), row, ink if is_body else faint, font)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=80)
    return file.getvalue()
