"""Models on the pixels of Memotion: each is trained, saved, loaded and scored."""

import argparse
import random
import tempfile
from pathlib import Path

from deadpan import Detector, evaluate, train
from deadpan.data.dataset import load_dataset
from deadpan.data.splits import with_splits
from recipes.figures import ranged, write_rows
from recipes.stage import show_progress

# The others share one small sample, since cmgcn and milnet take seconds to prepare each meme.
_ON_ALL_MEMES = "dmmd"
_MODELS = (_ON_ALL_MEMES, "dr-net", "incrossmgs", "hke", "multiview", "cmgcn", "milnet")
_FEW_MEMES = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    memes = load_dataset(parser.parse_args().data / "memotion" / "memes.csv")
    few = load_dataset(random.Random(0).sample(memes.samples, _FEW_MEMES))
    show_progress()
    table = []
    for name in _MODELS:
        dataset = with_splits(memes if name == _ON_ALL_MEMES else few, 0)
        with tempfile.TemporaryDirectory() as folder:
            log = train(dataset, folder, architecture=name, modalities="text,image").log
            result = evaluate(Detector.load(folder), dataset)
        sizes = f"{len(dataset.splits['train']):,}; {len(result.samples)}"
        losses = f"{log[0]['loss']:.2f}; {log[-1]['loss']:.2f}"
        auc = ranged(result["auc"], result.intervals["auc"], 2)
        table.append([f"`{name}`", sizes, losses, auc])
    columns = ["Model", "Training memes; test memes", "First loss; last loss", "AUC (95% interval)"]
    write_rows("memes", columns, table)


if __name__ == "__main__":
    main()
