"""Reduces a text to its writer's own words."""

from collections.abc import Sequence

from deadpan.errors import InputError
from deadpan.io.own_words import has_no_words, with_own_words
from deadpan.steps.base import Case, Kit, Step


class OwnWords(Step):
    in_training = True

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        for case in (case for case in cases if self.step not in case.sample.masked):
            try:
                given, case.sample = case.sample.text, with_own_words(case.sample)
            except InputError as error:
                case.error = error
                continue
            if case.sample.text != given:
                case.found["own_words"] = case.sample.text
            if has_no_words(case.sample.text or ""):
                case.warnings.append("the text is only a link, a handle or a placeholder")
