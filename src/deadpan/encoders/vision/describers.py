"""The pretrained networks that put a picture into words. Each takes bytes, [batch, h, w, 3]."""

from collections.abc import Sequence

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.text.tokens import load_tokenizer
from deadpan.encoders.vision.framing import Framing
from deadpan.errors import InputError

_LONGEST_CAPTION = 28  # tokens


class Matcher(nn.Module):
    """CLIP or SigLIP: a picture's features, and then their cosine with each of some phrases."""

    phrases: Tensor

    def __init__(self, config: EncoderConfig, phrases: Sequence[str]) -> None:
        super().__init__()
        self.model, self.framing = pretrained.load_model(config), Framing.of(config)
        if not hasattr(self.model, "get_text_features"):
            raise InputError(f"{config.name} cannot match words to pictures; use CLIP or SigLIP")
        text, tokenizer = self.model.config.text_config, load_tokenizer(config)
        tokenizer.enable_padding(length=text.max_position_embeddings, pad_id=_padding(config))
        ids = torch.tensor([each.ids for each in tokenizer.encode_batch(list(phrases))])
        meanings = self.model.get_text_features(input_ids=ids).pooler_output
        self.register_buffer("phrases", functional.normalize(meanings, dim=-1))
        del self.model.text_model

    def forward(self, pixels: Tensor) -> Tensor:
        looks = self.model.get_image_features(pixel_values=self.framing.scaled(pixels))
        unit = functional.normalize(looks.pooler_output, dim=-1)
        return torch.cat([looks.pooler_output, unit @ self.phrases.T], dim=-1)


def _padding(config: EncoderConfig) -> int:
    return int(pretrained.load("AutoTokenizer", pretrained.folder_of(config)).pad_token_id or 0)


class ObjectDetector(nn.Module):
    """For each of DETR's queries: left, top, right, bottom, probability and class."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.framing = Framing.of(config)
        folder = pretrained.folder_of(config)
        settings, names = pretrained.load("AutoConfig", folder), None
        if getattr(getattr(settings, "backbone_config", None), "backbone", None) == "resnet50":
            from transformers import ResNetConfig

            settings.backbone_config, names = ResNetConfig(out_features=["stage4"]), _timm_names()
        self.model, loaded = pretrained.load(
            "AutoModelForObjectDetection",
            folder,
            config=settings,
            key_mapping=names,
            output_loading_info=True,
        )
        if missing := loaded["missing_keys"]:
            raise InputError(f"{config.name} lacks the weight {min(missing)}; use DETR")

    def forward(self, pixels: Tensor) -> Tensor:
        found = self.model(pixel_values=self.framing.scaled(pixels))
        centres, sizes = found.pred_boxes.chunk(2, dim=-1)
        likeliest = found.logits.softmax(dim=-1)[..., :-1].max(dim=-1, keepdim=True)
        return torch.cat([centres - sizes / 2, centres + sizes / 2, *likeliest], dim=-1)


def _timm_names() -> dict[str, str]:
    """DETR's ResNet is stored under timm's names. Under those of transformers it needs no timm."""
    layers = {"conv1": "embedder.embedder.convolution", "bn1": "embedder.embedder.normalization"}
    for stage, depth in enumerate((3, 4, 6, 3)):
        for block in range(depth):
            old, new = f"layer{stage + 1}.{block}", f"encoder.stages.{stage}.layers.{block}"
            for index, (short, kind) in enumerate(
                (("conv", "convolution"), ("bn", "normalization"))
            ):
                layers[f"{old}.downsample.{index}"] = f"{new}.shortcut.{kind}"
                layers |= {f"{old}.{short}{n + 1}": f"{new}.layer.{n}.{kind}" for n in range(3)}
    return {
        f"conv_encoder.model.{old}.": f"conv_encoder.model.{new}." for old, new in layers.items()
    }


class Captioner(nn.Module):
    """The caption of one picture, as UTF-8."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        folder = pretrained.folder_of(config)
        self.reader = pretrained.load("AutoProcessor", folder)
        self.model = pretrained.load("AutoModelForImageTextToText", folder, dtype=torch.float32)
        asked = [{"type": "image"}, {"type": "text", "text": "Describe this in one sentence."}]
        self.prompt = self.reader.apply_chat_template(
            [{"role": "user", "content": asked}], add_generation_prompt=True, tokenize=False
        )

    def forward(self, pixels: Tensor) -> Tensor:
        picture = Image.fromarray(pixels[0].cpu().numpy())
        given = self.reader(
            text=self.prompt, images=[picture], do_image_splitting=False, return_tensors="pt"
        ).to(pixels.device)
        made = self.model.generate(**given, max_new_tokens=_LONGEST_CAPTION, do_sample=False)
        words = self.reader.decode(made[0, given["input_ids"].shape[1] :], skip_special_tokens=True)
        return torch.tensor([list(words.strip().encode())])
