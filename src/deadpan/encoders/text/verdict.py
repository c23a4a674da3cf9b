"""The stream of another detector's log-odds, which `steps/stack.py` puts on a Sample."""

from deadpan.encoders.base import VECTORS, Arrays, Preparer
from deadpan.sample import Sample


class VerdictPreparer(Preparer):
    worth_caching = False
    portable = True

    @property
    def width(self) -> int:
        return 1

    def identify(self, sample: Sample) -> str | None:
        if (verdict := sample.derived.get("stack")) is None:
            return None
        return f"{verdict[VECTORS].item()} {sample.text}"

    def reads(self, sample: Sample) -> set[str]:
        return {"text", "context"} if self.config.context_tokens and sample.context else {"text"}

    def prepare(self, sample: Sample) -> Arrays:
        return dict(sample.derived["stack"])
