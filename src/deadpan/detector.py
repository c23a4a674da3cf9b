"""A detector: a list of steps over one backend."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from deadpan.backends.base import Backend
from deadpan.errors import DeadpanError, InputError
from deadpan.files import PathLike
from deadpan.hashing import digest
from deadpan.io.media.source import shared_clips
from deadpan.outputs import HEADS, SARCASM
from deadpan.prediction import Prediction, fields_of_heads
from deadpan.predictor import Judged, Predictor, as_sample, chunked
from deadpan.sample import MODALITIES, Sample
from deadpan.steps.base import Case, Kit, run_steps
from deadpan.steps.calibration import chance, check_base_rate, check_threshold, logit
from deadpan.steps.labels import Labels
from deadpan.store import downloads
from deadpan.store import folder as stored
from deadpan.store.cache import FeatureCache
from deadpan.store.manifest import Manifest
from deadpan.stored_detector import LoadOptions, StoredDetector

if TYPE_CHECKING:
    from deadpan.explain import Explanation


class Detector(StoredDetector, Predictor):
    """Judges posts and lines of dialogue. Get one from `Detector.load`, `train` or `adapt`.

    Threads may share it. A pickle or a deep copy of it refers to its files, and holds no weights.

    Attributes:
        card: The model card, in Markdown.
        manifest: What `config.json` holds; `manifest.metrics` has the scores of its training.
        steps: All that it does to a sample, in order.
        members: The detectors that its steps hand samples to, by name.
        log: A row for each epoch of its training.
    """

    def __init__(
        self,
        manifest: Manifest,
        backend: Backend | None = None,
        members: Mapping[str, Self] | None = None,
        *,
        options: LoadOptions | None = None,
        folder: Path | None = None,
    ) -> None:
        super().__init__(manifest, backend, members, options=options, folder=folder)
        self._picked: dict[tuple[Any, ...], Detector] = {}  # members, by what was asked of it
        usable = {name for step in self.steps for name in step.reads(self.members)}
        usable |= manifest.config.inputs if manifest.config else set()
        self._modalities = tuple(name for name in MODALITIES if name in usable)
        # A video supplies its sound track, and a speaker tells whose the earlier turns are.
        accepted = usable | {"speaker"} | ({"video"} if "audio" in usable else set())
        self._ignored = [name for name in MODALITIES if name not in accepted]
        self._kit = Kit(self._backend, self.members, self._modalities, self.options.ocr)

    @classmethod
    def load(
        cls,
        name: PathLike = stored.DEFAULT,
        *,
        device: str | None = None,
        threshold: float | None = None,
        base_rate: float | None = None,
        revision: str | None = None,
        local_files_only: bool = False,
        batch_size: int | None = None,
        ocr: bool = True,
        fingerprint: str | None = None,
        lazy: bool = False,
    ) -> Detector:
        """Load a detector.

        Args:
            name: A bundled detector's name, a folder or a hub id. The default, "auto", sends each
                sample to the bundled detector that suits it.
            device: "cpu", "cuda", "cuda:1" or "mps", for every network that it runs. By default it
                takes the best one present. An int8 export always runs on the CPU.
            threshold: The probability from which a verdict is sarcastic. Default: its own.
            base_rate: The share of sarcasm that you expect; probabilities are corrected for it.
            revision: The branch, tag or commit of a hub id.
            local_files_only: Never use the network, now or for an encoder that is needed later.
            batch_size: The most samples that a network takes at once.
            ocr: If false, the words in pictures are left unread.
            fingerprint: Refuse the detector unless, with these options, it has this fingerprint.
            lazy: Open its networks only at the first sample, so that a fault in them shows then.

        Raises:
            InputError: There is no such detector or device, or a value is out of range.
            DeadpanError: A download failed, a library that it needs is not installed, or the
                fingerprint is another.
        """
        if batch_size is not None and batch_size < 1:
            raise InputError(f"`batch_size` must be 1 or more, not {batch_size}")
        where = name if isinstance(name, str) else Path(name)
        options = LoadOptions(where, revision, device, local_files_only, batch_size, ocr)
        detector = cls._open(options)
        detector._threshold = check_threshold(threshold)
        detector._base_rate = check_base_rate(base_rate)
        if fingerprint not in (None, fingerprint and detector.fingerprint):
            raise DeadpanError(
                f"{name} has the fingerprint {detector.fingerprint}, not {fingerprint}; load the "
                "detector that you meant, with the same threshold, base rate and `ocr`"
            )
        if not lazy:
            detector._open_networks()
        return detector

    def judge(self, samples: Sequence[Sample], cache: bool = False) -> list[Judged]:
        """The verdict or the error of each sample in one chunk, which fits in memory."""
        with shared_clips(samples) as opened:
            cases = list(map(Case.of, opened))
            self.run(cases, self._cache if cache else None)
            return [case.error or self._conclude(case) for case in cases]

    def run(
        self, cases: Sequence[Case], cache: FeatureCache | None = None, also: Collection[str] = ()
    ) -> None:
        """Take `cases` through the steps. `also` names further outputs to get."""
        wanted = {*also, *(name for step in self.steps for name in step.needs)}
        with downloads.offline(self.options.local_files_only):
            run_steps(self.steps, cases, replace(self._kit, cache=cache, wanted=wanted))
        for case in cases:
            if self.manifest.threshold is not None:
                case.threshold = self.manifest.threshold
            if self.manifest.config:
                ignored = filter(case.sample.has, self._ignored)
                case.warnings[:0] = [
                    f"this detector cannot use {n}; it was ignored" for n in ignored
                ]

    def _conclude(self, case: Case) -> Judged:
        log_odds = float(case.outputs[SARCASM][0, 0])
        if not math.isfinite(log_odds):
            return InputError("the model gave no number for this input; check its media")
        if self._base_rate is not None:
            log_odds += logit(self._base_rate) - logit(case.base_rate)
        probability = chance(log_odds)
        heads = {name: case.outputs[name][0].tolist() for name in HEADS if name in case.outputs}
        return Prediction(
            probability >= (case.threshold if self._threshold is None else self._threshold),
            probability,
            tuple(name for name in MODALITIES if name in case.used),
            warnings=tuple(dict.fromkeys(case.warnings)),
            log_odds=log_odds,
            **case.found,
            **fields_of_heads(heads),
        )

    def cases(
        self, samples: Iterable[Sample], cache: bool = False, also: Collection[str] = ()
    ) -> Iterable[Case]:
        """Each sample as the last step leaves it, for those who work on the outputs themselves."""
        for chunk in chunked(samples):
            with shared_clips(chunk) as opened:
                cases = list(map(Case.of, opened))
                self.run(cases, self._cache if cache else None, also)
            yield from cases

    def pick(self, sample: Sample) -> Detector:
        """The detector that judges `sample`: itself, unless it is a router."""
        if (chosen := self.steps[-1].pick(sample)) is None:
            return self
        if (key := (chosen, self._threshold, self._base_rate)) not in self._picked:
            self._picked[key] = self.asked_alike(self.members[chosen])
        return self._picked[key].pick(sample)

    def giver_of(self, verdict: Prediction, sample: Sample) -> Detector:
        """The one that gave `verdict`. Of a cascade, only the verdict tells which member it was."""
        picked = self.pick(sample)
        if not (cascade := picked.manifest.step("cascade")):
            return picked
        quick, careful = (
            picked.asked_alike(picked.members[cascade[m]]) for m in ("quick", "careful")
        )
        (own,) = careful.judge([sample])
        is_careful = isinstance(own, Prediction) and abs(own.log_odds - verdict.log_odds) < 1e-4
        return (careful if is_careful else quick).giver_of(verdict, sample)

    def explain(self, sample: Sample | str) -> Explanation:
        """Find what drove the verdict on a Sample or a text.

        Returns:
            The verdict, with a weight for each word, tag, region, span of sound and earlier turn.

        Raises:
            InputError: As `predict` does.
        """
        from deadpan.explain import explain

        return explain(self, as_sample(sample))

    @cached_property
    def _cache(self) -> FeatureCache:
        return FeatureCache()

    @property
    def modalities(self) -> tuple[str, ...]:
        """The inputs that it can use."""
        return self._modalities

    @property
    def heads(self) -> set[str]:
        """The outputs beside sarcasm that it gives, for some samples at least."""
        own = {*(self.manifest.config.heads if self.manifest.config else ())}
        own |= {step["output"] for step in self.manifest.steps if step.get("output") in HEADS}
        return own.union(*(member.heads for member in self.members.values()))

    @property
    def has_labels(self) -> bool:
        """Whether it remembers a person's labels, as `adapt` leaves it."""
        return bool(self.manifest.step("labels")) or any(
            m.has_labels for m in self.members.values()
        )

    def remembers(self, sample: Sample) -> bool:
        """Whether it or a member holds a person's label for `sample`."""
        own = any(isinstance(step, Labels) and step.holds(sample) for step in self.steps)
        return own or any(member.remembers(sample) for member in self.members.values())

    @property
    def threshold(self) -> float:
        """The probability from which a verdict is sarcastic. It may be set."""
        given = (self._threshold, self.manifest.threshold, self._main.manifest.threshold, 0.5)
        return next(value for value in given if value is not None)

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._threshold = check_threshold(value)

    @property
    def base_rate(self) -> float:
        """The share of sarcasm that its probabilities assume."""
        return self._base_rate or self.manifest.base_rate or self._main.manifest.base_rate or 0.5

    @property
    def fingerprint(self) -> str:
        """Equal only for detectors that give the same verdicts."""
        own = [self._identity, self.threshold, self.base_rate, self.options.ocr]
        asked = [self._threshold, self._base_rate]  # which overrule those of every member
        return digest(own + asked if self.members and asked != [None, None] else own)

    def __repr__(self) -> str:
        kind = self.config.architecture if self.manifest.config else self.steps[-1].step
        return f"<Detector {kind} on {', '.join(self.modalities)}>"
