"""A language model as a Predictor: it is asked whether a post is sarcastic."""

from __future__ import annotations

import copy
import json
import math
import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import uuid4

import numpy as np

from deadpan.backends.chat import ANSWER, Chat, Message, Reply
from deadpan.errors import InputError, NothingToJudgeError, require
from deadpan.hashing import digest
from deadpan.io.own_words import with_own_words
from deadpan.limits import check_text
from deadpan.prediction import Prediction
from deadpan.predictor import Judged, Predictor
from deadpan.sample import Sample
from deadpan.steps.calibration import Calibration, chance, check_threshold
from deadpan.store import downloads
from deadpan.store.cache import FeatureCache, cache_key
from deadpan.store.folder import LANGUAGE_MODEL

EXAMPLES = "DEADPAN_LLM_EXAMPLES"

_QUESTION = "Is the post sarcastic? Answer with one word, Yes or No."
_AT_AN_ENDPOINT = re.compile(r"(.+?)@(https?://.+)")
_PICTURE_SIDE, _MOST_EXAMPLES = 512, 32
_BARE_ANSWER = math.log(9)  # the log-odds of a word that comes with no probability
_LEAST_ANSWER = math.log(0.05)  # for Yes and No together, where the model says something else


class LanguageModel(Predictor):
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

    is_slow = True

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
        self._threshold = 0.5 if check_threshold(threshold) is None else threshold
        self._calibration = Calibration().at_base_rate(0.5 if base_rate is None else base_rate)
        self._cache, self._judging = FeatureCache(), threading.Lock()
        with downloads.offline(local_files_only):
            self._name, self._chat = _open(name.removeprefix(LANGUAGE_MODEL), device)
        examples = _given_examples() if examples is None else list(examples)
        self._examples = [
            message for each in examples for message in (self._question(each), _answer(each))
        ]
        options = {"device": device, "base_rate": base_rate, "local_files_only": local_files_only}
        self._made_from = (uuid4().hex, name, examples, options)

    @property
    def name(self) -> str:
        return self._name

    @property
    def modalities(self) -> tuple[str, ...]:
        return ("text", *["image"] * self._chat.sees_pictures, "tags", "context")

    @property
    def threshold(self) -> float:
        return self._threshold or 0.0

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._threshold = check_threshold(value)

    @property
    def base_rate(self) -> float:
        return self._calibration.base_rate

    @property
    def fingerprint(self) -> str:
        asked = [self._chat.identity, self._examples, _QUESTION]
        return digest([*asked, self.threshold, self.base_rate])

    def judge(self, samples: Sequence[Sample], cache: bool = False) -> list[Judged]:
        """Answers are always cached."""
        pool = ThreadPoolExecutor(self._chat.at_once, "deadpan-chat")
        try:
            with self._judging:  # so that two callers do not double the load on an endpoint
                return list(pool.map(self._try, samples))
        finally:
            pool.shutdown(cancel_futures=True)

    def __copy__(self) -> LanguageModel:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        """It holds no key and no weights: the other process finds its own."""
        return _unpickle, self._made_from, {"_threshold": self._threshold}

    def _try(self, sample: Sample) -> Prediction | InputError:
        try:
            check_text(sample)
            own = with_own_words(sample)
            margin, warnings = self._ask([*self._examples, self._question(own)])
        except InputError as error:
            return error
        log_odds = margin + self._calibration.offset
        probability = chance(log_odds)
        unused = [name for name in sample.modalities if name not in (*self.modalities, "speaker")]
        warnings += [f"this detector cannot use {name}; it was ignored" for name in unused]
        used = tuple(filter(sample.has, self.modalities))
        return Prediction(
            probability >= self.threshold,
            probability,
            used,
            warnings=tuple(warnings),
            log_odds=log_odds,
            own_words=None if own.text == sample.text else own.text,
        )

    def _ask(self, messages: list[Message]) -> tuple[float, list[str]]:
        """Only a reply that is an answer is kept, so a failed one is asked for again."""
        key = cache_key(f"reply {self._chat.identity}", json.dumps(messages))
        if kept := self._cache.get(key):
            return margin_of(Reply(*json.loads(kept["reply"].tobytes())))
        answer = margin_of(reply := self._chat.ask(messages))
        self._cache.put({key: {"reply": np.frombuffer(json.dumps(reply).encode(), np.uint8)}})
        return answer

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
            from deadpan.io.media.inline import inline_picture

            picture = {"url": inline_picture(sample.image, _PICTURE_SIDE)}
            content = [{"type": "image_url", "image_url": picture}, {"type": "text", "text": text}]
        return {"role": "user", "content": content}


_unpickled: dict[str, LanguageModel] = {}


def _unpickle(
    key: str, name: str, examples: list[Sample], options: dict[str, Any]
) -> LanguageModel:
    """A cluster unpickles for every task, and a worker should load only once."""
    if (model := _unpickled.get(key)) is None:
        _unpickled.clear()
        model = _unpickled[key] = LanguageModel(name, examples, **options)
    return copy.copy(model)


def margin_of(reply: Reply) -> tuple[float, list[str]]:
    """The log-odds of "Yes", and any warning."""
    for offered in reply.choices:
        words = [(token.strip(" \t\n*\"'.:▁Ġ").lower(), value) for token, value in offered.items()]
        if not words or max(words, key=lambda word: word[1])[0] in ("", "answer"):
            continue  # a space, a mark or "Answer:" before the word
        yes, no = ([value for word, value in words if word == answer] for answer in ("yes", "no"))
        is_meant = ANSWER.match(reply.text) or np.logaddexp.reduce(yes + no) > _LEAST_ANSWER
        if (yes or no) and len(offered) > 1 and is_meant:
            # An answer that is not among those offered is at most as likely as the last of them.
            least = [min(offered.values())]
            margin = float(np.logaddexp.reduce(yes or least) - np.logaddexp.reduce(no or least))
            unsure = ["the language model began with another word than Yes or No"]
            return margin, [] if ANSWER.match(reply.text) else unsure
        break
    if not (said := ANSWER.match(reply.text)):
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
        from deadpan.backends.endpoint_chat import EndpointChat

        return LANGUAGE_MODEL + remote[1], EndpointChat(remote[1], remote[2])
    require("torch", "transformers")
    from deadpan.backends.local_chat import LocalChat

    return LANGUAGE_MODEL + name, LocalChat(name, device)
