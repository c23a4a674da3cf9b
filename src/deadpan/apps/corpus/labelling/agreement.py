"""How far annotators agree: Cohen's kappa for each pair, and Krippendorff's alpha for all.

A coefficient is None where it is undefined: when every label concerned is of one class, chance
alone explains the agreement.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from deadpan.apps.corpus.store import Corpus

Unit = Mapping[str, int]  # the labels of one item, by annotator

# Someone who catches up during a partial round belongs with the others' answers in the full one.
_LAST_FULL = "(SELECT max(number) FROM rounds WHERE NOT partial AND number <= this.round)"
_COUNTED_IN = f"""
    CASE WHEN (round, item) IN (SELECT round, item FROM round_items) OR EXISTS (
        SELECT 1 FROM labels WHERE item = this.item AND person = this.person
        AND round >= {_LAST_FULL} AND round < this.round
    ) THEN round ELSE {_LAST_FULL} END
"""


@dataclass(frozen=True)
class PairAgreement:
    annotators: tuple[str, str]
    items: int
    observed: float
    kappa: float | None


@dataclass(frozen=True)
class Agreement:
    """`kappa` is the mean over the pairs where it is defined. `items` have two labels or more."""

    items: int
    kappa: float | None
    alpha: float | None
    pairs: list[PairAgreement]


@dataclass(frozen=True)
class RoundAgreement:
    round: int
    overall: Agreement
    sources: dict[str, Agreement]
    is_partial: bool = False

    def to_dict(self) -> dict[str, Any]:
        sources = [{"source": name, **asdict(part)} for name, part in self.sources.items()]
        return {"round": self.round, **asdict(self.overall), "sources": sources}


def cohen_kappa(counts: Counter[tuple[int, int]]) -> float | None:
    """κ = 1 − observed disagreement / chance disagreement, from counts of (first, second)."""
    total = counts.total()
    first = counts[1, 0] + counts[1, 1]
    second = counts[0, 1] + counts[1, 1]
    chance = first * (total - second) + second * (total - first)
    return 1 - total * (counts[0, 1] + counts[1, 0]) / chance if chance else None


def krippendorff_alpha(units: Iterable[Unit]) -> float | None:
    """α = 1 − (n − 1) · o₀₁ / (n₀ · n₁), the nominal form for two classes."""
    ones = zeros = 0
    mismatches = 0.0
    for unit in units:
        if len(unit) > 1:
            yes = sum(unit.values())
            no = len(unit) - yes
            ones += yes
            zeros += no
            mismatches += yes * no / (len(unit) - 1)
    return 1 - (ones + zeros - 1) * mismatches / (ones * zeros) if ones and zeros else None


def agreement_of(units: list[Unit]) -> Agreement:
    tables: dict[tuple[str, str], Counter[tuple[int, int]]] = defaultdict(Counter)
    for unit in units:
        for first, second in combinations(sorted(unit), 2):
            tables[first, second][unit[first], unit[second]] += 1
    pairs = [
        PairAgreement(
            names,
            counts.total(),
            (counts[0, 0] + counts[1, 1]) / counts.total(),
            cohen_kappa(counts),
        )
        for names, counts in sorted(tables.items())
    ]
    kappas = [pair.kappa for pair in pairs if pair.kappa is not None]
    return Agreement(
        items=sum(len(unit) > 1 for unit in units),
        kappa=fmean(kappas) if kappas else None,
        alpha=krippendorff_alpha(units),
        pairs=pairs,
    )


def agreement_by_round(corpus: Corpus) -> list[RoundAgreement]:
    """Each round that has labels, oldest first. Rulings and the owner's examples do not count."""
    rows = corpus.execute(
        f"SELECT {_COUNTED_IN}, source, item, name, label FROM labels AS this "
        "JOIN items ON items.number = item JOIN people ON people.number = person "
        "WHERE NOT is_example"
    )
    partial = {number for (number,) in corpus.execute("SELECT number FROM rounds WHERE partial")}
    rounds: dict[int, dict[str, dict[int, dict[str, int]]]] = {}
    for number, source, item, name, label in rows:
        rounds.setdefault(number, {}).setdefault(source, {}).setdefault(item, {})[name] = label
    return [
        RoundAgreement(
            number,
            agreement_of([unit for units in sources.values() for unit in units.values()]),
            {name: agreement_of(list(sources[name].values())) for name in sorted(sources)},
            number in partial,
        )
        for number, sources in sorted(rounds.items())
    ]


def agreement_summary(rounds: list[RoundAgreement]) -> dict[str, Any]:
    """The JSON form: the latest round's figures, and then every round's."""
    latest = rounds[-1] if rounds else RoundAgreement(1, agreement_of([]), {})
    return {**latest.to_dict(), "rounds": [each.to_dict() for each in rounds]}


def agreement_tables(rounds: list[RoundAgreement]) -> list[tuple[list[str], list[list[object]]]]:
    """Columns and rows for a person: one table of rounds and sources, and one of pairs."""
    parts: list[tuple[str, str, Agreement]] = []
    for each in rounds:
        number = f"{each.round}{' (disagreements)' * each.is_partial}"
        parts.append((number, "all", each.overall))
        if len(each.sources) > 1:
            parts += [(number, name, part) for name, part in each.sources.items()]
    means: list[list[object]] = [
        [number, source, part.items, _shown(part.kappa), _shown(part.alpha)]
        for number, source, part in parts
    ]
    pairs: list[list[object]] = [
        [
            number,
            source,
            " & ".join(pair.annotators),
            pair.items,
            f"{pair.observed:.1%}",
            _shown(pair.kappa),
        ]
        for number, source, part in parts
        for pair in part.pairs
    ]
    return [
        (["round", "source", "items", "mean kappa", "alpha"], means),
        (["round", "source", "pair", "items", "agreed", "kappa"], pairs),
    ]


def _shown(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
