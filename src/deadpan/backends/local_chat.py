"""An instruction model from the Hugging Face hub or a folder, in torch."""

import threading
from base64 import b64decode
from typing import Any

import torch

from deadpan.backends.chat import (
    THINKING,
    THINKING_TOKENS,
    TOKENS_OFFERED,
    Message,
    Reply,
    by_spelling,
    reply_of,
)
from deadpan.backends.devices import choose_device, one_at_a_time
from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.base import local_version
from deadpan.errors import InputError
from deadpan.io.media.image import load_image

_LONGEST_ANSWER = 3  # tokens


class LocalChat:
    at_once = 1

    def __init__(self, name: str, device: str | None) -> None:
        self._device, self._asking = choose_device(device), threading.Lock()
        config = pretrained.pin(EncoderConfig(kind="chat", name=name))
        folder = pretrained.folder_of(config)
        self.identity = f"{config.name} {config.revision or local_version(config.name)}"
        self.sees_pictures = hasattr(pretrained.load("AutoConfig", folder), "vision_config")
        self._reader = pretrained.load(
            "AutoProcessor" if self.sees_pictures else "AutoTokenizer", folder
        )
        if not self._reader.chat_template:
            raise InputError(f"{name} has no chat template; choose an instruction model")
        kind = "AutoModelForImageTextToText" if self.sees_pictures else "AutoModelForCausalLM"
        self._model = pretrained.load(
            kind, folder, dtype="auto" if self._device.type == "cuda" else torch.float32
        )
        self._model.to(self._device).eval()

    @torch.inference_mode()
    def ask(self, messages: list[Message]) -> Reply:
        with one_at_a_time(self._device), self._asking:
            given = self._encoded(messages).to(self._device)
            length, settings = given["input_ids"].shape[1], self._model.config.get_text_config()
            window = getattr(settings, "max_position_embeddings", length + THINKING_TOKENS)
            if length + _LONGEST_ANSWER > window:
                raise InputError("it is too long for this language model; shorten it")
            # Some templates open the reasoning themselves.
            thinks = self._reader.decode(given["input_ids"][0, -4:]).rstrip().endswith("<think>")
            if not thinks and not THINKING.match(
                (answer := self._generate(given, _LONGEST_ANSWER))[0]
            ):
                return reply_of(*answer)
            text, tokens, choices = self._generate(given, min(THINKING_TOKENS, window - length))
            return reply_of("<think>" * thinks + text, tokens, choices)

    def _generate(self, given: Any, most: int) -> tuple[str, list[str], list[dict[str, float]]]:
        """The text, its tokens, and the likeliest choices for each."""
        choices = []

        def note_likeliest(_: Any, scores: Any) -> Any:
            top = scores[0].float().log_softmax(-1).topk(TOKENS_OFFERED)
            words = map(self._reader.decode, top.indices.tolist())
            choices.append(by_spelling(zip(words, top.values.tolist(), strict=True)))
            return scores

        plain = {
            "do_sample": False,
            "repetition_penalty": 1.0,
            "logits_processor": [note_likeliest],
        }
        made = self._model.generate(**given, max_new_tokens=most, **plain)
        new = made[0, given["input_ids"].shape[1] :].tolist()
        tokens = list(map(self._reader.decode, new))
        return self._reader.decode(new, skip_special_tokens=True), tokens, choices[: len(new)]

    def _encoded(self, messages: list[Message]) -> Any:
        if not self.sees_pictures:
            return self._reader.apply_chat_template(
                messages,
                add_generation_prompt=True,
                enable_thinking=False,
                return_tensors="pt",
                return_dict=True,
            )
        pictures, turns = [], []
        for message in messages:
            content = message["content"]
            parts: list[Any] = (
                [{"type": "text", "text": content}] if isinstance(content, str) else content
            )
            for part in (part for part in parts if "image_url" in part):
                pictures.append(load_image(b64decode(part["image_url"]["url"].partition(",")[2])))
            turns.append(
                message | {"content": [p if "text" in p else {"type": "image"} for p in parts]}
            )
        prompt = self._reader.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
        # A picture is small already, and cutting it into tiles would cost many times as much.
        whole = {"images": pictures, "do_image_splitting": False} if pictures else {}
        return self._reader(text=prompt, return_tensors="pt", **whole)
