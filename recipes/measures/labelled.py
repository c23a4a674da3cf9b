"""Measures on the corpora that people labelled, and on plain text."""

import random

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import recall_score, roc_curve

from deadpan import Sample
from deadpan.evaluation.evaluate import Evaluation
from deadpan.evaluation.metrics import interval_of, resampled_metrics
from recipes import corpora
from recipes.measures.bench import Bench

SUBTLE = ("epic", "csc", "isarcasm")  # their sarcasm is what people called sarcasm
WITH_CONTEXT = ("figlang-reddit", "sarc", "epic")
_PUBLISHED = {"figlang-reddit": "f1", "figlang-twitter": "f1", "iac": "f1", "mmsd2": "accuracy"}
_SIDE = ("ptacek", "bamman", "ghosh", "headlines")  # no target is set on these
_SIDE_ROWS, _PLAIN_WORDS, _BURIED_TWEETS = 600, 150, 100  # tweets of each class
_FALSE_ALARMS = 0.1


def each_corpus(bench: Bench, names: tuple[str, ...] = corpora.MEASURED) -> dict:
    parts = {name: bench.rows(name, _SIDE_ROWS if name in _SIDE else None) for name in names}
    return {name: _scores(bench.judge(rows)) for name, rows in parts.items() if rows}


def _scores(result: Evaluation) -> dict:
    flagged = result.probabilities >= result.threshold
    scores = {"rows": len(flagged), "false_alarms": flagged[result.labels == 0].mean()}
    if result.labels.any():
        scores["auc"] = {"value": result["auc"], "interval": result.intervals["auc"]}
        scores |= {name: result[name] for name in ("recall", "calibration_error")}
    return scores


def mean_auc(first: list[Evaluation], second: list[Evaluation] | None = None) -> dict:
    """Over corpora; with `second`, the lead over it, on the same resamples of each corpus."""

    def mean(results: list[Evaluation]) -> tuple[float, np.ndarray]:
        drawn = [
            resampled_metrics(result.labels, result.probabilities, seed=seed)["auc"]
            for seed, result in enumerate(results)
        ]
        return np.mean([result["auc"] for result in results]), np.mean(drawn, axis=0)

    (value, drawn), (less, drawn_less) = mean(first), mean(second) if second else (0, 0)
    return {"value": value - less, "interval": interval_of(drawn - drawn_less)}


def judged(bench: Bench, names: tuple[str, ...]) -> list[Evaluation]:
    return [bench.judge(rows) for name in names if (rows := bench.rows(name))]


def subtle(bench: Bench) -> dict:
    """Means over those corpora, at the default threshold and at a tenth of false alarms."""
    results = judged(bench, SUBTLE)
    curves = [roc_curve(result.labels, result.probabilities)[:2] for result in results]
    scores = list(map(_scores, results))
    return {
        "recall_at_a_tenth": np.mean(
            [found[alarms <= _FALSE_ALARMS].max() for alarms, found in curves]
        ),
        **{name: np.mean([each[name] for each in scores]) for name in ("recall", "false_alarms")},
    }


def beside_published(bench: Bench) -> dict:
    """With the threshold that is best on the corpus's own validation part."""
    found = {}
    for name, metric in _PUBLISHED.items():
        valid, result = bench.judge(bench.rows(name, part="valid")), bench.judge(bench.rows(name))
        cuts = np.quantile(valid.probabilities, np.linspace(0.2, 0.8, 61))
        best = max(
            cuts, key=lambda cut: Evaluation(valid.samples, valid.probabilities, cut)[metric]
        )
        at_best = Evaluation(result.samples, result.probabilities, best)
        found[name] = {"value": at_best[metric], "interval": at_best.intervals[metric]}
    return found


def context_gain(bench: Bench) -> dict:
    replies = [bench.rows(name) for name in WITH_CONTEXT]
    alone = [bench.judge([row.replace(context=()) for row in rows]) for rows in replies]
    return mean_auc(list(map(bench.judge, replies)), alone) | {"alone": mean_auc(alone)}


def long_text(bench: Bench) -> dict:
    words, draw = (
        " ".join(mail.text for mail in bench.rows("plain-email")).split(),
        random.Random(0),
    )
    chosen = of_each_class(bench.rows("isarcasm"), _BURIED_TWEETS)
    starts = (draw.randrange(max(len(words) - _PLAIN_WORDS, 1)) for _ in chosen)
    buried = [
        tweet.replace(text=f"{' '.join(words[start : start + _PLAIN_WORDS])}. {tweet.text}")
        for tweet, start in zip(chosen, starts, strict=True)
    ]
    figures = {"buried": bench.judge(buried)["auc"], "bare": bench.judge(chosen)["auc"]}
    for name in ("plain-email", "filatova"):
        result = bench.judge(bench.rows(name))
        sincere = result.probabilities[result.labels == 0]
        lengths = np.array([len(row.text.split()) for row in result.samples if not row.label])
        figures[name] = {
            "correlation": spearmanr(lengths, sincere)[0],
            "longest_flagged": np.mean(
                sincere[lengths >= np.quantile(lengths, 0.75)] >= result.threshold
            ),
        }
    return figures


def of_each_class(samples: list[Sample], most: int) -> list[Sample]:
    classes = ([sample for sample in samples if sample.label == label] for label in (0, 1))
    return [s for each in classes for s in random.Random(0).sample(each, min(most, len(each)))]


def sentiment(bench: Bench) -> dict:
    """Macro recall on the corpora whose sentiment people judged."""
    names = ("tweeteval", "dynasent-yelp")
    return {name: sentiment_recall(bench, bench.rows(f"sentiment/{name}")) for name in names}


def sentiment_recall(bench: Bench, rows: list[Sample]) -> float:
    """The mean over the classes. A row that gets no verdict counts as missed."""
    said = [each or "none" for each in bench.answers(rows)["sentiment"]]
    truth = [row.sentiment for row in rows]
    return recall_score(truth, said, labels=sorted(set(truth)), average="macro")
