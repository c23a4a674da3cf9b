"""The lines that `dialogue` learns from, and its scores on a show that it left out."""

from pathlib import Path

from deadpan.config import Config
from deadpan.data.dataset import load_dataset
from deadpan.data.labelled import Dataset
from deadpan.training.configure import supplies
from deadpan.training.crossval import cross_validate

RESERVED_SHOW = "SV"
# The other two shows are nearly all sarcastic, so nothing can be measured on them.
JUDGED_SHOWS = ("BBT", "FRIENDS", "HOUSE")


def lines_with_sound(data: Path) -> Dataset:
    corpus = load_dataset(f"mustard++:{data / 'mustard'}").without_groups(RESERVED_SHOW)
    lines = corpus.samples + load_dataset(f"mustard++:{data / 'house'}").samples
    return Dataset("MUStARD++ and House", {"all": [s for s in lines if supplies(s, "audio")]})


def reserved_lines(data: Path) -> Dataset:
    """Only for the report: nothing is trained or chosen on them."""
    corpus = load_dataset(f"mustard++:{data / 'mustard'}")
    return corpus.filter(lambda line: line.group == RESERVED_SHOW)


def across_shows(dataset: Dataset, config: Config) -> dict:
    folds = cross_validate(dataset, config, "group").folds
    return {fold.split: fold for fold in folds if fold.split in JUDGED_SHOWS}
