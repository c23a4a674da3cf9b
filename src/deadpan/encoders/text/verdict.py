"""The stream of another detector's log-odds, which `enrich/verdict.py` puts on a Sample."""

from deadpan.encoders.base import Arrays, Preparer
from deadpan.sample import Sample


class VerdictPreparer(Preparer):
    worth_caching = False
    portable = True

    @property
    def width(self) -> int:
        return 1

    def identify(self, sample: Sample) -> str | None:
        return sample.text if "verdict" in sample.derived else None

    def prepare(self, sample: Sample) -> Arrays:
        return dict(sample.derived["verdict"])
