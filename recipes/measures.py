"""What the cards of `post` and `post-large` report, on the validation or the test parts."""

import random
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.special import logit
from scipy.stats import spearmanr

from deadpan import Detector, Sample
from deadpan.evaluation.evaluate import Evaluation
from deadpan.evaluation.metrics import interval_of, resampled_metrics
from deadpan.media.video import iter_frames
from recipes import corpora
from recipes.scoreboard import AT_THRESHOLD, at_own_share, judge, rows_of, scoreboard
from recipes.screenshots import LAYOUTS, screenshot

WITH_CONTEXT = ("figlang-reddit", "sarc", "epic")
_PLAIN_WORDS, _BURIED_TWEETS, _DRAWN_TWEETS = 150, 100, 75  # tweets of each class
_SIDE_ROWS = 600  # of each corpus that no target is set on
HARMLESS_CHANGES = {
    "a handle in front": (lambda text: text, lambda text: f"@sam_k {text}"),
    "another name": (lambda text: f"Sam, {text}", lambda text: f"Priya, {text}"),
    "a link": (lambda text: text, lambda text: f"{text} https://example.org/a1"),
    "spacing": (lambda text: text, lambda text: f" {text.replace(' ', '  ')}\n"),
}


def probabilities(detector: Detector, samples) -> np.ndarray:
    samples = [sample if isinstance(sample, Sample) else Sample(sample) for sample in samples]
    return judge(detector, samples).probabilities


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


def context_gain(detector: Detector, data: Path, part: str) -> dict:
    replies = [rows_of(data, name, part) for name in WITH_CONTEXT]
    alone = [judge(detector, [row.replace(context=()) for row in rows]) for rows in replies]
    return mean_auc([judge(detector, rows) for rows in replies], alone) | {"alone": mean_auc(alone)}


def long_text(detector: Detector, data: Path, part: str) -> dict:
    mails, tweets = rows_of(data, "plain-email", part), rows_of(data, "isarcasm", part)
    words, draw = " ".join(mail.text for mail in mails).split(), random.Random(0)
    chosen = _of_each_class(tweets, _BURIED_TWEETS)
    starts = (draw.randrange(len(words) - _PLAIN_WORDS) for _ in chosen)
    buried = [
        tweet.replace(text=f"{' '.join(words[start : start + _PLAIN_WORDS])}. {tweet.text}")
        for tweet, start in zip(chosen, starts, strict=True)
    ]
    figures = {
        name: judge(detector, rows)["auc"] for name, rows in (("buried", buried), ("bare", chosen))
    }
    for name in ("plain-email", "filatova"):
        result = judge(detector, rows_of(data, name, part))
        sincere = result.probabilities[result.labels == 0]
        lengths = np.array([len(row.text.split()) for row in result.samples if not row.label])
        longest = lengths >= np.quantile(lengths, 0.75)
        figures[name] = {
            "correlation": spearmanr(lengths, sincere)[0],
            "longest_flagged": np.mean(sincere[longest] >= detector.threshold),
        }
    return figures


def operating_points(detector: Detector, data: Path, part: str) -> list[dict]:
    """What the rates on the corpora that people labelled imply where sarcasm is rare."""
    results, points = [judge(detector, rows_of(data, name, part)) for name in AT_THRESHOLD], []
    for threshold in (0.5, 0.7):
        recall, alarms = (
            np.mean([np.mean(r.probabilities[r.labels == label] >= threshold) for r in results])
            for label in (1, 0)
        )
        precisions = {s: s * recall / max(s * recall + (1 - s) * alarms, 1e-9) for s in (0.05, 0.2)}
        points.append(
            {"threshold": threshold, "recall": recall, "alarms": alarms, "at": precisions}
        )
    return points


def as_seen(detector: Detector, shown: Iterable[Sample]) -> list[Sample]:
    """Each picture as the tags and words that it gives, so that it is looked at once."""
    return [
        Sample(picture_text=seen.picture_text).enriched("tags", seen.tags, tags=seen.tags)
        for seen in detector.try_many(shown, cache=True)
    ]


def captioned(shown: list[Sample], texts: list[str]) -> list[Sample]:
    return [picture.replace(text=text) for text, picture in zip(texts, cycle(shown))]


def drama_frames(detector: Detector, data: Path) -> list[Sample]:
    clips = sorted((data / "house" / "utterance").glob("*.mp4"))
    frames = (Sample(image=frame) for clip in clips for frame in islice(iter_frames(clip, 1), 1))
    return as_seen(detector, frames)


