"""Which items an export keeps, and how they are split."""

import random
from collections import Counter
from dataclasses import dataclass, field

from deadpan.apps.corpus.labelling.rounds import Standing, State
from deadpan.apps.scan.speakers import is_numbered
from deadpan.data.folds import make_folds
from deadpan.data.labelled import Dataset
from deadpan.data.splits import hold_out, with_splits
from deadpan.errors import InputError, warn
from deadpan.io.cells import UNUSED
from deadpan.sample import Sample

DEPENDENT, FOLD, INDEPENDENT = "split", "speaker_dependent_fold", "speaker_independent_split"

_FOLDS = 5
_UNSEEN_TEST_SHARE, _UNSEEN_VALID_SHARE = 0.2, 0.125


@dataclass
class Splits:
    """For each split column that could be made, each id's part; and a note on every column."""

    columns: dict[str, dict[str | None, str]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)


def select(
    standings: list[Standing], balanced: bool, min_labels: int, seed: int
) -> tuple[list[Standing], dict[str, int]]:
    """The items to export, in their first order, and how many are left out for each reason."""
    states = Counter(standing.state for standing in standings)
    left_out = {state.value: states[state] for state in State if state != State.SETTLED}
    settled = [standing for standing in standings if standing.state == State.SETTLED]
    kept = [standing for standing in settled if standing.people >= min_labels]
    left_out["too_few_labels"] = len(settled) - len(kept)
    if not kept:
        reasons = describe_left_out(left_out) or "the corpus is empty"
        raise InputError(f"no item has a settled label ({reasons}); label or adjudicate some first")
    chosen = _balance(kept, seed) if balanced else kept
    left_out["balancing"] = len(kept) - len(chosen)
    return chosen, left_out


def describe_left_out(left_out: dict[str, int]) -> str:
    words = {"too_few_labels": "with too few labels", "balancing": "for balance"}
    words["example"] = "shown as examples"
    return ", ".join(f"{n:,} {words.get(reason, reason)}" for reason, n in left_out.items() if n)


def _balance(standings: list[Standing], seed: int) -> list[Standing]:
    """All sarcastic items and as many others, preferring those that more annotators agree on."""
    ranked = random.Random(seed).sample(standings, len(standings))
    ranked.sort(key=lambda each: sum(x == each.label for x in each.labels.values()), reverse=True)
    sarcastic, others = ([each for each in ranked if each.label == label] for label in (1, 0))
    size = min(len(sarcastic), len(others))
    if not size:
        raise InputError("every settled item has the same label, so there is nothing to balance")
    if size < len(sarcastic):
        warn(f"sarcastic items outnumber the others, so {len(sarcastic) - size:,} are left out")
    kept = {each.item.number for each in sarcastic[:size] + others[:size]}
    return [standing for standing in standings if standing.item.number in kept]


def make_splits(samples: list[Sample], seed: int) -> Splits:
    """Each kind of split that the data allows."""
    splits = Splits()
    dataset = Dataset("the export", {"all": samples})
    for column, make in ((DEPENDENT, _dependent), (FOLD, _folds), (INDEPENDENT, _independent)):
        try:
            parts, splits.notes[column] = make(dataset, seed)
        except InputError as error:
            splits.notes[column] = f"Not made: {error}."
            continue
        splits.columns[column] = {each.id: name for name, part in parts.items() for each in part}
    return splits


def _dependent(dataset: Dataset, seed: int) -> tuple[dict[str, list[Sample]], str]:
    note = "Speaker-dependent: stratified, with duplicates together. `train` uses this one."
    return with_splits(dataset, seed).splits, note


def _folds(dataset: Dataset, seed: int) -> tuple[dict[str, list[Sample]], str]:
    folds = make_folds(dataset, "stratified", _FOLDS, seed)
    note = "Speaker-dependent, as in the paper: the stratified fold in which the item is tested."
    return {str(number): fold.test for number, fold in enumerate(folds, 1)}, note


def _independent(dataset: Dataset, seed: int) -> tuple[dict[str, list[Sample]], str]:
    # One person has another number in each recording, so a number is no name.
    samples = [s.replace(speaker=None) if is_numbered(s.speaker) else s for s in dataset.samples]
    mostly_named = 2 * sum(bool(sample.speaker) for sample in samples) > len(samples)
    by = "speaker" if mostly_named and _several(samples, "speaker") else "group"
    if not _several(samples, by):
        raise InputError("it needs two named speakers and a name for most items, or two sources")
    rest, test = hold_out(samples, _UNSEEN_TEST_SHARE, seed, by)
    parts = {"train": rest, "test": test}
    if _several(rest, by):
        train, valid = hold_out(rest, _UNSEEN_VALID_SHARE, seed, by)
        if len({sample.label for sample in train}) > 1:
            parts = {"train": train, "valid": valid, "test": test}
    note = "Speaker-independent: no name is in two parts. Unnamed speakers count as one."
    if by == "group":
        note = "Too few speakers are named, so whole sources are held out in their place."
    placed = {sample.id for part in parts.values() for sample in part}
    if copies := [sample for sample in samples if sample.id not in placed]:
        parts[UNUSED] = copies
        note += f" An item that repeats a held-out one is `{UNUSED}`."
    return parts, note


def _several(samples: list[Sample], by: str) -> bool:
    return len({getattr(sample, by) for sample in samples} - {None}) > 1
