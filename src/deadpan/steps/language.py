"""Finds a text's language, and gives no verdict in one that the detector does not serve."""

from collections.abc import Sequence

from deadpan.errors import NoVerdictError
from deadpan.io.languages import given_language, language_of
from deadpan.steps.base import Case, Kit, Step


class Language(Step):
    served: list[str] | None = None  # None serves all

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        for case in (case for case in cases if self.step not in case.sample.masked):
            sample = case.sample
            language = given_language(sample) or case.found.get("language")  # by a router
            language = language or language_of(sample.text or sample.picture_text or "")
            case.found["language"] = language
            if language and self.served is not None and language not in self.served:
                case.error = NoVerdictError(
                    "unsupported_language",
                    f"the text is in {language}, which this detector does not serve; if that is "
                    "wrong, give its `language`",
                    language,
                )
