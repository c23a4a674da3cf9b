"""What a detector's `config.json` says."""

from typing import Any, Literal

from pydantic import Field

from deadpan.config import Config, Settings

FORMAT_VERSION = 3

Scores = dict[str, tuple[float, float, float] | None]  # each with the ends of its 95% interval


class TrainingData(Settings):
    name: str = ""
    fingerprint: str = ""
    sizes: dict[str, int] = {}
    processes: int = 1  # that shared each batch; a run repeats exactly only with as many


class SentimentAdaptation(Settings):
    """The scores are macro recall. A detector that gave no sentiment has none `before`."""

    rows: int
    changed: bool
    before: float | None
    after: float | None


class Adaptation(Settings):
    """What `adapt` did. `after` is from rows that the change had not seen."""

    level: str  # "labelled rows", "calibration", "head" or "top layers"
    data: str
    fingerprint: str
    rows: int
    sarcastic: int
    precision: float | None  # that the threshold is for; None is the best F1
    before: Scores
    after: Scores
    sentiment: SentimentAdaptation | None = None


class Manifest(Settings):
    format_version: int = FORMAT_VERSION
    # All that is done to a sample, in order. Each names its kind under "step"; see `steps/`.
    steps: list[dict[str, Any]] = Field(min_length=1)
    threshold: float | None = Field(None, ge=0, le=1)  # None leaves it at a half, or to a member
    backend: Literal["torch", "onnx"] = "torch"
    # Dynamic int8 finds its scales anew for each batch.
    precision: Literal["fp32", "int8", "dynamic int8"] = "fp32"
    # How its network is built and was trained. A router or a cascade has none of its own.
    config: Config | None = None
    state: dict[str, dict[str, Any]] = {}  # for each stream, what its preparer learned
    data: TrainingData = TrainingData()
    libraries: dict[str, str] = {}
    metrics: dict[str, dict[str, float | None]] = {}
    adaptation: Adaptation | None = None

    def step(self, kind: str) -> dict[str, Any] | None:
        """The last step of this kind."""
        return next((each for each in reversed(self.steps) if each.get("step") == kind), None)

    @property
    def base_rate(self) -> float | None:
        return (self.step("calibration") or {}).get("base_rate")
