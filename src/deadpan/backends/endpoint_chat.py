"""A model behind an OpenAI-compatible endpoint that the user has named."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai

from deadpan.backends.chat import TOKENS_OFFERED, Message, Reply
from deadpan.errors import DeadpanError, InputError

KEY = "DEADPAN_LLM_KEY"  # our own, so that a key for one service never goes to another
_SECONDS, _RETRIES = 120, 5
# Some models refuse one of these by its name, and answer without it.
_OPTIONAL: dict[str, dict[str, Any]] = {
    "logprobs": {"logprobs": True, "top_logprobs": TOKENS_OFFERED},
    "temperature": {"temperature": 0},
    "max_tokens": {"max_tokens": 8},
}


class EndpointChat:
    """The client waits and asks again after a rate limit, a time-out or a server's fault."""

    sees_pictures, at_once = True, 4

    def __init__(self, model: str, address: str) -> None:
        if "@" in urlsplit(address).netloc or urlsplit(address).query:
            raise InputError(f"keep keys out of the endpoint's address; put the key in {KEY}")
        self._model, self._address, self._key = model, address, os.environ.get(KEY) or "none"
        self.identity, self._refused = f"{model} {address}", frozenset[str]()
        self._client = openai.OpenAI(
            base_url=address, api_key=self._key, timeout=_SECONDS, max_retries=_RETRIES
        )

    def ask(self, messages: list[Message]) -> Reply:
        choice = next(iter(getattr(self._complete(messages), "choices", None) or ()), None)
        if choice is None:
            raise DeadpanError(f"{self._address} gave no chat completion; check the address")
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise InputError("the language model refused to judge it")
        tokens = (choice.logprobs and choice.logprobs.content) or []
        choices = [{each.token: each.logprob for each in t.top_logprobs or ()} for t in tokens]
        return Reply(choice.message.content or "", choices)

    def _complete(self, messages: Any) -> Any:
        asked = _OPTIONAL.keys() - self._refused
        options = {key: value for name in asked for key, value in _OPTIONAL[name].items()}
        try:
            return self._client.chat.completions.create(
                model=self._model, messages=messages, **options
            )
        except openai.APIConnectionError as error:
            raise DeadpanError(
                f"{self._address}: {error.message} Check it, and run again"
            ) from None
        except openai.APIStatusError as error:
            status, said = error.status_code, error.message.replace(self._key, "…")[:300]
        if status in (400, 422) and (named := {name for name in asked if name in said}):
            self._refused |= named
            return self._complete(messages)
        if status in (400, 413, 422):
            raise InputError(f"the endpoint cannot take it ({said})")
        if status in (401, 403):  # the message may hold a part of the key
            raise DeadpanError(f"{self._address} refused the key ({status}); set {KEY}")
        raise DeadpanError(f"{self._address}: {said}; the answers so far are kept, so run again")
