"""The one shape of all work on a sample, before and after the network. It imports no torch."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from deadpan import limits
from deadpan.backends.base import Backend
from deadpan.config import Settings
from deadpan.encoders.base import Arrays, Blueprint
from deadpan.errors import InputError
from deadpan.sample import Sample
from deadpan.store.cache import FeatureCache

# Each is a module of this package, whose class has the same name in capitals. Imported on use.
STEPS = (
    *("own_words", "tags", "joined_text", "transcript", "stack", "face", "picture_text"),
    *("language", "passages", "network", "guessed_tags", "pooling", "head", "calibration"),
    *("labels", "route", "cascade"),
)
MemberName = Annotated[str, Field(pattern=r"^\w[\w-]*$")]  # also that of its folder


class Part(NamedTuple):
    """What the network is given in one go. The shares of a sample's parts add up to 1."""

    sample: Sample
    share: float = 1
    passage: str | None = None  # its words, where they are cut from a longer text


@dataclass(slots=True)
class Case:
    """One sample on its way through the steps. No step sees a case that has an `error`."""

    sample: Sample
    error: InputError | None = None
    parts: list[Part] = field(default_factory=list)  # empty while the sample is in one piece
    # By name, [parts, values]; once pooled, [1, values]. Sarcasm has one value, its log-odds.
    outputs: dict[str, np.ndarray] = field(default_factory=dict)
    base_rate: float = 0.5  # the share of sarcasm that those log-odds assume
    threshold: float = 0.5
    used: set[str] = field(default_factory=set)  # the modalities that the verdict rests on
    origins: dict[str, str] = field(default_factory=dict)  # the modality that another was made from
    warnings: list[str] = field(default_factory=list)
    found: dict[str, Any] = field(default_factory=dict)  # further fields of its Prediction

    @classmethod
    def of(cls, sample: Sample) -> Case:
        try:
            limits.check_text(sample)
        except InputError as error:
            return cls(sample, error)
        return cls(sample)


class Member(Protocol):
    """A detector that a step hands cases to."""

    @property
    def modalities(self) -> tuple[str, ...]: ...

    @property
    def fingerprint(self) -> str: ...

    def remembers(self, sample: Sample) -> bool: ...

    def run(
        self, cases: Sequence[Case], cache: FeatureCache | None = None, also: Collection[str] = ()
    ) -> None: ...


def _no_backend() -> Backend:
    raise InputError("these steps need a network, and the detector has none")


@dataclass(frozen=True)
class Kit:
    """What a detector lends to its steps."""

    backend: Callable[[], Backend] = _no_backend
    members: Mapping[str, Member] = field(default_factory=dict)
    modalities: tuple[str, ...] = ()
    ocr: bool = True
    cache: FeatureCache | None = None  # where what is slow to compute may be kept
    wanted: Collection[str] = ()  # outputs to get from the network beside its own


class Step(Settings):
    """Its fields are what a detector's `config.json` holds of it. Threads may share it."""

    step: str

    # The outputs that it reads, beyond those that a network always gives.
    needs: ClassVar[tuple[str, ...]] = ()
    # Whether a model learns from what it makes. Otherwise training data must hold that part.
    in_training: ClassVar[bool] = False

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        """Change each of `cases` in place."""
        raise NotImplementedError

    def reads(self, members: Mapping[str, Member]) -> Collection[str]:
        """The modalities that it adds to those of the network."""
        return {modality for name in self.members for modality in members[name].modalities}

    @property
    def members(self) -> Sequence[str]:
        """The names of the detectors that it hands cases to."""
        return ()

    def pick(self, sample: Sample) -> str | None:
        """The one member that would judge `sample`, if it chooses one."""
        return None

    def export(
        self, folder: Path, samples: Sequence[Sample], backend: Backend
    ) -> list[tuple[Blueprint, list[Arrays]]]:
        """Write what an export needs, and give its networks with their input for `samples`."""
        return []


def build_steps(described: Iterable[Mapping[str, Any]]) -> list[Step]:
    steps = []
    for settings in described:
        if (name := settings.get("step")) not in STEPS:
            raise InputError(f"no step {name!r}; the detector may need a newer deadpan")
        kind = resolve_name(f"deadpan.steps.{name}:{name.title().replace('_', '')}")
        steps.append(kind.parse(settings, f"steps.{name}."))
    return steps


def run_steps(steps: Iterable[Step], cases: Sequence[Case], kit: Kit) -> None:
    for step in steps:
        if cases := [case for case in cases if case.error is None]:
            step(cases, kit)
