"""A language model as a Predictor: it is asked whether a post is sarcastic."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from deadpan.detector.calibration import Calibration, sigmoid
from deadpan.detector.chunks import chunked
from deadpan.detector.storage import LANGUAGE_MODEL
from deadpan.encoders import pretrained
from deadpan.encoders.base import digest
from deadpan.encoders.cache import FeatureCache, cache_key
from deadpan.encoders.inputs import check_text
from deadpan.errors import InputError, NothingToJudgeError, require
from deadpan.runtime.chat import Chat, Message, Reply
from deadpan.sample import Prediction, Sample

EXAMPLES = "DEADPAN_LLM_EXAMPLES"

_QUESTION = "Is the post sarcastic? Answer with one word, Yes or No."
_AT_AN_ENDPOINT = re.compile(r"(.+?)@(https?://.+)")
_FIRST_WORD = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)
_PICTURE_SIDE, _MOST_EXAMPLES = 512, 32
_BARE_ANSWER = math.log(9)  # the log-odds of a word that comes with no probability


class LanguageModel:
    """Its probability is the share of "Yes" against "No" at the answer's first word, uncalibrated.

    Args:
        name: A hub id or a folder, which runs here; or `MODEL@https://host/v1` for an endpoint.
        examples: Labelled samples to show first. Default: the table in `DEADPAN_LLM_EXAMPLES`.
        device: For a model that runs here.
        threshold: The probability from which a verdict is sarcastic.
        base_rate: The share of sarcasm that you expect; the model is taken to assume a half.
        local_files_only: Download no model.

    Raises:
        InputError: The name or the examples are bad.
        DeadpanError: A download failed, or a library is not installed.
    """

    def __init__(
        self,
        name: str,
        examples: Sequence[Sample] | None = None,
        *,
        device: str | None = None,
        threshold: float | None = None,
        base_rate: float | None = None,
        local_files_only: bool = False,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"the threshold must lie between 0 and 1, not {threshold}")
        self.threshold = 0.5 if threshold is None else threshold
        self._calibration = Calibration().at_base_rate(0.5 if base_rate is None else base_rate)
        self.base_rate, self._cache = self._calibration.base_rate, FeatureCache()
        with pretrained.offline(local_files_only):
            self.name, self._chat = _open(name.removeprefix(LANGUAGE_MODEL), device)
        self.modalities = ("text", *["image"] * self._chat.sees_pictures, "tags", "context")
        self._examples = [
            message
            for each in (_given_examples() if examples is None else examples)
            for message in (self._question(each), _answer(each))
        ]
        parts = [self._chat.identity, self._examples, _QUESTION, self.threshold, self.base_rate]
        self.fingerprint = digest(parts)

    def pick(self, sample: Sample) -> LanguageModel:
        """Itself, whatever the sample; see `Predictor`."""
        return self

    def try_many(
        self, samples: Iterable[Sample], *, cache: bool = False
    ) -> Iterator[Prediction | InputError]:
        """For each sample in order, its verdict or its error. Answers are always cached."""
        pool = ThreadPoolExecutor(self._chat.at_once, "deadpan-chat")
        try:
            for chunk in chunked(samples, isinstance(samples, Sized)):
                yield from pool.map(self._try, chunk)
        finally:
            pool.shutdown(cancel_futures=True)

    def _try(self, sample: Sample) -> Prediction | InputError:
        try:
            margin, warnings = margin_of(self._ask([*self._examples, self._question(sample)]))
        except InputError as error:
            return error
        log_odds = margin + self._calibration.offset
        probability = float(sigmoid(np.array(log_odds)))
        unused = [name for name in sample.modalities if name not in (*self.modalities, "speaker")]
        warnings += [f"this detector cannot use {name}; it was ignored" for name in unused]
        used = tuple(filter(sample.has, self.modalities))
        return Prediction(
            probability >= self.threshold,
            probability,
            used,
            warnings=tuple(warnings),
            log_odds=log_odds,
        )

    def _ask(self, messages: list[Message]) -> Reply:
        key = cache_key(f"chat {self._chat.identity}", json.dumps(messages))
        if kept := self._cache.get(key):
            return Reply(*json.loads(kept["reply"].tobytes()))
        reply = self._chat.ask(messages)
        self._cache.put({key: {"reply": np.frombuffer(json.dumps(reply).encode(), np.uint8)}})
        return reply

    def _question(self, sample: Sample) -> Message:
        check_text(sample)
        if not any(map(sample.has, self.modalities)):
            raise NothingToJudgeError(f"nothing to judge; give {' or '.join(self.modalities)}")
        lines = [
            f"Earlier, {turn.speaker or 'someone'} said: {turn.text}" for turn in sample.context
        ]
        lines += [f"The post's picture shows: {', '.join(sample.tags)}"] * sample.has("tags")
        lines += [f"Post: {sample.text}"] * sample.has("text")
        text = "\n".join([*lines, "", _QUESTION]).encode(errors="replace").decode()
        content: Any = text
        if sample.image is not None and self._chat.sees_pictures:
            from deadpan.media.inline import inline_picture

            picture = {"url": inline_picture(sample.image, _PICTURE_SIDE)}
            content = [{"type": "image_url", "image_url": picture}, {"type": "text", "text": text}]
        return {"role": "user", "content": content}


def margin_of(reply: Reply) -> tuple[float, list[str]]:
    """The log-odds of "Yes", and any warning."""
    for offered in reply.choices:
        words = [(token.strip(" \t\n*\"'.▁Ġ").lower(), value) for token, value in offered.items()]
        if not words or not max(words, key=lambda word: word[1])[0]:
            continue  # a space or a mark before the word
        yes, no = ([value for word, value in words if word == answer] for answer in ("yes", "no"))
        if (yes or no) and len(offered) > 1:
            # An answer that is not among those offered is at most as likely as the last of them.
            least = [min(offered.values())]
            margin = float(np.logaddexp.reduce(yes or least) - np.logaddexp.reduce(no or least))
            unsure = ["the language model began with another word than Yes or No"]
            return margin, [] if _FIRST_WORD.match(reply.text) else unsure
        break
    if not (said := _FIRST_WORD.match(reply.text)):
        raise InputError(f"the language model's reply is no answer: {reply.text!r:.60}")
    sign = 1 if said[1].lower() == "yes" else -1
    return sign * _BARE_ANSWER, [
        "the endpoint offers no probabilities, so this is a bare Yes or No"
    ]


def _answer(example: Sample) -> Message:
    if example.label is None:
        raise InputError("an example for a language model needs a label")
    return {"role": "assistant", "content": "Yes" if example.label else "No"}


def _given_examples() -> list[Sample]:
    from deadpan.data.dataset import load_dataset

    examples = load_dataset(table).samples if (table := os.environ.get(EXAMPLES)) else []
    if len(examples) > _MOST_EXAMPLES:
        raise InputError(f"{EXAMPLES} names {len(examples):,} rows; keep it to {_MOST_EXAMPLES}")
    return examples


def _open(name: str, device: str | None) -> tuple[str, Chat]:
    if remote := _AT_AN_ENDPOINT.fullmatch(name):
        require("openai")
        from deadpan.runtime.endpoint_chat import EndpointChat

        return LANGUAGE_MODEL + remote[1], EndpointChat(remote[1], remote[2])
    require("torch", "transformers")
    from deadpan.runtime.local_chat import LocalChat

    return LANGUAGE_MODEL + name, LocalChat(name, device)
