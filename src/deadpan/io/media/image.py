"""Pictures in any mode and orientation, brought to upright RGB."""

import struct
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps

from deadpan import limits
from deadpan.errors import InputError
from deadpan.io.media.source import file_size, is_file_source, open_source, source_name
from deadpan.sample import ImageSource

# Pillow knows many more, some of which run other programs (EPS starts Ghostscript).
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error)


def load_image(source: ImageSource, min_side: int | None = None) -> Image.Image:
    """Decode `source` to upright RGB; transparency becomes white, an animation its first frame.

    With `min_side`, a large JPEG is decoded at a reduced size, with no side below `min_side`.
    """
    name = source_name(source)
    try:
        if not is_file_source(source):
            image = source if isinstance(source, Image.Image) else _from_array(source)
            check_pixels(*image.size, name)
            return _upright_rgb(image.copy())
        with open_source(source) as file:
            limits.IMAGE_MB.check(file_size(file) / 1e6, name)
            image = _read_header(file, name)
            check_pixels(*image.size, name)
            if min_side:
                image.draft(None, (min_side, min_side))
            return _upright_rgb(image)
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} is damaged or cut off ({error}); get a whole copy") from None


def check_pixels(width: int, height: int, name: str) -> None:
    """Refuse a picture or a frame that is empty or past the limit."""
    if not width or not height:
        raise InputError(f"{name} has no pixels; give another picture")
    limits.IMAGE_MEGAPIXELS.check(width * height / 1e6, f"{name} ({width} x {height})")


def _read_header(file: BinaryIO, name: str) -> Image.Image:
    # Image.open would apply Pillow's own pixel limit, a global that belongs to the host program.
    prefix = file.read(16)
    for load_plugins in (Image.preinit, Image.init):
        load_plugins()
        for kind in _FORMATS:
            reader, accepts = Image.OPEN.get(kind, (None, None))
            if reader and accepts and accepts(prefix) is True:
                file.seek(0)
                return reader(file, "")
    if prefix[4:8] == b"ftyp" and prefix[8:12] in _HEIF_BRANDS:
        from pillow_heif import HeifImageFile

        file.seek(0)
        return HeifImageFile(file)
    cause = "is not a picture that can be read" if prefix else "is empty"
    raise InputError(f"{name} {cause}; give a JPEG, PNG, WebP, GIF, HEIC or AVIF")


def _from_array(source: Any) -> Image.Image:
    array = np.asarray(source)
    channels = (1, 2, 3, 4)
    if array.ndim == 3 and array.shape[2] not in channels and array.shape[0] in channels:
        array = array.transpose(1, 2, 0)
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in channels)
    if not shaped or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(
            f"{source_name(source)} of shape {array.shape} is not a picture; give a path, bytes, "
            "a Pillow image, or an array of height x width x channels"
        )
    return Image.fromarray(_eight_bits(array[..., 0] if array.shape[2:] == (1,) else array))


def _eight_bits(array: np.ndarray) -> np.ndarray:
    """Scale values on 0..1, 0..255 or 0..65535 to bytes. Pillow would clip them instead."""
    if array.dtype == np.uint8:
        return array
    if not np.isfinite(array).all():
        raise InputError("the given picture holds NaN or infinite values; replace them")
    top = array.max()
    if array.dtype.kind in "bf" and top <= 1:
        white = 1
    elif (array.dtype.kind, array.dtype.itemsize) == ("u", 2) or top > 255:
        white = 65535
    else:
        white = 255
    return (array.astype(np.float32) * (255 / white)).round().clip(0, 255).astype(np.uint8)


def _upright_rgb(image: Image.Image) -> Image.Image:
    image.load()
    with suppress(*_DAMAGE):  # Broken metadata does not spoil the pixels.
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "F" or image.mode.startswith("I"):
        image = Image.fromarray(_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image = image.convert("RGB")
    image.info = {}  # Or loading the result again would turn it again.
    return image
