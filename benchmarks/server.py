"""The server under 32 clients beside bulk scoring of the same texts.

python -m benchmarks.server DATA_DIR [--model DIR]
"""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.texts import distinct_texts
from deadpan import Detector
from recipes.figures import write_rows

CLIENTS = 32


@contextmanager
def serving(model: str, *options: str):
    command = [sys.executable, "-m", "deadpan", "serve", "--model", model, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield urlsplit(process.stdout.readline().split()[-1]).port, psutil.Process(process.pid)
        finally:
            process.terminate()


async def load(port: int, texts: list[str], clients: int) -> list[tuple[int, float, dict]]:
    """Each text's status, seconds and reply. Bare sockets, as the clients share the cores."""
    waiting, replies = iter(enumerate(texts)), {}

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for index, text in waiting:
            body, started = json.dumps({"text": text}), time.perf_counter()
            writer.write(
                "POST /v1/predict HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
                f"content-length: {len(body)}\r\n\r\n{body}".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            replies[index] = int(head.split()[1]), time.perf_counter() - started, json.loads(reply)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return [replies[index] for index in range(len(texts))]


def throughput(model: str, texts: list[str]) -> dict:
    detector = Detector.load(model)
    detector.predict("warming up")
    started = time.perf_counter()
    expected = [prediction.probability for prediction in detector.predict_many(texts)]
    bulk = len(texts) / (time.perf_counter() - started)
    with serving(model) as (port, _):
        started = time.perf_counter()
        statuses, seconds, replies = zip(*asyncio.run(load(port, texts, CLIENTS)), strict=True)
        served = len(texts) / (time.perf_counter() - started)
    gaps = np.abs(np.array([reply["probability"] for reply in replies]) - expected)
    return {
        "bulk_a_second": round(bulk),
        "served_a_second": round(served),
        "share_of_bulk": round(served / bulk, 2),
        "p50_ms": round(1000 * np.percentile(seconds, 50)),
        "p99_ms": round(1000 * np.percentile(seconds, 99)),
        "statuses": Counter(statuses),
        "largest_gap": gaps.max(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="post")
    parser.add_argument("--texts", type=int, default=3000)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    texts = distinct_texts(arguments.data, arguments.texts)
    turns = [throughput(arguments.model, texts) for _ in range(arguments.turns)]
    turns.sort(key=lambda turn: turn["share_of_bulk"])
    low, middle, high = (turns[place] for place in (0, len(turns) // 2, -1))
    if any(turn["statuses"].keys() != {200} or turn["largest_gap"] > 1e-5 for turn in turns):
        sys.exit(f"the server's replies are not those of bulk scoring: {turns}")
    row = [str(middle["served_a_second"]), f"{middle['share_of_bulk']:.0%}"]
    row += [f"{middle[name]} ms" for name in ("p50_ms", "p99_ms")]
    note = (
        f"This is the median of {len(turns)} turns, whose shares ran from "
        f"{low['share_of_bulk']:.0%} to {high['share_of_bulk']:.0%}. Every reply had the "
        "probability of bulk scoring."
    )
    write_rows("server", ["Served a second", "Share of the bulk rate", "p50", "p99"], [row], note)


if __name__ == "__main__":
    main()
