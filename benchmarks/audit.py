"""The audit's time on a data set, and its false alarms when the labels are shuffled.

python -m benchmarks.audit mmsd:DATA_DIR/mmsd --shuffles 3
"""

import argparse
import random
import time

from deadpan.data.dataset import Dataset, load_dataset
from deadpan.evaluation.audit import audit
from recipes.figures import write_rows


def shuffled(dataset: Dataset, seed: int, with_media: bool) -> Dataset:
    dropped = {} if with_media else {"image": None, "audio": None, "video": None}
    splits = {}
    for name, samples in dataset.splits.items():
        labels = random.Random(seed).sample([sample.label for sample in samples], len(samples))
        pairs = zip(samples, labels, strict=True)
        splits[name] = [sample.replace(label=label, **dropped) for sample, label in pairs]
    return Dataset(dataset.name, splits)


def shortcuts(dataset: Dataset) -> list[str]:
    return [finding.cue for finding in audit(dataset).findings if finding.kind == "shortcut"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--shuffles", type=int, default=3)
    parser.add_argument("--no-media", action="store_true", help="leave media out of the shuffles")
    options = parser.parse_args()
    started = time.perf_counter()
    dataset = load_dataset(options.data)
    found = shortcuts(dataset)
    seconds = time.perf_counter() - started
    alarms = [
        cue
        for seed in range(options.shuffles)
        for cue in shortcuts(shuffled(dataset, seed, not options.no_media))
    ]
    row = {
        "Time": f"{seconds:.0f} s",
        "Shortcuts found": str(len(found)),
        f"Shortcuts found on {options.shuffles} shuffles of the labels": str(len(alarms)),
    }
    write_rows("audit-speed", [*row], [[*row.values()]], ", ".join(alarms))


if __name__ == "__main__":
    main()
