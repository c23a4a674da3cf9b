"""How long the labelling site takes to send a page of four, and to save an answer.

Run from the repository's root: python -m benchmarks.corpus_page --items 50000
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx

from recipes.figures import write_rows
from tests.support.labelling import corpus_command, import_scripted, site_process, write_csv


def build(folder, count):
    """Two annotators have scripted labels on all but the end of the queue: the slowest case."""
    rows = [(f"p{n}", f"post number {n} " + "and some more words " * 5) for n in range(count)]
    corpus_command("init", folder)
    corpus_command("add", folder, write_csv(folder.with_suffix(".csv"), ["id", "text"], rows))
    draw = random.Random(0)
    labels = {name: [int(draw.random() < 0.1) for _ in range(count - 100)] for name in "ab"}
    import_scripted(folder, **labels)


def measure(client, link, pages):
    times = {"page": [], "answer": []}

    def timed(kind, *request, **options):
        started = time.perf_counter()
        reply = client.request(*request, **options).raise_for_status().json()
        times[kind].append(1000 * (time.perf_counter() - started))
        return reply

    client.get(link)
    for _ in range(pages):
        for item in timed("page", "GET", f"{link}/page")["items"]:
            url = f"{link}/items/{item['number']}/answer"
            timed("answer", "PUT", url, json={"answer": "sarcastic"})
    return [f"{median(taken):.0f} ms; {max(taken):.0f} ms" for taken in times.values()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=50_000)
    parser.add_argument("--pages", type=int, default=20)
    arguments = parser.parse_args()
    people = {"new": "annotator", "a": "annotator", "b": "annotator", "judge": "adjudicator"}
    cases = {
        "An annotator, at the start": "new",
        "An annotator, near the end": "a",
        "An adjudicator": "judge",
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "corpus")
        build(folder, arguments.items)
        flags = [f"--{role}={name}" for name, role in people.items()]
        with (
            site_process(folder, *flags) as (_, links),
            httpx.Client(trust_env=False, timeout=60) as client,
        ):
            rows = [
                [case, *measure(client, links[name], arguments.pages)]
                for case, name in cases.items()
            ]
    columns = [f"Among {arguments.items:,} items", "A page: median; worst", "An answer: the same"]
    write_rows("corpus-page", columns, rows)
