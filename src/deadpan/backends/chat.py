"""What a language model is asked and what it answers, wherever it runs."""

from typing import Any, NamedTuple, Protocol

Message = dict[str, Any]  # as OpenAI's chat API has it; a picture is a `data:` address
TOKENS_OFFERED = 20


class Reply(NamedTuple):
    """For each token of `text`, the log-probabilities of the likeliest, if those are offered."""

    text: str
    choices: list[dict[str, float]]


class Chat(Protocol):
    sees_pictures: bool
    at_once: int  # how many threads may ask

    @property
    def identity(self) -> str:
        """Equal only for the same model."""

    def ask(self, messages: list[Message]) -> Reply:
        """Raises InputError where the fault is these messages', and else DeadpanError."""
