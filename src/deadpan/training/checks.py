"""Finds bad samples before any time is spent on training."""

from collections.abc import Callable, Collection, Sequence

from deadpan.errors import InputError
from deadpan.limits import check_text
from deadpan.outputs import CLASSES
from deadpan.progress import track
from deadpan.sample import Sample


def check_samples(
    samples: Sequence[Sample], modalities: Collection[str], locate: Callable[[Sample], str]
) -> None:
    """Fail with the first bad sample and the count of them. Only media in use are opened."""
    faults = []
    for sample in track(samples, "Checking files"):
        try:
            _check(sample, modalities)
        except InputError as error:
            faults.append(f"{locate(sample)}: {error}")
    if len(faults) > 1:
        raise InputError(f"{faults[0]} ({len(faults):,} rows are bad; `deadpan audit` lists them)")
    if faults:
        raise InputError(faults[0])


def _check(sample: Sample, modalities: Collection[str]) -> None:
    if not any(map(sample.target, CLASSES)):
        raise InputError("there is no label; give 1 (sarcastic) or 0")
    check_text(sample)
    if "image" in modalities and sample.image is not None:
        from deadpan.io.media.image import load_image

        load_image(sample.image, min_side=1)
    clips = [sample.audio if sample.has("audio") else sample.video] if "audio" in modalities else []
    for clip in [*clips, sample.video if "video" in modalities else None]:
        if clip is not None and not isinstance(clip, tuple):
            from deadpan.io.media.clip_info import check_clip_length, media_info

            check_clip_length(media_info(clip).duration or 0, "the clip")
