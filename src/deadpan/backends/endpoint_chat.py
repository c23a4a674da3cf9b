"""A model behind an OpenAI-compatible endpoint that the user has named."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

import openai

from deadpan.backends.chat import (
    ANSWER,
    THINKING_TOKENS,
    TOKENS_OFFERED,
    Message,
    Reply,
    by_spelling,
    reply_of,
)
from deadpan.errors import DeadpanError, InputError

KEY = "DEADPAN_LLM_KEY"  # our own, so that a key for one service never goes to another
_SECONDS, _RETRIES = 120, 5
_USUAL_CAP = 5  # on `top_logprobs`, where an endpoint has one and does not say it
_CAP = re.compile(r"(?:than|equal to|at most|exceed|\band|max[\w ]{0,16}:?|<=|\[0,) ?(\d+)\b")


@dataclass(frozen=True)
class _Asking:
    """How to ask. Endpoints refuse different parameters, and name them when they do."""

    offered: int = TOKENS_OFFERED
    temperature: bool = True
    limit: str | None = "max_tokens"
    tokens: int = 8

    def parameters(self) -> dict[str, Any]:
        given: dict[str, Any] = {self.limit: self.tokens} if self.limit else {}
        given |= {"logprobs": True, "top_logprobs": self.offered} if self.offered else {}
        return given | ({"temperature": 0} if self.temperature else {})

    def after(self, refusal: str) -> "_Asking":
        """Itself, if the refusal names no parameter that it could give up."""
        if self.offered and re.search("log.?prob", refusal):
            caps = [int(number) for number in _CAP.findall(refusal)]
            caps += [_USUAL_CAP] * ("top_logprobs" in refusal and "support" not in refusal)
            return replace(self, offered=next((n for n in caps if 1 < n < self.offered), 0))
        if self.temperature and "temperature" in refusal:
            return replace(self, temperature=False)
        if "limit was reached" in refusal and self.tokens < THINKING_TOKENS:
            return replace(self, tokens=THINKING_TOKENS)
        if self.limit and self.limit in refusal:
            return replace(
                self, limit="max_completion_tokens" if self.limit == "max_tokens" else None
            )
        return self


class EndpointChat:
    """The client waits and asks again after a rate limit, a time-out or a server's fault."""

    sees_pictures, at_once = True, 4

    def __init__(self, model: str, address: str) -> None:
        if "@" in urlsplit(address).netloc or urlsplit(address).query:
            raise InputError(f"keep keys out of the endpoint's address; put the key in {KEY}")
        self._model, self._address, self._key = model, address, os.environ.get(KEY) or "none"
        self.identity, self._asking = f"{model} {address}", _Asking()
        self._client = openai.OpenAI(
            base_url=address,
            api_key=self._key,
            timeout=_SECONDS,
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(event_hooks={"request": [self._own_headers]}),
        )

    def _own_headers(self, request: Any) -> None:
        """The client adds what OpenAI's variables hold, and a description of this machine."""
        # A redirect to another host has lost its key, and must not get it back.
        own = {"authorization": f"Bearer {self._key}"} if "authorization" in request.headers else {}
        own |= {name: request.headers[name] for name in {"content-length"} & {*request.headers}}
        own |= {"host": request.url.netloc.decode(), "user-agent": "deadpan"}
        request.headers.clear()
        request.headers.update(own | dict.fromkeys(("accept", "content-type"), "application/json"))

    def ask(self, messages: list[Message]) -> Reply:
        asking, choice = self._complete(messages, self._asking)
        unfinished = choice.finish_reason == "length" and not ANSWER.match(_text(choice))
        if unfinished and asking.tokens < THINKING_TOKENS:  # as a model that reasons first is
            asking, choice = self._complete(messages, replace(asking, tokens=THINKING_TOKENS))
        self._asking = asking
        message = getattr(choice, "message", None)
        if getattr(message, "refusal", None) or choice.finish_reason == "content_filter":
            raise InputError("the language model refused to judge it")
        tokens = getattr(getattr(choice, "logprobs", None), "content", None) or []
        choices = [by_spelling((c.token, c.logprob) for c in t.top_logprobs or ()) for t in tokens]
        apart = any(getattr(message, name, None) for name in ("reasoning", "reasoning_content"))
        return reply_of(_text(choice), [each.token for each in tokens], choices, apart)

    def _complete(self, messages: Any, asking: _Asking) -> tuple[_Asking, Any]:
        """The way of asking that worked, and the first choice."""
        try:
            completion = self._client.chat.completions.create(
                model=self._model, messages=messages, **asking.parameters()
            )
            if (choice := next(iter(getattr(completion, "choices", None) or ()), None)) is None:
                raise DeadpanError(f"{self._address} gave no chat completion; check the address")
            return asking, choice
        except openai.APIConnectionError as error:
            raise DeadpanError(
                f"{self._address}: {error.message} Check it, and run again"
            ) from None
        except openai.APIStatusError as error:
            status, said = error.status_code, error.message
        if status in (400, 403, 422) and (other := asking.after(said.lower())) != asking:
            return self._complete(messages, other)
        said = said.replace(self._key, "…")
        if status in (400, 413, 422):
            raise InputError(f"the endpoint cannot take it ({said:.300})")
        if status in (401, 403):  # the message may hold a part of the key
            raise DeadpanError(f"{self._address} refused the key ({status}); set {KEY}")
        raise DeadpanError(
            f"{self._address}: {said:.300}; the answers so far are kept, so run again"
        )


def _text(choice: Any) -> str:
    """Some endpoints give no message at all, and some give it as a list of parts."""
    content = getattr(getattr(choice, "message", None), "content", None) or ""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return str(content)
