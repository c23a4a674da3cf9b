import numpy as np
import pytest
import torch
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

from deadpan.backends.torch import TorchBackend
from deadpan.config import EncoderConfig
from deadpan.encoders.registry import build_preparer
from deadpan.errors import InputError
from deadpan.sample import Sample
from tests.support.media import tone

WIDTH = 8


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    sizes = {"d_model": WIDTH, "encoder_layers": 2, "decoder_layers": 1}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_attention_heads": 1, f"{side}_ffn_dim": 8}
    torch.manual_seed(0)
    WhisperModel(WhisperConfig(init_std=0.3, **sizes)).save_pretrained(folder)
    WhisperFeatureExtractor().save_pretrained(folder)
    return folder


def encode(whisper, sound, **settings):
    config = EncoderConfig(kind="speech", name=str(whisper), **settings)
    preparer = build_preparer("audio", config, run=TorchBackend("cpu").run)
    vectors = preparer.prepare(Sample(audio=(sound, 16000)))["vectors"]
    assert (vectors.shape[1], vectors.dtype) == (preparer.width, np.float32)
    return vectors


def test_thirty_seconds_give_the_states_of_the_whole_model(whisper):
    sound = np.random.default_rng(0).normal(0, 0.1, 30 * 16000).astype(np.float32)
    mel = WhisperFeatureExtractor()(sound, sampling_rate=16000, return_tensors="pt").input_features
    with torch.no_grad():
        output = WhisperModel.from_pretrained(whisper).encoder(mel, output_hidden_states=True)
    states = torch.cat([*output.hidden_states[:2], output.last_hidden_state], dim=2)[0].numpy()
    assert np.allclose(encode(whisper, sound, fps=50), states[:, -WIDTH:], atol=1e-4)
    assert np.allclose(
        encode(whisper, sound, from_layers=(0, 1, 2), pooling="statistics")[0],
        np.concatenate([states.mean(axis=0), states.std(axis=0)]),
        atol=1e-3,
    )


@pytest.mark.parametrize(("seconds", "length"), [(0.001, 1), (0.2, 1), (3, 12), (45, 180)])
def test_the_sequence_is_as_long_as_the_clip(whisper, seconds, length):
    assert len(encode(whisper, tone(seconds), layers=1)) == length


@pytest.mark.parametrize("setting", [{"from_layers": (3,)}, {"tune": "all"}, {"pooling": "cls"}])
def test_settings_that_cannot_apply_are_refused(whisper, setting):
    with pytest.raises(InputError, match=f"encoders.audio.{next(iter(setting))}"):
        encode(whisper, tone(), **setting)
