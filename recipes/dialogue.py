"""Rebuild the bundled `dialogue` detector and its card. Run it again whenever `post` changes."""

import argparse
import shutil
from pathlib import Path

from jinja2 import StrictUndefined, Template

from deadpan import Detector
from deadpan.data.dataset import load_dataset
from deadpan.data.labelled import Dataset
from deadpan.detector.storage import BUNDLED_FOLDER
from deadpan.training.configure import build_config, supplies
from deadpan.training.crossval import cross_validate
from deadpan.training.fit import fit

HERE = Path(__file__).parent
RESERVED_SHOW = "SV"
# The other two shows are nearly all sarcastic, so nothing can be measured on them.
JUDGED_SHOWS = ("BBT", "FRIENDS", "HOUSE")


def lines_with_sound(data: Path) -> Dataset:
    corpus = load_dataset(f"mustard++:{data / 'mustard'}").without_groups(RESERVED_SHOW)
    lines = corpus.samples + load_dataset(f"mustard++:{data / 'house'}").samples
    return Dataset("MUStARD++ and House", {"all": [s for s in lines if supplies(s, "audio")]})


def across_shows(dataset: Dataset, settings: dict) -> dict:
    """Each show's scores from a model that did not see it."""
    config = build_config(config=HERE / "dialogue.yaml", settings=settings)
    folds = cross_validate(dataset, config, "group").folds
    return {fold.split: fold for fold in folds if fold.split in JUDGED_SHOWS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--compare", action="store_true", help="only score each stream alone")
    arguments = parser.parse_args()
    dataset = lines_with_sound(arguments.data)
    if arguments.compare:
        for stream in ("text", "verdict", "audio", "prosody", "context"):
            shows = across_shows(dataset, {"modalities": stream, "model.shares": None})
            print(stream, {show: round(fold["auc"], 3) for show, fold in shows.items()}, flush=True)
        return

    detector = fit(build_config(config=HERE / "dialogue.yaml"), dataset.samples, source=dataset)
    fitted_on = detector.manifest.libraries | {"post": Detector.load().engine.fingerprint}
    detector.manifest = detector.manifest.model_copy(update={"libraries": fitted_on})
    source = (HERE / "dialogue_card.md.jinja").read_text(encoding="utf-8")
    detector.card = Template(source, undefined=StrictUndefined, trim_blocks=True).render(
        shows=across_shows(dataset, {}), lines=len(dataset.samples)
    )
    shutil.rmtree(detector.save(BUNDLED_FOLDER / "dialogue") / "verdict")  # `post` is beside it


if __name__ == "__main__":
    main()
