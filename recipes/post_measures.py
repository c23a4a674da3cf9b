"""What the card of the `post` detector reports, on the validation or the test split."""

import random
from itertools import islice
from pathlib import Path

import numpy as np
from post_data import isarcasm, mmsd2, model_labelled, rephrasings
from scipy.special import logit

from deadpan import Detector, Sample, evaluate
from deadpan.media.video import iter_frames

HARMLESS_CHANGES = {
    "a handle in front": (lambda text: text, lambda text: f"@sam_k {text}"),
    "another name": (lambda text: f"Sam, {text}", lambda text: f"Priya, {text}"),
    "a link": (lambda text: text, lambda text: f"{text} https://example.org/a1"),
    "spacing": (lambda text: text, lambda text: f" {text.replace(' ', '  ')}\n"),
}


def probabilities(detector: Detector, samples) -> np.ndarray:
    return np.array([prediction.probability for prediction in detector.predict_many(samples)])


def benchmark(detector: Detector, data: Path, split: str) -> dict:
    posts = mmsd2(data).splits[split]
    return {
        "with_tags": evaluate(detector, [s.replace(image=None) for s in posts]).to_dict(),
        "text_alone": evaluate(detector, [Sample(s.text, label=s.label) for s in posts]).to_dict(),
    }


def raw_tweets(detector: Detector, data: Path, split: str) -> dict:
    result = evaluate(detector, isarcasm(data, split))
    sarcastic, sincere = (result.probabilities[result.labels == label] for label in (1, 0))
    meant = probabilities(detector, rephrasings(list(result.samples)))
    operating_points = []
    for rate in (0.05, 0.2):
        for threshold in (0.5, 0.7):
            recall, alarms = np.mean(sarcastic >= threshold), np.mean(sincere >= threshold)
            precision = rate * recall / max(rate * recall + (1 - rate) * alarms, 1e-9)
            operating_points.append(
                {"rate": rate, "threshold": threshold, "precision": precision, "recall": recall}
            )
    return result.to_dict() | {
        "above_rephrasing": np.mean(sarcastic > meant),
        "sincere_flagged": np.mean(sincere >= 0.5),
        "operating_points": operating_points,
    }


def pictures(detector: Detector, data: Path) -> dict:
    """Only the validation split has pictures."""
    posts = [post for post in mmsd2(data).splits["valid"] if post.image]
    seen = [p.tags for p in detector.predict_many(Sample(image=post.image) for post in posts)]
    shuffled = random.Random(0).sample(range(len(posts)), len(posts))
    shifts, means = [], []
    for tags in (seen, [post.tags for post in posts]):
        own, other = (
            probabilities(
                detector, [Sample(s.text, tags=tags[i]) for s, i in zip(posts, order, strict=True)]
            )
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
    clips = sorted((data / "house" / "utterance").glob("*.mp4"))
    frames = (Sample(image=frame) for clip in clips for frame in islice(iter_frames(clip, 1), 1))
    seen = [prediction.tags for prediction in detector.predict_many(frames)]
    texts = [tweet.text for tweet in isarcasm(data, split) if not tweet.label]
    alone = probabilities(detector, texts)
    beside = probabilities(
        detector, (Sample(t, tags=seen[i % len(seen)]) for i, t in enumerate(texts))
    )
    return {
        "mean_alone": alone.mean(),
        "mean_beside": beside.mean(),
        "flagged_alone": np.mean(alone >= 0.5),
        "flagged_beside": np.mean(beside >= 0.5),
    }


def behaviour(detector: Detector) -> dict:
    sentences = model_labelled("behaviour.tsv")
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


def measure(detector: Detector, data: Path, split: str) -> dict:
    return {
        "mmsd2": benchmark(detector, data, split),
        "raw": raw_tweets(detector, data, split),
        "raw_valid": raw_tweets(detector, data, "valid"),
        "pictures": pictures(detector, data),
        "ordinary": ordinary_pictures(detector, data, split),
        "behaviour": behaviour(detector),
        "tagger": detector.manifest.metrics["tagger"],
    }
