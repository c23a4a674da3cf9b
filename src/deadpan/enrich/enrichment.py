"""Builds the enrichers that a config lists, and runs them over batches."""

from collections.abc import Sequence
from functools import cached_property
from pkgutil import resolve_name

from deadpan.config import Config
from deadpan.encoders.base import Arrays
from deadpan.encoders.cache import FeatureCache, cache_key
from deadpan.enrich.base import Enricher, Host
from deadpan.errors import InputError
from deadpan.sample import Sample

# By their name in `Config.enrichers`; imported on use.
ENRICHERS = {
    "tags": "deadpan.enrich.tags:Tags",
    "picture_text": "deadpan.enrich.picture_text:PictureText",
    "joined_text": "deadpan.enrich.picture_text:JoinedText",
    "transcript": "deadpan.enrich.transcript:Transcript",
    "verdict": "deadpan.enrich.verdict:Verdict",
    "face": "deadpan.enrich.face:SpeakersFace",
}


class Enrichment:
    """Each enricher sees what those before it made."""

    def __init__(self, enrichers: Sequence[Enricher]) -> None:
        self.enrichers = list(enrichers)

    @classmethod
    def of(cls, config: Config, host: Host, training: bool = False) -> "Enrichment":
        kinds = {name: resolve_name(ENRICHERS[name]) for name in config.enrichers}
        wanted = [name for name, kind in kinds.items() if kind.in_training or not training]
        return cls([kinds[name](name, config.enrichers[name], host) for name in wanted])

    @cached_property
    def _cache(self) -> FeatureCache:
        return FeatureCache()

    def __call__(self, samples: Sequence[Sample], cache: bool = False) -> list[Sample | InputError]:
        """Each sample enriched, or the error that it caused."""
        results: list[Sample | InputError] = list(samples)
        for enricher in self.enrichers:
            waiting: dict[str, dict[int, Sample]] = {}
            for row, sample in enumerate(results):
                try:
                    if isinstance(sample, Sample) and (key := enricher.identify(sample)):
                        waiting.setdefault(key, {})[row] = sample
                except InputError as error:
                    results[row] = error
            distinct = {key: next(iter(equal.values())) for key, equal in waiting.items()}
            for key, made in self._derive(enricher, distinct, cache).items():
                for row, sample in waiting[key].items():
                    results[row] = (
                        made if isinstance(made, InputError) else enricher.apply(sample, made)
                    )
        return results

    def _derive(
        self, enricher: Enricher, samples: dict[str, Sample], cache: bool
    ) -> dict[str, Arrays | InputError]:
        signature = enricher.signature() if cache and samples else None
        keys = {name: cache_key(signature, name) for name in samples} if signature else {}
        known = {name: found for name, key in keys.items() if (found := self._cache.get(key))}
        new = {name: sample for name, sample in samples.items() if name not in known}
        made = dict(zip(new, enricher.derive(list(new.values())) if new else (), strict=True))
        if keys and made:
            self._cache.put({keys[n]: a for n, a in made.items() if not isinstance(a, InputError)})
        return {**known, **made}
