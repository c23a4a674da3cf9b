"""Rebuild the bundled `dialogue` detector and its card. Run it again whenever `post` changes."""

import argparse
import shutil
from pathlib import Path

from deadpan import Detector, evaluate
from deadpan.export import export
from deadpan.replacing import LEDGER
from deadpan.store.folder import BUNDLED_FOLDER
from deadpan.training.configure import build_config
from deadpan.training.fit import fit
from recipes import figures
from recipes.borrowing import borrow_weights
from recipes.corpora import HERE
from recipes.shows import across_shows, lines_with_sound, reserved_lines

_WORDS_ALONE = {"modalities": ["text", "verdict"], "model.shares": None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    dataset = lines_with_sound(data := parser.parse_args().data)
    config = build_config(config=HERE / "dialogue.yaml")
    detector = fit(config, dataset.samples, source=dataset)
    fitted_on = detector.manifest.libraries | {"post": Detector.load("post").backend.fingerprint}
    steps = [s | {"member": "post"} if "member" in s else s for s in detector.manifest.steps]
    detector.members = {"post": detector.members["verdict"]}
    detector = detector.changed(libraries=fitted_on, steps=steps)

    words = config.changed(_WORDS_ALONE).changed({"model.shares": {"text": 1, "verdict": 1}})
    detector.card = figures.card(
        "dialogue",
        shows=across_shows(dataset, config),
        words=across_shows(dataset, words),
        lines=len(dataset.samples),
        reserved=evaluate(detector, reserved_lines(data), "all"),
    )
    folder = BUNDLED_FOLDER / "dialogue"
    shutil.rmtree(folder)
    export(detector, folder, "fp32", dataset.samples[:16], keep_original=True)
    shutil.rmtree(folder / "post")  # it is beside this one
    (folder / LEDGER).unlink()
    for stream in ("text", "audio"):
        borrow_weights(folder / f"{stream}.onnx", detector.config.streams[stream])


if __name__ == "__main__":
    main()
