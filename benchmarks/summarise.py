"""How `summarise` grows with a made-up scored table, beside one pass of Python's CSV reader.

python -m benchmarks.summarise --rows 100000 1000000
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from benchmarks.processes import measure

_PLAIN_PASS = "import csv, sys; sum(1 for _ in csv.DictReader(open(sys.argv[1], newline='')))"


def write_rows(file: Path, count: int) -> None:
    draw = random.Random(0)
    with file.open("w") as table:
        table.write("text,product,created_at,sarcasm_probability,sarcasm_predicted\n")
        for row in range(count):
            when = f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}T10:{row % 60:02}:00Z"
            chance = draw.random()
            text = f'"Well, post {row} has about as many words in it as a short review has"'
            table.write(f"{text},p{row % 20},{when},{chance:.6f},{int(chance >= 0.5)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    for count in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            write_rows(table := Path(folder, "scored.csv"), count)
            by = ["--by", "product", "--by", "created_at:week", "--json"]
            ours, plain = (
                measure("-m", "deadpan", "summarise", table, *by),
                measure("-c", _PLAIN_PASS, table),
            )
        figures = {"seconds": ours.seconds, "peak_mb": ours.peak_mb, "plain_pass": plain.seconds}
        print(json.dumps({"rows": count, **figures}), flush=True)


if __name__ == "__main__":
    main()
