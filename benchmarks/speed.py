"""The exported `post` detector beside what people would otherwise run.

python -m benchmarks.speed ../shared/data

Every job is a process of its own, with an empty feature cache and no repeated input.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.texts import distinct_texts


def run(arguments: list[str], scratch: Path) -> dict:
    """A process's wall time, peak memory and JSON output."""
    environment = os.environ | {"DEADPAN_CACHE": tempfile.mkdtemp(dir=scratch)}
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, env=environment
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"wall": time.perf_counter() - started, "peak_mb": peak, **json.loads(output)}


def compare(job: str, ours: float, theirs: float) -> None:
    figures = {"ours": round(ours, 2), "theirs": round(theirs, 2), "ratio": round(theirs / ours, 1)}
    print(json.dumps({"job": job, **figures}), flush=True)


def write_inputs(data: Path, count: int, file: Path) -> None:
    pictures = sorted(map(str, (data / "full_size_pictures").glob("*.jpg")))
    file.write_text(json.dumps({"texts": distinct_texts(data, count), "pictures": pictures}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=5000)
    parser.add_argument("--model", help="an int8 export; by default one is made of post")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        model, inputs = arguments.model or str(scratch / "export"), scratch / "inputs.json"
        if not arguments.model:
            run(["-m", "deadpan", "export", "-o", model, "--json"], scratch)
        write_inputs(arguments.data, arguments.texts, inputs)

        def job(name: str) -> dict:
            return run(["-m", "benchmarks.speed_jobs", name, str(inputs), model], scratch)

        ours, theirs = job("our_texts"), job("roberta_texts")
        compare(f"score {arguments.texts} texts, seconds", ours["seconds"], theirs["seconds"])
        compare("the same with start-up, seconds", ours["wall"], theirs["wall"])
        compare("peak memory, MB", ours["peak_mb"], theirs["peak_mb"])
        compare(
            "posts with pictures, seconds",
            job("our_posts")["seconds"],
            job("research_posts")["seconds"],
        )
        predict = ["-m", "deadpan", "predict", "what a gorgeous day", "--model", model, "--json"]
        compare(
            "start and one verdict, seconds",
            min(run(predict, scratch)["wall"] for _ in range(2)),
            min(job("roberta_once")["wall"] for _ in range(2)),
        )
        machine, encoder = job("matrix_product")["gflops"], ours["gigaoperations"] / ours["seconds"]
        rates = {"encoder_int8_gops": encoder, "machine_fp32_gflops": machine}
        print(
            json.dumps(
                {**{k: round(v) for k, v in rates.items()}, "share": round(encoder / machine, 2)}
            )
        )


if __name__ == "__main__":
    main()
