"""Which samples belong together, and so must fall on the same side of a split."""

import os
import re
from collections.abc import Callable, Hashable, Sequence

from deadpan.data.normalise import normalise
from deadpan.errors import InputError, warn
from deadpan.io.columns import MEDIA
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample

Key = Callable[[Sample], Hashable]
TOO_FEW_DISTINCT = "too few distinct rows to keep duplicates together; scores will be too high"
_PLACEHOLDER = re.compile(
    r"(person|other|unknown|speaker|spk|man|woman|all|moderator)[ _-]?\d*", re.IGNORECASE
)


def speaker_of(sample: Sample) -> str | None:
    """Who speaks. A placeholder such as PERSON is someone else in each show."""
    if sample.speaker and sample.group and _PLACEHOLDER.fullmatch(sample.speaker):
        return f"{sample.speaker} ({sample.group})"
    return sample.speaker


def owners(samples: Sequence[Sample], by: str) -> list[str]:
    """Each sample's speaker or group. Those without one count as one more."""
    if by not in ("speaker", "group"):
        raise InputError(f"data is split by speaker or by group, not by {by!r}")
    names = [(speaker_of(each) if by == "speaker" else each.group) or "(none)" for each in samples]
    spellings: dict[str, str] = {}
    names = [spellings.setdefault(" ".join(name.casefold().split()), name) for name in names]
    if len(spellings) < 2:
        raise InputError(
            f"splitting by {by} needs at least two of them; add a {by} column, "
            f"name it with `columns` {by}=NAME, or split another way"
        )
    return names


def _same_words(sample: Sample) -> Hashable:
    return normalise(sample.text or "") or _same_input(sample)


def _same_text(sample: Sample) -> Hashable:
    return plain_text(sample) or _same_input(sample)


def _same_input(sample: Sample) -> Hashable:
    return plain_text(sample), _beside_text(sample)


def _beside_text(sample: Sample) -> Hashable:
    return sample.tags, sample.context, *(_medium_key(getattr(sample, name)) for name in MEDIA)


def plain_text(sample: Sample) -> str:
    """The text without regard to case and spacing."""
    return " ".join((sample.text or "").casefold().split())


def _medium_key(medium: object) -> Hashable:
    if medium is None or isinstance(medium, str | os.PathLike):
        return None if medium is None else os.fspath(medium)
    return content_hash(medium)


# From the widest sense of "duplicate" to the narrowest. A narrower one serves only where the
# wider leaves too few distinct samples to split.
DUPLICATE_KEYS: tuple[Key, ...] = (_same_words, _same_text, _same_input)


def without_copies(rest: Sequence[Sample], held: Sequence[Sample]) -> list[Sample]:
    """`rest` less what repeats a `held` sample under another name, as a retweet does.

    The same words in a clip or a context of their own are no copy.
    """
    for key in DUPLICATE_KEYS:
        taken = {(key(sample), _beside_text(sample)) for sample in held}
        kept = [sample for sample in rest if (key(sample), _beside_text(sample)) not in taken]
        if {sample.label for sample in kept} == {sample.label for sample in rest}:
            return kept
    warn(TOO_FEW_DISTINCT)
    return list(rest)
