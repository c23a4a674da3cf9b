"""What a language model is asked and what it answers, wherever it runs."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

import numpy as np

from deadpan.errors import InputError

Message = dict[str, Any]  # as OpenAI's chat API has it; a picture is a `data:` address
TOKENS_OFFERED = 20
THINKING_TOKENS = 4096  # the room of a model that reasons before it answers
ANSWER = re.compile(r"\W*(?:answer\W+)?(yes|no)\b", re.IGNORECASE)
THINKING = re.compile(r"\s*(<(think|thinking|thought|reasoning)>|\[THINK\])")
_THOUGHT = re.compile(r".*(</(think|thinking|thought|reasoning)>|\[/THINK\])", re.DOTALL)


class Reply(NamedTuple):
    """For each token of `text`, the log-probabilities of the likeliest, if those are offered."""

    text: str
    choices: list[dict[str, float]]


def by_spelling(tokens: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Log-probabilities, summed where several tokens are decoded to one string."""
    summed: dict[str, float] = {}
    for spelling, value in tokens:
        summed[spelling] = float(np.logaddexp(summed.get(spelling, -np.inf), value))
    return summed


def reply_of(
    text: str, tokens: list[str], choices: list[dict[str, float]], thought_apart: bool = False
) -> Reply:
    """Without the model's reasoning, whose probabilities say nothing of the answer.

    With `thought_apart`, the reasoning is not in `text`, though it may be among the `tokens`.
    """
    if not (thought := _THOUGHT.match(text)) and THINKING.match(text):
        raise InputError("the language model was still reasoning when its room ran out")
    if not thought and not thought_apart:
        return Reply(text, choices)
    answer = text[thought.end() if thought else 0 :].strip()
    start = "".join(tokens).rfind(answer) if answer else -1
    ends = accumulate(map(len, tokens))
    return Reply(
        answer, [each for each, end in zip(choices, ends, strict=True) if end > start >= 0]
    )


class Chat(Protocol):
    sees_pictures: bool
    at_once: int  # how many threads may ask

    @property
    def identity(self) -> str:
        """Equal only for the same model."""

    def ask(self, messages: list[Message]) -> Reply:
        """Raises InputError where the fault is these messages', and else DeadpanError."""