def pictures(detector: Detector, data: Path) -> dict:
    """Only the validation split has pictures."""
    posts = [post for post in corpora.read(data, "mmsd2", "valid") if post.image]
    seen = as_seen(detector, [Sample(image=post.image, masked=["picture_text"]) for post in posts])
    shuffled = random.Random(0).sample(range(len(posts)), len(posts))
    shifts, means = [], []
    for shown in (seen, [Sample(tags=post.tags) for post in posts]):
        own, other = (
            probabilities(detector, captioned([shown[i] for i in order], [s.text for s in posts]))
            for order in (range(len(posts)), shuffled)
        )
        shifts.append(logit(own) - logit(other))
        means.append(own.mean())
    return {
        "posts": len(posts),
        "shift_correlation": np.corrcoef(shifts)[0, 1],
        "mean_with_pictures": means[0],
        "mean_with_tags": means[1],
    }


def ordinary_pictures(detector: Detector, data: Path, split: str) -> dict:
    """Sincere tweets, alone and beside a frame of a television drama."""
    texts = [tweet.text for tweet in rows_of(data, "isarcasm", split) if not tweet.label]
    alone = probabilities(detector, texts)
    beside = probabilities(detector, captioned(drama_frames(detector, data), texts))
    return {
        "mean_alone": alone.mean(),
        "mean_beside": beside.mean(),
        "flagged_alone": np.mean(alone >= 0.5),
        "flagged_beside": np.mean(beside >= 0.5),
    }


def screenshots(detector: Detector, data: Path, part: str) -> dict:
    """The AUC on some tweets as they were typed, and drawn as a screenshot in each theme."""
    tweets = _of_each_class(rows_of(data, "isarcasm", part), _DRAWN_TWEETS)
    figures = {"tweets": len(tweets), "typed": judge(detector, tweets)["auc"]}
    for theme in ("light", "dark"):
        drawn = [
            Sample(image=screenshot(tweet.text, theme, LAYOUTS[n % len(LAYOUTS)], n))
            for n, tweet in enumerate(tweets)
        ]
        found = [verdict.probability for verdict in detector.try_many(drawn, cache=True)]
        figures[theme] = Evaluation(tweets, np.array(found))["auc"]
    return figures


def _of_each_class(samples: list[Sample], count: int) -> list[Sample]:
    classes = ([sample for sample in samples if sample.label == label] for label in (0, 1))
    return [sample for each in classes for sample in random.Random(0).sample(each, count)]


def behaviour(detector: Detector) -> dict:
    sentences = corpora.model_labelled("behaviour.tsv")
    kinds: dict[str, dict] = {}
    for sentence, verdict in zip(sentences, detector.predict_many(sentences), strict=True):
        kind = kinds.setdefault(sentence.extra["kind"], {"count": 0, "failures": []})
        kind["count"] += 1
        if verdict.sarcastic != sentence.label:
            kind["failures"].append(sentence.text)
    for name, forms in HARMLESS_CHANGES.items():
        one, other = (probabilities(detector, (form(s.text) for s in sentences)) for form in forms)
        flipped = [
            s.text
            for s, flip in zip(sentences, (one >= 0.5) != (other >= 0.5), strict=True)
            if flip
        ]
        kinds[f"same verdict with {name}"] = {"count": len(sentences), "failures": flipped}
    return kinds


def measure(detector: Detector, data: Path, part: str, smaller: Detector | None) -> dict:
    """`smaller` is a detector to measure the lead over."""
    side = [name for name in (*corpora.HASHTAGGED, "headlines") if name != "mmsd2"]
    board = scoreboard(detector, data, part, [n for n in corpora.MEASURED if n not in side])
    board["corpora"] |= scoreboard(detector, data, part, side, _SIDE_ROWS)["corpora"]
    rows = [rows_of(data, name, part) for name in corpora.HEADLINE]
    results = [judge(detector, each) for each in rows]
    posts = at_own_share(judge(detector, rows_of(data, "mmsd2", part)), detector)
    figures = {
        "base_rate": detector.base_rate,
        "board": board,
        "mean": mean_auc(results),
        "mmsd2": {"value": posts["accuracy"], "interval": posts.intervals["accuracy"]},
        "context": context_gain(detector, data, part),
        "long": long_text(detector, data, part),
        "points": operating_points(detector, data, part),
        "pictures": pictures(detector, data),
        "ordinary": ordinary_pictures(detector, data, part),
        "screenshots": screenshots(detector, data, part),
        "behaviour": behaviour(detector),
        "tagger_shift": detector.config.tagger_shift,
        "tagger": detector.manifest.metrics["tagger"],
    }
    return figures | {"lead": smaller and mean_auc(results, [judge(smaller, r) for r in rows])}
