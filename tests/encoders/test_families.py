"""Every family of pretrained encoder that the docs name, from a tiny config."""

import json

import numpy as np
import pytest
import torch
import transformers as hub

from deadpan import InputError, Sample
from deadpan.backends.modules import encode_each, run_encoder
from deadpan.config import EncoderConfig
from deadpan.encoders.registry import build_preparer
from tests.support import tiny

SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}
TEXT = SIZES | {"vocab_size": 200, "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
TEXT |= {"max_position_embeddings": 40, "initializer_range": 0.3}
VISION = SIZES | {"image_size": 32, "patch_size": 16}
FAMILIES = {
    "bert": lambda: hub.BertConfig(**TEXT),
    "roberta": lambda: hub.RobertaConfig(**TEXT),
    "distilbert": lambda: hub.DistilBertConfig(
        vocab_size=200, dim=16, n_layers=4, n_heads=2, hidden_dim=32, initializer_range=0.3
    ),
    "modernbert": lambda: hub.ModernBertConfig(**TEXT, cls_token_id=2, sep_token_id=3),
    "deberta": lambda: hub.DebertaV2Config(**TEXT),
    "gpt2": lambda: hub.GPT2Config(vocab_size=200, n_embd=16, n_layer=4, n_head=2),
    "clip": lambda: hub.CLIPConfig(text_config=TEXT, vision_config=VISION),
    "siglip": lambda: hub.SiglipConfig(text_config=TEXT, vision_config=VISION),
    "vit": lambda: hub.ViTConfig(**VISION),
    "resnet": lambda: hub.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1]),
}
OF_TEXT, OF_PICTURES = list(FAMILIES)[:8], list(FAMILIES)[6:]
BOTH = [*(("text", name) for name in OF_TEXT), *(("image", name) for name in OF_PICTURES)]
SAMPLES = [
    Sample("love the rain", tiny.picture(red=True)),
    Sample("love the report so so late again today", tiny.picture(red=False)),
]


@pytest.fixture(scope="module")
def build(tiny_text, tmp_path_factory):
    folders = {}

    def build(stream, family, **settings):
        if family not in folders:
            folder = folders[family] = tmp_path_factory.mktemp(family)
            torch.manual_seed(0)
            hub.AutoModel.from_config(FAMILIES[family]()).save_pretrained(folder)
            hub.AutoTokenizer.from_pretrained(tiny_text).save_pretrained(folder)
            framing = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
            file, content = "preprocessor_config.json", framing
            if family == "clip":
                file, content = "processor_config.json", {"image_processor": framing}
            (folder / file).write_text(json.dumps(content))
        config = EncoderConfig(kind=stream, name=str(folders[family]), **settings)
        preparer = build_preparer(stream, config)
        return preparer.build_encoder().eval(), [preparer.prepare(sample) for sample in SAMPLES]

    return build


@pytest.mark.parametrize(("stream", "family"), BOTH)
def test_each_pooling_tells_inputs_apart_whatever_their_batch(build, stream, family):
    own = ("words", "cls_last4") if stream == "text" else ("patches",)
    for pooling in ("none", "mean", "cls", "cls_mean", "pooler", *own):
        encoder, rows = build(stream, family, pooling=pooling)
        first, second = (row["vectors"] for row in encode_each(encoder, rows))
        np.testing.assert_allclose(encode_each(encoder, rows[:1])[0]["vectors"], first, atol=1e-4)
        assert first.shape[1] == encoder.width
        assert np.abs(first.mean(axis=0) - second.mean(axis=0)).max() > 1e-4, pooling


@pytest.mark.parametrize(("stream", "family"), BOTH)
def test_layers_and_tuning_work_or_are_refused(build, stream, family):
    def weights(encoder, trained=False):
        return sum(w.numel() for w in encoder.parameters() if w.requires_grad or not trained)

    whole = weights(build(stream, family)[0])
    for settings in (
        {"layers": 2},
        {"tune": "adapters", "adapter_rank": 2},
        {"tune": "top", "top_layers": 1},
    ):
        if family in {"layers": ["resnet"], "adapters": ["resnet", "gpt2"]}.get(
            settings.get("tune", "layers"), []
        ):
            with pytest.raises(InputError, match=r"layers to (keep|adapt)"):
                build(stream, family, **settings)
            continue
        encoder, rows = build(stream, family, **settings)
        vectors = run_encoder(encoder, rows, torch.device("cpu")).vectors
        assert 0 < weights(encoder, trained="tune" in settings) < whole
        if "tune" in settings:
            vectors.backward(torch.randn_like(vectors))
            assert any(w.grad is not None and w.grad.any() for w in encoder.parameters())


@pytest.mark.parametrize(("stream", "family"), [("text", "vit"), ("image", "bert")])
def test_an_encoder_of_the_other_kind_is_refused(build, stream, family):
    with pytest.raises(InputError, match="cannot read"):
        build(stream, family)


def test_siglip_gives_what_its_own_recipe_gives(build):
    encoder, rows = build("text", "siglip", pooling="pooler")
    ids = torch.zeros(1, 40, dtype=torch.long)
    ids[0, : len(rows[0]["ids"])] = torch.from_numpy(rows[0]["ids"])
    expected = encoder.model(input_ids=ids).pooler_output
    np.testing.assert_allclose(encode_each(encoder, rows)[0]["vectors"], expected, atol=1e-5)
