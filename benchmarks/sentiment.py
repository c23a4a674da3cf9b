"""Intended sentiment beside VADER and a DistilBERT classifier, on the same rows.

python -m benchmarks.sentiment DATA_DIR

The complaints and their twins are model-written and model-labelled. People labelled TweetEval.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
from sklearn.metrics import recall_score
from transformers import pipeline
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.processes import alternating
from benchmarks.texts import customers_texts
from deadpan import Detector, Sample
from deadpan.io.tables import write_table
from recipes import figures
from recipes.measures import behaviour
from recipes.measures.bench import Bench

_DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_NEUTRAL_WITHIN = 0.05  # VADER's own bound
_TIMED_ROWS = 4000

Reader = Callable[[Sequence[Sample]], list[str]]


def vader() -> Reader:
    analyser = SentimentIntensityAnalyzer()

    def read(text: str) -> str:
        score = analyser.polarity_scores(text)["compound"]
        return (
            "neutral" if abs(score) < _NEUTRAL_WITHIN else "positive" if score > 0 else "negative"
        )

    return lambda rows: [read(row.text) for row in rows]


def distilbert() -> Reader:
    """It has no neutral class, so its macro recall cannot pass two thirds."""
    model = pipeline("text-classification", _DISTILBERT, device="cpu", truncation=True)
    return lambda rows: [
        found["label"].lower() for found in model([row.text for row in rows], batch_size=16)
    ]


def ours(detector: Detector) -> Reader:
    return lambda rows: [found.sentiment or "none" for found in detector.predict_many(rows)]


def share_of_time(detector: Detector, texts: list[str], repeats: int = 5) -> float:
    """How much longer `score` takes than with a copy that gives no sentiment."""
    with tempfile.TemporaryDirectory() as folder:
        table, both, bare = (Path(folder, name) for name in ("posts.csv", "both", "bare"))
        write_table(table, ["text"], ({"text": text} for text in texts))
        detector.save(both)
        detector.changed(config=detector.config.model_copy(update={"heads": ()})).save(bare)
        model = onnx.load(bare / "model.onnx")
        del model.graph.output[1:]  # the first is sarcasm
        onnx.save(model, bare / "model.onnx")
        job = ["-m", "deadpan", "score", table, "--model"]
        found = alternating(repeats, both=[*job, both], bare=[*job, bare])
    return found["both"].seconds / found["bare"].seconds - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="post")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    asked = parser.parse_args()
    bench = Bench(Detector.load(asked.model), asked.data, asked.part)
    pairs = [pair for kind in behaviour.PAIRS for pair in behaviour.cases(bench, kind)]
    pairs = [pair for pair in pairs if [s.sentiment for s in pair] == ["negative", "positive"]]
    tweets, found = bench.rows("sentiment/tweeteval"), {}
    readers = {asked.model: ours(bench.detector), "VADER": vader(), "DistilBERT": distilbert()}
    for name, read in readers.items():
        complaints, praise = (read(side) for side in zip(*pairs, strict=True))
        started, said = time.perf_counter(), read(tweets)
        rate, truth = len(tweets) / (time.perf_counter() - started), [t.sentiment for t in tweets]
        found[name] = {
            "complaints_negative": np.mean([each == "negative" for each in complaints]),
            "twins_positive": np.mean([each == "positive" for each in praise]),
            "macro_recall": recall_score(truth, said, labels=sorted({*truth}), average="macro"),
            "rows_a_second": round(rate),
        }
    result = {"pairs": len(pairs), "tweets": len(tweets), "readers": found}
    result["cost"] = share_of_time(bench.detector, customers_texts(asked.data, _TIMED_ROWS))
    print(json.dumps(result, indent=1))
    if (asked.model, asked.part) == ("post", "test"):
        figures.write_result("sentiment", result)


if __name__ == "__main__":
    main()
