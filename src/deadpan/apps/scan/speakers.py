"""Who says each line: as the subtitles name them, else by voice, and as the user renames them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TYPE_CHECKING

from deadpan.errors import DeadpanError, InputError, warn
from deadpan.files import PathLike
from deadpan.io.media.cues import Line, continues_sentence

if TYPE_CHECKING:
    from deadpan.apps.scan.sentences import Sentence

_NUMBERED = re.compile(r"Speaker \d+(?: \(\w+\))?")


@dataclass(frozen=True)
class SpeakerOptions:
    """`names` maps a speaker's present name, or number, to a new one."""

    by_voice: bool = True
    count: int | None = None
    names: Mapping[str, str] = field(default_factory=dict)


def is_numbered(speaker: str | None) -> bool:
    """Whether it is a voice with no name, whose number means nothing in another recording."""
    return bool(_NUMBERED.fullmatch(speaker or ""))


def with_speakers(
    recording: PathLike, lines: Iterable[Line], options: SpeakerOptions
) -> list[Line]:
    """`lines` with their speakers. An unnamed one is cut where its voice changes."""
    found = list(lines)
    if options.by_voice and not all(line.speaker for line in _names_run_on(found)):
        from deadpan.apps.scan.sentences import hear_sentences

        try:
            found = _by_voice(hear_sentences(recording, list(_names_run_on(found))), options.count)
        except InputError:
            raise
        except DeadpanError as error:
            warn(f"speakers are not told apart by voice: {error}")
    return _renamed(found, options.names)


def _names_run_on(lines: Iterable[Line]) -> Iterator[Line]:
    """A name at the start of a sentence holds for all its cues."""
    last = None
    for line in lines:
        if last and continues_sentence(last, line):
            line = replace(line, speaker=last.speaker)
        yield (last := line)


def _by_voice(sentences: Sequence["Sentence"], count: int | None) -> list[Line]:
    from deadpan.apps.scan.voices import group_voices

    heard = [each for each in sentences if each.voice is not None]
    voices = group_voices(heard, count) if heard else []
    names = _names_of_voices([each.said.speaker for each in heard], voices)
    guesses = (names[voice] for voice in voices)
    speakers = [None if each.voice is None else next(guesses) for each in sentences]
    lines = []
    pairs = zip(sentences, speakers, strict=True)
    for (_, speaker), run in groupby(pairs, lambda pair: (pair[0].line, pair[1])):
        said = [sentence.said for sentence, _ in run]
        line = replace(said[0], end=said[-1].end, text=" ".join(each.text for each in said))
        guessed = speaker and not line.speaker
        lines.append(replace(line, speaker=speaker, by_voice=True) if guessed else line)
    return sorted(lines, key=lambda line: line.start)


def _names_of_voices(given: Sequence[str | None], voices: Sequence[int]) -> dict[int, str]:
    """A voice takes a name that mostly goes with it and no other; else the next free number."""
    pairs = Counter((name, voice) for name, voice in zip(given, voices, strict=True) if name)
    of_name, of_voice = Counter(given), Counter(voice for _, voice in pairs.elements())
    names = {
        voice: name
        for (name, voice), together in pairs.items()
        if 2 * together > max(of_name[name], of_voice[voice])
    }
    labels = (f"Speaker {number}" for number in range(1, 2 * len(voices) + 1))
    free = (label for label in labels if label not in of_name)
    return {voice: names.get(voice) or next(free) for voice in dict.fromkeys(voices)}


def _renamed(lines: list[Line], names: Mapping[str, str]) -> list[Line]:
    present = {line.speaker.casefold(): line.speaker for line in lines if line.speaker}
    new: dict[str | None, str] = {}
    for old, name in names.items():
        if (key := (f"Speaker {old}" if old.isdigit() else old).casefold()) in present:
            new[key] = name
        else:
            known = ", ".join(present.values()) or "none"
            warn(f"there is no speaker {old} to call {name}; the speakers are: {known}")
    return [
        replace(line, speaker=new.get((line.speaker or "").casefold(), line.speaker))
        for line in lines
    ]
