"""Copy a table's media into the corpus, converting only what a browser would not play."""

import re
import shutil
from pathlib import Path

from deadpan.apps.corpus.ingest.clip_cutter import ClipCutter
from deadpan.apps.corpus.ingest.cuts import Span
from deadpan.apps.corpus.store import Corpus
from deadpan.files import atomic_file
from deadpan.io.media.clip_info import check_clip_length, media_info
from deadpan.io.media.container import audio_stream, decode_frames, open_container, video_stream
from deadpan.io.media.image import load_image
from deadpan.io.media.source import open_source, source_name
from deadpan.sample import MediaFile

_PICTURE_SIGNATURES = {
    ".jpg": rb"\xff\xd8\xff",
    ".png": rb"\x89PNG",
    ".gif": rb"GIF8",
    ".webp": rb"RIFF....WEBP",
}
# (format, picture codec, sound codec)
_PLAYABLE = {
    ("mov", "h264", "aac"): ".mp4",
    ("mov", "h264", None): ".mp4",
    ("mov", None, "aac"): ".m4a",
    ("mp3", None, "mp3"): ".mp3",
    ("wav", None, "pcm_s16le"): ".wav",
    ("flac", None, "flac"): ".flac",
}


def store_picture(corpus: Corpus, file: MediaFile, stem: str) -> str:
    """Check the picture and store it. Returns its name in the media folder."""
    load_image(file, min_side=1)
    with open_source(file) as content:
        head = content.read(12)
    for suffix, signature in _PICTURE_SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return _copy(file, corpus.media / (stem + suffix))
    with atomic_file(corpus.media / f"{stem}.png") as draft:
        load_image(file).save(draft)
    return f"{stem}.png"


def store_clip(corpus: Corpus, file: MediaFile, stem: str) -> str:
    """Check the sound or video and store it. Returns its name in the media folder."""
    info = media_info(file)
    check_clip_length(info.duration, source_name(file))
    if suffix := _playable_suffix(file):
        return _copy(file, corpus.media / (stem + suffix))
    target, whole = corpus.media / (stem + clip_suffix(info.has_video)), Span(0, info.duration)
    with ClipCutter(file, [whole]) as cutter:
        cutter.write(whole, target)
    return target.name


def clip_suffix(has_video: bool) -> str:
    return ".mp4" if has_video else ".m4a"


def _playable_suffix(file: MediaFile) -> str | None:
    with open_container(file) as container:
        picture, sound = video_stream(container), audio_stream(container)
        next(decode_frames(container, picture or sound, source_name(file)))
        if picture and picture.codec_context.pix_fmt not in ("yuv420p", "yuvj420p"):
            return None
        picture_codec, sound_codec = (
            stream.codec_context.codec.canonical_name if stream else None
            for stream in (picture, sound)
        )
        return _PLAYABLE.get((container.format.name.split(",")[0], picture_codec, sound_codec))


def _copy(file: MediaFile, target: Path) -> str:
    if not target.exists():
        with atomic_file(target) as draft, open_source(file) as content, draft.open("wb") as copy:
            shutil.copyfileobj(content, copy)
    return target.name
