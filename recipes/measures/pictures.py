"""Measures with pictures: a post's own, an ordinary photo, and a screenshot."""

import random
from collections.abc import Iterable
from itertools import cycle, islice

import numpy as np

from deadpan import Sample
from deadpan.io.media.video import iter_frames
from recipes import corpora
from recipes.measures.bench import Bench
from recipes.measures.labelled import of_each_class
from recipes.screenshots import LAYOUTS, screenshot
from recipes.sources import find

_DRAWN_TWEETS = 75  # of each class


def as_seen(bench: Bench, shown: Iterable[Sample]) -> list[Sample]:
    """Each picture as the tags and words that it gives, so that it is looked at once."""
    return [
        Sample(picture_text=case.sample.picture_text).enriched("tags", tags, tags=tags)
        for case in _cases(bench, shown)
        for tags in [case.sample.tags]
    ]


def _cases(bench: Bench, shown: Iterable[Sample]) -> list:
    """The tagger stays exact: only the steps before the detector's own network are run."""
    steps = bench.detector.manifest.steps
    before = steps[: [step["step"] for step in steps].index("network")]
    return list(bench.detector.changed(steps=before).cases(shown, cache=True))


def captioned(shown: list[Sample], texts: list[str]) -> list[Sample]:
    return [picture.replace(text=text) for text, picture in zip(texts, cycle(shown))]


def drama_frames(bench: Bench) -> list[Sample]:
    clips = bench.some(sorted((find(bench.data, "house") / "utterance").glob("*.mp4")))
    frames = (Sample(image=frame) for clip in clips for frame in islice(iter_frames(clip, 1), 1))
    return as_seen(bench, frames)


def own_pictures(bench: Bench) -> dict:
    """Only the validation split has pictures."""
    posts = bench.some([post for post in corpora.read(bench.data, "mmsd2", "valid") if post.image])
    seen = as_seen(bench, [Sample(image=post.image, masked=["picture_text"]) for post in posts])
    shuffled, texts = (
        random.Random(0).sample(range(len(posts)), len(posts)),
        [s.text for s in posts],
    )
    shifts, means = [], []
    for shown in (seen, [Sample(tags=post.tags) for post in posts]):
        own, other = captioned(shown, texts), captioned([shown[i] for i in shuffled], texts)
        shifts.append(bench.log_odds(own) - bench.log_odds(other))
        means.append(bench.probabilities(own).mean())
    return {
        "posts": len(posts),
        "shift_correlation": np.corrcoef(shifts)[0, 1],
        "mean_with_pictures": means[0],
        "mean_with_tags": means[1],
    }


def ordinary_pictures(bench: Bench) -> dict:
    """The share of sincere tweets flagged, alone and beside a frame of a television drama."""
    texts = [tweet.text for tweet in bench.rows("isarcasm") if not tweet.label]
    beside = captioned(drama_frames(bench), texts)
    return {"alone": bench.flags(texts).mean(), "beside": bench.flags(beside).mean()}


def screenshots(bench: Bench) -> dict:
    """The AUC on some tweets as they were typed, and drawn as a screenshot in each theme."""
    tweets = of_each_class(bench.rows("isarcasm"), _DRAWN_TWEETS)
    figures = {"tweets": len(tweets), "typed": bench.judge(tweets)["auc"]}
    for theme in ("light", "dark"):
        drawn = [
            Sample(image=screenshot(tweet.text, theme, LAYOUTS[n % len(LAYOUTS)], n))
            for n, tweet in enumerate(tweets)
        ]
        seen = zip(as_seen(bench, drawn), tweets, strict=True)
        figures[theme] = bench.judge([each.replace(label=t.label) for each, t in seen])["auc"]
    return figures
