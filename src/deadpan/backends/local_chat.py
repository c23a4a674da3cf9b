"""An instruction model from the Hugging Face hub or a folder, in torch."""

import threading
from base64 import b64decode
from typing import Any

import torch

from deadpan.backends.chat import TOKENS_OFFERED, Message, Reply
from deadpan.backends.devices import choose_device, one_at_a_time
from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.errors import InputError
from deadpan.io.media.image import load_image

_LONGEST_ANSWER = 3  # tokens


class LocalChat:
    at_once = 1

    def __init__(self, name: str, device: str | None) -> None:
        self._device, self._asking = choose_device(device), threading.Lock()
        config = pretrained.pin(EncoderConfig(kind="chat", name=name))
        folder, self.identity = pretrained.folder_of(config), f"{config.name} {config.revision}"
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
            if length + _LONGEST_ANSWER > getattr(settings, "max_position_embeddings", length + 9):
                raise InputError("it is too long for this language model; shorten it")
            made = self._model.generate(
                **given,
                max_new_tokens=_LONGEST_ANSWER,
                do_sample=False,
                output_logits=True,
                return_dict_in_generate=True,
            )
            likeliest = [
                step[0].float().log_softmax(-1).topk(TOKENS_OFFERED) for step in made.logits
            ]
            choices = [
                dict(
                    zip(
                        map(self._reader.decode, top.indices.tolist()),
                        top.values.tolist(),
                        strict=True,
                    )
                )
                for top in likeliest
            ]
            return Reply(
                self._reader.decode(made.sequences[0, length:], skip_special_tokens=True), choices
            )

    def _encoded(self, messages: list[Message]) -> Any:
        if not self.sees_pictures:
            return self._reader.apply_chat_template(
                messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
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
