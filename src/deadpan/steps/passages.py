"""Cuts a long text into passages, each of which the network reads whole."""

from collections.abc import Callable, Sequence

from pydantic import Field

from deadpan.io.prose import BETWEEN_SENTENCES
from deadpan.steps.base import Case, Kit, Part, Step


class Passages(Step):
    step: str = "passages"
    whole_words: int = Field(60, ge=1)  # a text of up to so many is read in one piece
    words: int = Field(40, ge=1)  # the most in a passage of several sentences

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        fits = kit.backend().preparers["text"].fits
        for case in cases:
            wholes, case.parts = case.parts or [Part(case.sample)], []
            for whole in wholes:
                passages = self.split(whole.sample.text or "", fits)
                share = whole.share / len(passages)
                cut = (Part(whole.sample.replace(text=text), share, text) for text in passages)
                case.parts += cut if len(passages) > 1 else [whole]

    def split(self, text: str, fits: Callable[[str], bool] = bool) -> list[str]:
        """Runs of whole sentences where possible. Each is a part of `text` that `fits`."""
        passages = [text] if len(text.split()) <= self.whole_words else _pack(text, self.words)
        return [part for passage in passages for part in _halved(passage, fits)] or [text]


def _pack(text: str, most_words: int) -> list[str]:
    passages, start, end, words = [], 0, 0, 0
    for stop in [*(match.end() for match in BETWEEN_SENTENCES.finditer(text)), len(text)]:
        more = len(text[end:stop].split())
        if words and words + more > most_words:
            passages.append(text[start:end])
            start, words = end, 0
        end, words = stop, words + more

    def short(passage: str) -> bool:
        return len(passage.split()) <= 1.5 * most_words

    whole = filter(None, map(str.strip, [*passages, text[start:]]))
    return [part for passage in whole for part in _halved(passage, short)]


def _halved(text: str, fits: Callable[[str], bool]) -> list[str]:
    if len(text) < 2 or fits(text):
        return [text]
    space = text.rfind(" ", len(text) // 4, len(text) // 2 + 1)
    cut = space if space > 0 else len(text) // 2
    halves = filter(None, (text[:cut].strip(), text[cut:].strip()))
    return [part for half in halves for part in _halved(half, fits)]
