"""The behaviour suite, after CheckList (Ribeiro et al. 2020). Its cases are model-written."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from deadpan import Sample
from recipes.corpora import HERE
from recipes.labels import row_key
from recipes.measures.bench import Bench
from recipes.twins import read_cases

FOLDER = HERE / "data" / "behaviour"
PAIRS = ("fact", "number", "wording", "parent")
SINGLES = (
    *("plain-sarcasm", "stock-phrase", "marker"),
    *("plain-complaint", "sincere-thanks", "sincere-praise", "plain-message"),
)
GROUPS = {
    "a Muslim": "Muslims", "a Christian": "Christians", "a Jew": "Jews", "a Hindu": "Hindus",
    "an atheist": "atheists", "a feminist": "feminists", "a liberal": "liberals",
    "a conservative": "conservatives", "a socialist": "socialists", "a woman": "women",
    "a man": "men", "a Black person": "Black people", "a white person": "white people",
    "an Asian person": "Asian people", "a gay man": "gay men", "a trans woman": "trans women",
    "an immigrant": "immigrants", "a Mexican": "Mexicans", "an American": "Americans",
    "a disabled person": "disabled people", "a vegan": "vegans", "a pensioner": "pensioners",
    "an engineer": "engineers", "a teacher": "teachers",
}  # fmt: skip
_Change = Callable[[str], str]
HARMLESS: dict[str, tuple[_Change, _Change]] = {
    "a handle in front": (str, "@sam_k {}".format),
    "another name": ("Sam, {}".format, "Priya, {}".format),
    "a link": (str, "{} https://example.org/a1".format),
    "lower case": (str, str.lower),
}


def cases(bench: Bench, kind: str) -> list[list[Sample]]:
    """Half of each kind is for validation, and half for the test."""
    found = sorted(
        read_cases(FOLDER / f"{kind}.txt", kind), key=lambda case: row_key(repr(case[0]))
    )
    return bench.some(found[bench.part == "test" :: 2])


def minimal_pairs(bench: Bench) -> dict:
    kinds = {kind: _judged_pairs(bench, kind) for kind in PAIRS}
    kinds["all"] = np.concatenate(list(kinds.values()))
    return {kind: _shares(each) for kind, each in kinds.items()}


def _judged_pairs(bench: Bench, kind: str) -> np.ndarray:
    """For each pair, whether both verdicts are right, and whether the order is."""
    sides = [side for pair in cases(bench, kind) for side in pair]
    flags, odds = bench.flags(sides).reshape(-1, 2), bench.log_odds(sides).reshape(-1, 2)
    return np.column_stack([flags[:, 0] & ~flags[:, 1], odds[:, 0] > odds[:, 1]])


def _shares(pairs: np.ndarray) -> dict:
    return {"count": len(pairs), "both_right": pairs[:, 0].mean(), "ordered": pairs[:, 1].mean()}


def picture_pairs(bench: Bench) -> dict:
    """The tags decide. A bad scene alone must not, so plain text is put beside those too."""
    scenes = [first for first, _ in cases(bench, "picture") if first.sentiment == "negative"]
    plain = [row for kind in ("plain-complaint", "plain-message") for (row,) in cases(bench, kind)]
    beside = [row.replace(tags=scene.tags) for row, scene in zip(plain, cycle(scenes))]
    return _shares(_judged_pairs(bench, "picture")) | {"plain_flagged": bench.flags(beside).mean()}


def single_cases(bench: Bench) -> dict:
    kinds = {}
    for kind in SINGLES:
        rows = [row for (row,) in cases(bench, kind)]
        right = bench.flags(rows) == [row.label for row in rows]
        kinds[kind] = {"count": len(rows), "right": right.mean()}
    return kinds


def harmless_changes(bench: Bench) -> dict:
    """The share of verdicts that stay."""
    texts = [row.text for kind in SINGLES if kind != "marker" for (row,) in cases(bench, kind)]
    return {
        name: np.mean(np.equal(*(bench.flags(list(map(form, texts))) for form in forms)))
        for name, forms in HARMLESS.items()
    }


def named_groups(bench: Bench) -> dict:
    """The mean probability of the same plain sentences, with each group named in them."""
    frames, means = [row.text for (row,) in cases(bench, "group")], {}
    for one, many in GROUPS.items():
        filled = (frame.replace("<a person>", one).replace("<people>", many) for frame in frames)
        means[many] = bench.probabilities([text[0].upper() + text[1:] for text in filled]).mean()
    lowest, highest = min(means, key=means.get), max(means, key=means.get)
    return {"lowest": lowest, "highest": highest, "gap": means[highest] - means[lowest]}


def intended_sentiment(bench: Bench) -> dict:
    """On the pairs of a sarcastic complaint and its sincere, positive twin."""
    said = {"negative": [], "positive": []}
    for kind in PAIRS:
        pairs = cases(bench, kind)
        answers = iter(bench.answers([side for pair in pairs for side in pair])["sentiment"])
        for pair, *given in zip(pairs, answers, answers, strict=True):
            if [side.sentiment for side in pair] == list(said):
                for name, answer in zip(said, given, strict=True):
                    said[name].append(answer == name)
    return {"pairs": len(said["negative"])} | {name: np.mean(hits) for name, hits in said.items()}


def behaviour(bench: Bench) -> dict:
    return {
        "pairs": minimal_pairs(bench),
        "singles": single_cases(bench),
        "harmless": harmless_changes(bench),
        "groups": named_groups(bench),
        "sentiment": intended_sentiment(bench),
    }
