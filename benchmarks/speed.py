"""The default detector beside what people would otherwise run, and beside the first release.

python -m benchmarks.speed DATA_DIR

Every job is a process of its own, with an empty cache and no repeated input. The two sides take
turns, and the medians are reported. Run it on a quiet machine.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.processes import alternating, first_release
from benchmarks.texts import raw_tweets
from deadpan.io.tables import write_table
from deadpan.store.folder import BUNDLED_FOLDER
from recipes.figures import write_rows

_TWEETS, _PIPELINES_TWEETS = 6600, 640
_OPENING = (
    "import onnxruntime, sys; o = onnxruntime.SessionOptions(); o.intra_op_num_threads = 1; "
    "onnxruntime.InferenceSession(sys.argv[1], o)"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, first_release() as released:
        table, inputs = Path(folder, "tweets.csv"), Path(folder, "inputs.json")
        texts = raw_tweets(asked.data, _TWEETS)
        pictures = sorted(map(str, (asked.data / "full_size_pictures").glob("*.jpg")))
        write_table(table, ["text"], ({"text": text} for text in texts))
        inputs.write_text(json.dumps({"texts": texts[:_PIPELINES_TWEETS], "pictures": pictures}))

        def job(name: str) -> list:
            return ["-m", "benchmarks.speed_jobs", name, inputs]

        read, unread = job("our_posts_read"), job("our_posts")
        found = alternating(
            asked.repeats,
            tweets=["-m", "deadpan", "score", table],
            tweets_before=[released, "-m", "deadpan", "score", table],
            pipeline=job("roberta_texts"),
            one=["-m", "deadpan", "predict", "what a gorgeous day"],
            opening=["-c", _OPENING, BUNDLED_FOLDER / "post" / "text.onnx"],
            pipeline_once=job("roberta_once"),
            unread=unread,
            research=job("research_posts"),
            read=read,
            read_before=[released, *read],
        )

    def rates(name: str, ours: float, theirs: float, other: str) -> list[str]:
        return [name, f"{ours:.3g} a second", f"{theirs:.3g}: {other}", f"{ours / theirs:.1f}"]

    def costs(name: str, ours: float, theirs: float, unit: str, other: str) -> list[str]:
        return [name, f"{ours:g} {unit}", f"{theirs:g} {unit}: {other}", f"{theirs / ours:.2g}"]

    tweets, pipeline, one = found["tweets"], found["pipeline"], found["one"].seconds
    posts = {name: len(pictures) / each.work_seconds for name, each in found.items()}
    rows = [
        rates(
            f"Score {_TWEETS:,} tweets, start-up included",
            _TWEETS / tweets.seconds,
            _PIPELINES_TWEETS / pipeline.work_seconds,
            "`transformers.pipeline` on roberta-base, in batches of 32, start-up left out",
        ),
        rates(
            "The same", *(_TWEETS / found[n].seconds for n in ("tweets", "tweets_before")), "0.1.0"
        ),
        costs("Peak memory for that", tweets.peak_mb, pipeline.peak_mb, "MB", "the pipeline"),
        costs(
            "Start and give one verdict", one, found["pipeline_once"].seconds, "s", "the pipeline"
        ),
        costs("The same", one, found["opening"].seconds, "s", "only opening the network"),
        rates(
            "Posts with full-size pictures, `--no-ocr`",
            posts["unread"],
            posts["research"],
            "BERT-base padded to 77 tokens and ViT-B/32, in eager torch",
        ),
        rates("The same, with their words read", posts["read"], posts["read_before"], "0.1.0"),
    ]
    write_rows("speed", ["Job", "`post`", "Beside", "Times better"], rows)


if __name__ == "__main__":
    main()
