"""The graph, knowledge and CLIP models on the pixels of Memotion: trained, saved and scored."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from deadpan import Detector, evaluate, train
from deadpan.cli.output import print_table
from deadpan.data.dataset import load_dataset
from deadpan.data.splits import with_splits

_MODELS = ("dr-net", "incrossmgs", "hke", "multiview", "cmgcn", "milnet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--memes", type=int, default=300)
    parser.add_argument("--models", nargs="+", choices=_MODELS, default=_MODELS)
    asked = parser.parse_args()
    memes = load_dataset(asked.data / "memotion" / "memes.csv").samples
    dataset = with_splits(load_dataset(random.Random(0).sample(memes, asked.memes)), 0)
    table = []
    for name in asked.models:
        with tempfile.TemporaryDirectory() as folder:
            log = train(dataset, folder, architecture=name, modalities="text,image").log
            result = evaluate(Detector.load(folder), dataset)
        auc = "{:.2f} ({:.2f} to {:.2f})".format(result["auc"], *result.intervals["auc"])
        losses = (f"{epoch['loss']:.2f}" for epoch in (log[0], log[-1]))
        table.append([name, *losses, len(result.samples), auc])
        print(*table[-1], file=sys.stderr)  # the last two take minutes
    print_table(("model", "first loss", "last loss", "test memes", "AUC"), table)


if __name__ == "__main__":
    main()
