import numpy as np
import pytest
import torch
from PIL import Image

from deadpan import DeadpanError, InputError, Sample
from deadpan.backends.modules import encode_each
from deadpan.config import EncoderConfig
from deadpan.config.presets import VIT
from deadpan.encoders.base import VECTORS
from deadpan.encoders.registry import build_preparer
from deadpan.store import downloads


def encode(stream, sample, **settings):
    preparer = build_preparer(stream, EncoderConfig(**settings))
    preparer.fit([sample, sample])
    encoder = preparer.build_encoder()
    encoder.initialise()
    return encode_each(encoder, [preparer.prepare(sample)])[0][VECTORS]


def test_poolings_against_transformers(tiny_text):
    from transformers import AutoModel, AutoTokenizer

    tokens = AutoTokenizer.from_pretrained(tiny_text)("love xyz rain", return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(tiny_text)(**tokens).last_hidden_state[0].numpy()
    expected = {"none": states, "words": states[[1, 2, 5]], "mean": states.mean(0, keepdims=True)}
    for pooling, vectors in expected.items():
        found = encode(
            "text", Sample("Love xyz  rain"), kind="text", name=tiny_text, pooling=pooling
        )
        np.testing.assert_allclose(found, vectors, atol=1e-5)


def test_hashtags_are_split_into_words(tiny_text):
    preparer = build_preparer("hashtags", EncoderConfig(kind="text", name=tiny_text))
    assert preparer.identify(Sample("so #LoveTheRain and # sun")) == "love the rain sun"
    assert preparer.identify(Sample("none")) is None


def test_word_vectors_from_a_glove_file(tmp_path):
    file = tmp_path / "vectors.txt"
    file.write_bytes(b"\xef\xbb\xbfrain 1 2\r\n. . . 9 9\r\n\r\nsun -3 .5\r\n")
    sample = Sample("Rain, unknown sun.")
    mean = build_preparer("text", EncoderConfig(kind="glove", name=str(file), pooling="mean"))
    assert mean.prepare(sample)[VECTORS].tolist() == [[-1, 1.25]]
    table = encode("text", sample, kind="words", name=str(file))
    assert table[[0, 3]].tolist() == [[1, 2], [-3, 0.5]]
    with pytest.raises(InputError, match="no such file"):
        build_preparer("text", EncoderConfig(kind="glove", name=str(tmp_path / "absent")))


def test_offline_an_uncached_model_is_named(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(DeadpanError, match="nobody/nothing is not cached"):
        downloads.fetch("nobody/nothing")


@pytest.mark.real
@pytest.mark.parametrize("name", [VIT, "microsoft/resnet-50", "facebook/dinov2-small"])
def test_pictures_are_framed_as_the_models_own_processor_does(name, monkeypatch):
    folder = downloads.fetch(name)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)  # now cached
    blocks = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
    picture = Image.fromarray(blocks).resize((480, 320), Image.Resampling.BICUBIC)
    preparer = build_preparer("image", EncoderConfig(kind="image", name=name))
    pixels = preparer.prepare(Sample(image=picture))["pixels"] / 255
    ours = (pixels - preparer.framing.mean) / preparer.framing.deviation
    import transformers

    kind = {VIT: "ViT", "microsoft/resnet-50": "ConvNext"}.get(name, "Bit")
    processor = getattr(transformers, f"{kind}ImageProcessorPil").from_pretrained(folder)
    theirs = np.asarray(processor(picture)["pixel_values"][0]).transpose(1, 2, 0)
    assert np.abs(ours - theirs).mean() < 0.01
