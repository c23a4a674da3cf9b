import numpy as np
import pytest
import torch
from transformers import AutoModel, ViTConfig, ViTModel

from deadpan.backends.torch import TorchBackend
from deadpan.config import EncoderConfig
from deadpan.encoders.registry import build_preparer
from deadpan.io.media.video import iter_frames
from deadpan.sample import Sample
from deadpan.store import downloads
from tests.support.media import write_sound, write_video


@pytest.mark.real
def test_resnet_gives_the_mean_pool5_of_the_paper_s_preprocessing(tmp_path):
    blocks = np.random.default_rng(0).integers(0, 256, (2, 9, 16, 3), np.uint8)
    path = write_video(tmp_path / "a.mp4", frames=list(blocks.repeat(32, 1).repeat(32, 2)))
    name = "microsoft/resnet-50"
    crops = [f.resize((455, 256), 2).crop((116, 16, 340, 240)) for f in iter_frames(path, None)]
    pixels = (np.stack(crops) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        model = AutoModel.from_pretrained(downloads.fetch(name))
        pool5 = model(torch.tensor(pixels).permute(0, 3, 1, 2).float()).pooler_output.flatten(1)

    config = EncoderConfig(kind="video", name=name, pooling="mean")
    preparer = build_preparer("video", config, run=TorchBackend().run)
    vectors = preparer.prepare(Sample(video=path))["vectors"]
    assert vectors.shape == (1, preparer.width) == (1, 2048)
    assert np.linalg.norm(vectors[0] - pool5.mean(0).numpy()) < 1e-2 * pool5.mean(0).norm()


def test_any_vision_model_at_any_frame_rate(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    ViTModel(ViTConfig(image_size=32, num_hidden_layers=1, **sizes)).save_pretrained(tmp_path / "m")
    (tmp_path / "m" / "preprocessor_config.json").write_text(
        '{"image_mean": 0.5, "image_std": 0.5, "size": {"height": 32, "width": 32}}'
    )

    def preparer(**settings):
        config = EncoderConfig(kind="video", name=str(tmp_path / "m"), **settings)
        return build_preparer("video", config, run=TorchBackend().run)

    sample = Sample(video=write_video(tmp_path / "a.mp4", 2))
    every = preparer().prepare(sample)["vectors"]
    assert every.shape == (20, preparer().width)
    assert np.allclose(preparer(fps=2).prepare(sample)["vectors"], every[::5], atol=1e-5)
    assert np.allclose(
        preparer(pooling="mean").prepare(sample)["vectors"], every.mean(0), atol=1e-5
    )
    assert preparer().identify(Sample(video=write_sound(tmp_path / "voice.webm"))) is None
