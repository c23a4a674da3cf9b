"""The default detector beside what people would otherwise run.

python -m benchmarks.speed ../shared/data

Every job is a process of its own, with an empty cache and no repeated input. The two sides take
turns, and the medians are reported. Run it on a quiet machine.
"""

import argparse
import json
import platform
import re
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.processes import measure
from benchmarks.texts import raw_tweets
from deadpan.backends.providers import core_count
from deadpan.io.tables import write_table

_INSTRUCTIONS = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm")


def processor() -> dict:
    described = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", described)
    return {
        "processor": name[1] if name else platform.processor(),
        "cores": core_count(),
        "instructions": [flag for flag in _INSTRUCTIONS if flag in described.split()],
    }


def run(arguments: list) -> dict:
    """A job that times its own work, without its start-up, prints that as `work_seconds`."""
    done = measure("-m", *arguments)
    figures = {"seconds": done.seconds, "cpu_seconds": done.cpu_seconds, "peak_mb": done.peak_mb}
    return figures | (json.loads(done.output) if arguments[0] != "deadpan" else {})


def compare(job: str, ours: list, theirs: list, repeats: int) -> None:
    turns = [(run(ours), run(theirs)) for _ in range(repeats)]
    for figure in turns[0][0]:
        one, other = (median(turn[side][figure] for turn in turns) for side in (0, 1))
        found = {"ours": round(one, 2), "theirs": round(other, 2), "ratio": round(other / one, 1)}
        print(json.dumps({"job": job, "figure": figure, **found}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=6600)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--model", default="post")
    parser.add_argument("--jobs", nargs="+", choices=["tweets", "one", "pictures", "ocr"])
    asked = parser.parse_args()
    print(json.dumps(processor()), flush=True)

    with tempfile.TemporaryDirectory() as folder:
        table, inputs = Path(folder, "tweets.csv"), Path(folder, "inputs.json")
        texts = raw_tweets(asked.data, asked.texts)
        pictures = sorted(map(str, (asked.data / "full_size_pictures").glob("*.jpg")))
        write_table(table, ["text"], ({"text": text} for text in texts))
        inputs.write_text(json.dumps({"texts": texts, "pictures": pictures}))

        def job(name: str) -> list:
            return ["benchmarks.speed_jobs", name, inputs, asked.model]

        model = ["--model", asked.model]
        jobs = {
            "tweets": (["deadpan", "score", table, *model], job("roberta_texts")),
            "one": (["deadpan", "predict", "what a gorgeous day", *model], job("roberta_once")),
            "pictures": (job("our_posts"), job("research_posts")),
            "ocr": (job("our_posts"), job("our_posts_read")),
        }
        for name in asked.jobs or jobs:
            compare(name, *jobs[name], asked.repeats)


if __name__ == "__main__":
    main()
