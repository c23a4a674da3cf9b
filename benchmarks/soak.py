"""Kills at random moments, a long overload, and ten times the usual input. See `scripts/soak`."""

import argparse
import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx

from benchmarks import bulk, server, summarise
from benchmarks.processes import SCORED, measure
from benchmarks.texts import distinct_texts
from deadpan.io.tables import write_table
from recipes.figures import write_rows
from tests.support import tiny
from tests.support.labelling import corpus_command, corpus_of_posts, site_process
from tests.support.recording import assemble_recording

_DRAW = random.Random(0)
_OVERLOAD_CLIENTS, _OVERLOAD_QUEUE = 256, 32
_LEVEL = 1.2  # how much more memory ten times the input may take


def kill_command(arguments: list, output: Path, result: Path, kills: int) -> dict:
    """After every kill `result` is absent or whole, and a run that ends gives the unbroken one."""
    command = [sys.executable, "-m", "deadpan", *map(str, arguments), "-o", str(output)]
    cache = output.with_name(f"{output.name}.cache")

    def run(seconds: float | None) -> bool:
        environment = os.environ | {"DEADPAN_CACHE": str(cache)}
        try:
            done = subprocess.run(command, env=environment, timeout=seconds, capture_output=True)
        except subprocess.TimeoutExpired:  # which kills it
            return False
        if done.returncode not in SCORED:
            sys.exit(done.stderr.decode())
        return True

    started = time.perf_counter()
    run(None)
    seconds, expected, counts = time.perf_counter() - started, result.read_bytes(), Counter()
    ended = True
    while counts["kills"] < kills or not ended:
        if ended:
            shutil.rmtree(cache, ignore_errors=True)
            result.unlink()
        ended = run(_DRAW.uniform(0, seconds) if counts["kills"] < kills else None)
        counts["finished" if ended else "kills"] += 1
        counts["faults"] += (ended or result.exists()) and result.read_bytes() != expected
    return counts


def kill_site(folder: Path, kills: int) -> dict:
    corpus, acknowledged = corpus_of_posts(folder / "corpus", 500), {}
    for _ in range(kills):
        with (
            site_process(corpus, "--annotator=ann") as (site, links),
            httpx.Client(trust_env=False) as client,
        ):
            threading.Timer(_DRAW.uniform(0.2, 1.5), site.kill).start()
            with suppress(httpx.TransportError):
                while True:
                    number, label = _DRAW.randrange(500), _DRAW.randrange(2)
                    acknowledged.pop(f"p{number}", None)  # either answer is right until the reply
                    body = {"answer": ["not_sarcastic", "sarcastic"][label]}
                    client.put(
                        f"{links['ann']}/items/{number + 1}/answer", json=body
                    ).raise_for_status()
                    acknowledged[f"p{number}"] = label
    stored = {item["id"]: item["label"] for item in corpus_command("items", corpus, "--json")}
    lost = len(acknowledged.items() - stored.items())
    return {"kills": kills, "labels": len(acknowledged), "faults": lost}


def kills(data: Path, folder: Path, asked: argparse.Namespace) -> dict:
    each = asked.kills // 4
    table = bulk.make_table(folder / "posts.csv", distinct_texts(data, 2000), 1500)
    rows = [{"text": post.text, "label": post.label} for post in tiny.posts(600)]
    write_table(folder / "labelled.csv", ["text", "label"], rows)
    encoder = tiny.make_text_encoder(folder / "encoder")
    settings = [
        f"encoders.text.name={encoder}",
        "encoders.text.tune=all",
        "train.checkpoint_seconds=0",
    ]
    training = ["train", folder / "labelled.csv", *(f"--set={setting}" for setting in settings)]
    video, subtitles, _ = assemble_recording(data / "house", folder / "kills.mp4", 180)
    scan = ["scan", video, "--subtitles", subtitles, "--model", "post"]
    return {
        "score": kill_command(["score", table], *[folder / "scored.csv"] * 2, each),
        "train": kill_command(training, folder / "mine", folder / "mine/model.safetensors", each),
        "scan": kill_command(scan, *[folder / "scan.json"] * 2, each),
        "site": kill_site(folder, each),
    }


def overload(data: Path, folder: Path, asked: argparse.Namespace) -> dict:
    texts, statuses, memory = distinct_texts(data, 10_000), Counter(), []
    with server.serving("post", "--queue", str(_OVERLOAD_QUEUE)) as (port, process):
        end = time.monotonic() + 60 * asked.minutes
        while time.monotonic() < end:
            replies = asyncio.run(server.load(port, texts, _OVERLOAD_CLIENTS))
            statuses.update(status for status, _, _ in replies)
            memory.append(round(process.memory_info().rss / 2**20))
    lost = statuses.total() - statuses[200] - statuses[503]
    return {
        "server": {
            "statuses": statuses,
            "first_mb": memory[0],
            "last_mb": memory[-1],
            "faults": lost,
        }
    }


def memory(data: Path, folder: Path, asked: argparse.Namespace) -> dict:
    texts = distinct_texts(data, 15_000)

    def score(times: int) -> list:
        table = bulk.make_table(folder / "many.csv", texts, 5000 * times)
        return ["score", table, "-o", folder / "many-scored.csv"]

    def summary(times: int) -> list:
        table = summarise.scored_table(folder / "rows.csv", texts, 300_000 * times)
        return ["summarise", table, "--by", "product", "--by", "created_at:week"]

    def scan(times: int) -> list:
        video, subtitles, _ = assemble_recording(data / "house", folder / "long.mp4", 180 * times)
        return ["scan", video, "--subtitles", subtitles]

    figures = {}
    for name, job in {"score": score, "summarise": summary, "scan": scan}.items():
        usual, large = (measure("-m", "deadpan", *job(times)).peak_mb for times in (1, 10))
        figures[name] = {"usual_mb": usual, "tenfold_mb": large, "faults": large > _LEVEL * usual}
    return figures


def told(found: dict, asked: argparse.Namespace) -> list[list[str]]:
    served, faults = found["overload"]["server"], sum(k["faults"] for k in found["kills"].values())
    statuses = ", ".join(f"{count:,} were {code}" for code, count in served["statuses"].items())
    return [
        [
            f"{asked.kills // 4} kills each of `score`, `train`, `scan` and the labelling site",
            f"{faults} outputs differed from an unbroken run's, or acknowledged labels were lost",
        ],
        [
            f"{_OVERLOAD_CLIENTS} clients on a queue of {_OVERLOAD_QUEUE}, {asked.minutes:g} min",
            f"Of the replies, {statuses}. Memory: {served['first_mb']} to {served['last_mb']} MB",
        ],
        *(
            [f"Memory of `{job}`; at ten times the input", f"{m['usual_mb']}; {m['tenfold_mb']} MB"]
            for job, m in found["memory"].items()
        ),
    ]


def main() -> None:
    parts = {part.__name__: part for part in (kills, overload, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=10)
    asked, found = parser.parse_args(), {}
    for name in asked.only:
        with tempfile.TemporaryDirectory() as folder:
            found[name] = parts[name](asked.data, Path(folder), asked)
        print(json.dumps({name: found[name]}), flush=True)
    if len(found) == len(parts):
        write_rows("soak", ["Check", "Result"], told(found, asked))
    sys.exit(any(each["faults"] for part in found.values() for each in part.values()))


if __name__ == "__main__":
    main()
