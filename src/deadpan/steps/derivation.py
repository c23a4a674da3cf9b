"""What the steps share that fill one part of a sample from another, which is slow."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from deadpan.backends.providers import core_count
from deadpan.encoders.base import Arrays
from deadpan.errors import InputError
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Step
from deadpan.store.cache import cache_key

_MOST_PICTURES_AT_ONCE = 4  # each may be held at full size


class Derivation(Step):
    """Works once on each distinct input, through the cache if there is one."""

    def identify(self, sample: Sample, kit: Kit) -> str | None:
        """A string that is equal only for equal input, or None if there is nothing to do."""
        raise NotImplementedError

    def derive(self, samples: Sequence[Sample], kit: Kit) -> Sequence[Arrays | InputError]:
        """For each of some distinct samples, what it makes, in a form that can be cached."""
        raise NotImplementedError

    def apply(self, case: Case, arrays: Arrays) -> None:
        """Fill the part in, through `Sample.enriched`."""
        raise NotImplementedError

    def signature(self, kit: Kit) -> str:
        """Equal only for steps that derive equal arrays."""
        raise NotImplementedError

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        waiting: dict[str, list[Case]] = {}
        for case in cases:
            try:
                if identity := self.identify(case.sample, kit):
                    waiting.setdefault(identity, []).append(case)
            except InputError as error:
                case.error = error
        distinct = {identity: equal[0].sample for identity, equal in waiting.items()}
        for identity, made in self._recall_or_derive(distinct, kit).items() if waiting else ():
            for case in waiting[identity]:
                if isinstance(made, InputError):
                    case.error = made
                else:
                    self.apply(case, made)

    def _recall_or_derive(
        self, samples: dict[str, Sample], kit: Kit
    ) -> dict[str, Arrays | InputError]:
        if (cache := kit.cache) is None:
            return dict(zip(samples, self.derive(list(samples.values()), kit), strict=True))
        signature = self.signature(kit)
        keys = {identity: cache_key(signature, identity) for identity in samples}
        known = {identity: found for identity, key in keys.items() if (found := cache.get(key))}
        if not (new := {i: sample for i, sample in samples.items() if i not in known}):
            return dict(known)
        made = dict(zip(new, self.derive(list(new.values()), kit), strict=True))
        cache.put({keys[i]: a for i, a in made.items() if not isinstance(a, InputError)})
        return {**known, **made}


def on_each_picture(
    work: Callable[[Sample], Arrays], samples: Sequence[Sample]
) -> list[Arrays | InputError]:
    """`work` on several cores. A bad picture gives its error, and the rest go on."""

    def attempt(sample: Sample) -> Arrays | InputError:
        try:
            return work(sample)
        except InputError as error:
            return error

    with ThreadPoolExecutor(min(core_count(), _MOST_PICTURES_AT_ONCE), "deadpan-picture") as pool:
        return list(pool.map(attempt, samples))
