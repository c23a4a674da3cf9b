import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from deadpan.errors import InputError, LimitError
from deadpan.io.media.image import load_image
from deadpan.io.media.source import content_hash

ORANGE = (200, 100, 40)


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def noise():
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8))


@pytest.mark.parametrize(
    ("image", "kind", "expected"),
    [
        (Image.new("RGB", (8, 8), ORANGE), "JPEG", ORANGE),
        (Image.new("RGB", (8, 8), ORANGE), "WEBP", ORANGE),
        (Image.new("RGB", (8, 8), ORANGE), "GIF", ORANGE),
        (Image.new("RGB", (8, 8), ORANGE).convert("CMYK"), "JPEG", ORANGE),
        (Image.new("RGB", (8, 8), ORANGE).quantize(), "PNG", ORANGE),
        (Image.new("L", (8, 8), 90), "PNG", (90, 90, 90)),
        (Image.new("I;16", (8, 8), 90 * 257), "PNG", (90, 90, 90)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 128)), "PNG", (127, 127, 127)),
    ],
)
def test_every_mode_gives_its_colour_under_a_wrong_extension(tmp_path, image, kind, expected):
    path = tmp_path / "picture.txt"
    path.write_bytes(encoded(image, kind))
    loaded = load_image(path)
    assert loaded.mode == "RGB"
    assert loaded.getpixel((4, 4)) == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(noise(), "JPEG", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    for source in (content, Image.open(io.BytesIO(content)), load_image(content)):
        assert np.array_equal(load_image(source), expected)


def test_arrays_in_the_usual_layouts_and_ranges():
    pixels = np.asarray(noise())
    for array in (pixels, pixels / 255, pixels.astype(int), pixels.transpose(2, 0, 1)):
        assert np.array_equal(load_image(array), pixels)
    with pytest.raises(InputError, match="not a picture"):
        load_image(np.zeros(10))


def test_a_large_jpeg_is_decoded_small_but_not_too_small():
    content = encoded(Image.new("RGB", (2000, 1000), ORANGE), "JPEG")
    assert load_image(content, min_side=224).size == (500, 250)


def test_limits_are_checked_on_the_header_and_can_be_raised(monkeypatch):
    content = bytearray(encoded(noise(), "PNG"))
    content[16:24] = struct.pack(">II", 20_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(LimitError, match=r"100 megapixels.*DEADPAN_MAX_IMAGE_MEGAPIXELS"):
        load_image(bytes(content))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)  # Pillow's own limit has no say.
    assert load_image(encoded(noise(), "PNG")).size == (32, 24)
    monkeypatch.setenv("DEADPAN_MAX_IMAGE_MB", "0.001")
    with pytest.raises(LimitError, match="DEADPAN_MAX_IMAGE_MB"):
        load_image(encoded(noise(), "PNG"))


def test_bad_sources_name_their_cause(tmp_path):
    causes = {
        b"": "is empty",
        b"%!PS-Adobe-3.0 EPSF-3.0": "not a picture",
        encoded(noise(), "JPEG")[:700]: "cut off",
        tmp_path: "is a folder",
        tmp_path / "absent.jpg": "no such file",
    }
    for source, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load_image(source)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(0, 200), st.binary(max_size=3))
def test_damage_gives_a_picture_or_an_input_error(kind, position, junk):
    content = encoded(noise(), kind)
    try:
        assert load_image(content[:position] + junk + content[position + 1 :]).mode == "RGB"
    except InputError as error:
        assert "\n" not in str(error)


def test_content_hash_follows_content_alone(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(noise(), "PNG"))
    assert content_hash(tmp_path / "a.png") == content_hash(encoded(noise(), "PNG"))
    assert content_hash(noise()) == content_hash(noise())
    red, blue = (Image.new("RGB", (2, 2), colour).quantize() for colour in ("red", "blue"))
    zeros = np.zeros(6)
    different = [red, blue, zeros, zeros.reshape(2, 3), (zeros, 8000), (zeros, 16000)]
    assert len(set(map(content_hash, different))) == len(different)
