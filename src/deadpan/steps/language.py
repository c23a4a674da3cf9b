"""Tells text that plainly is not English. It stays quiet when in doubt."""

import re
from collections.abc import Sequence

from deadpan.steps.base import Case, Kit, Step

_WORD = re.compile(r"(?<![@#\w])[^\W\d_]+")
_LINK = re.compile(r"https?://\S+")
_LAST_LATIN, _LATIN_EXTRA = 0x24F, range(0x1E00, 0x1F00)

_ENGLISH = frozenset(
    """the and to of is it that you for this with my be are have at not but just what your when
    they from how about like love if out up we all get got can will would there he she his her
    been has had don ll ve than then our who why now more new day good great thanks""".split()  # noqa: SIM905
)
# Frequent words of widely written languages that are not also ordinary English words.
_FOREIGN = frozenset(
    """el los las que qué por para una pero muy más está es del como cómo otra otro hoy día gracias
    se su lo mi la de en un le les des est et une pour pas avec je vous nous ce cette sur qui très
    du au encore quel quelle merci il mon der das und ist nicht ich ein eine mit auf für sehr wie
    schon wieder zu heute danke aber sich dem mein mal não uma com muito você mais obrigado isso
    em os meu che di è sono della anche molto questo grazie gli oggi ancora het een niet ik dat
    voor zijn ook wat weer yang dan tidak ini itu saya dengan untuk sangat bir bu çok için değil
    nie się jest że jak bardzo och att det är inte jag på og ikke ang ng mga""".split()  # noqa: SIM905
)


class Language(Step):
    served: list[str]

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        for case in cases:
            if plainly_not_english(case.sample.text or case.sample.picture_text or ""):
                case.warnings += ["the text does not look like English, which this detector is for"]


def plainly_not_english(text: str) -> bool:
    words = _WORD.findall(_LINK.sub(" ", text[:2000]).lower())
    letters = "".join(words)
    if not letters.isascii():
        other = sum(ord(c) > _LAST_LATIN and ord(c) not in _LATIN_EXTRA for c in letters)
        if other >= 3 and other > len(letters) / 2:
            return True
    foreign = len(_FOREIGN.intersection(words))
    evidence = foreign + sum(not word.isascii() for word in words) / 2
    return evidence >= max(2, len(words) / 6) and evidence > 3 * len(_ENGLISH.intersection(words))
