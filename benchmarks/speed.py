"""The exported `post` detector beside what people would otherwise run.

python -m benchmarks.speed ../shared/data

Every job is a process of its own, with an empty feature cache and no repeated input.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.processes import measure
from benchmarks.texts import distinct_texts


def run(*arguments: object) -> dict:
    """A process's wall time, peak memory and JSON output."""
    wall, peak, output = measure("-m", *arguments)
    return {"wall": wall, "peak_mb": peak, **json.loads(output)}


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
            run("deadpan", "export", "-o", model, "--json")
        write_inputs(arguments.data, arguments.texts, inputs)

        def job(name: str) -> dict:
            return run("benchmarks.speed_jobs", name, inputs, model)

        ours, theirs = job("our_texts"), job("roberta_texts")
        compare(f"score {arguments.texts} texts, seconds", ours["seconds"], theirs["seconds"])
        compare("the same with start-up, seconds", ours["wall"], theirs["wall"])
        compare("peak memory, MB", ours["peak_mb"], theirs["peak_mb"])
        compare(
            "posts with pictures, seconds",
            job("our_posts")["seconds"],
            job("research_posts")["seconds"],
        )
        predict = ["deadpan", "predict", "what a gorgeous day", "--model", model, "--json"]
        compare(
            "start and one verdict, seconds",
            min(run(*predict)["wall"] for _ in range(2)),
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
