"""A GPU changes where a detector runs, and not what it says. These are skipped without one."""

import pytest
import torch
from transformers import BertConfig, BertModel

from deadpan import Detector, evaluate, train
from deadpan.export import export
from deadpan.training.devices import attention_for_training, make_accelerator
from tests.support import tiny
from tests.support.interruption import interrupt_once

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"),
    pytest.mark.filterwarnings("ignore::deadpan.DeadpanWarning"),
]
UNSEEN = tiny.posts(60, seed=500, pictures=True)


@pytest.fixture
def trained(tiny_settings, tmp_path):
    def trained(settings=(), **options):
        settings = tiny_settings | {"train.epochs": 8, "train.patience": 8} | dict(settings)
        options = {"modalities": "text,image,tags"} | options
        return train(tiny.posts(160, pictures=True), tmp_path / "d", settings=settings, **options)

    return trained


def probabilities(detector):
    return [verdict.probability for verdict in detector.predict_many(UNSEEN)]


@pytest.mark.parametrize("precision", ["auto", "no", "bf16", "fp16"])
def test_it_learns_on_the_gpu_in_each_precision(trained, precision):
    detector = trained({"train.precision": precision})
    assert detector.backend.modules.device.type == "cuda"
    assert evaluate(detector, UNSEEN)["auc"] > 0.9


@pytest.mark.parametrize("tune", ["none", "top", "adapters", "all"])
def test_what_the_gpu_trained_says_the_same_on_a_cpu_and_in_onnx(trained, tmp_path, tune):
    fresh = trained({"encoders.text.tune": tune, "encoders.image.tune": tune})
    on_gpu, on_cpu = (Detector.load(tmp_path / "d", device=name) for name in ("cuda", "cpu"))
    assert on_cpu.backend.modules.device.type == "cpu"
    assert on_gpu.fingerprint == on_cpu.fingerprint
    export(on_gpu, tmp_path / "onnx", "fp32")
    for other in (fresh, on_gpu, Detector.load(tmp_path / "onnx")):
        assert probabilities(other) == pytest.approx(probabilities(on_cpu), abs=1e-3)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_a_run_on_the_gpu_resumes(trained, monkeypatch, precision):
    settings = {"train.precision": precision, "train.checkpoint_seconds": 0, "train.epochs": 2}
    settings |= {"encoders.text.tune": "top"}
    unbroken, taken = probabilities(trained(settings)), interrupt_once(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        trained(settings)
    assert probabilities(trained(settings)) == pytest.approx(unbroken, abs=1e-3)
    assert taken[:6] == [0, 1, 2, 3, 3, 4]


def test_no_length_of_a_padded_batch_spoils_the_gradients():
    accelerator = make_accelerator("bf16", "cuda")
    torch.manual_seed(0)
    settings = BertConfig(vocab_size=99, hidden_size=384, num_hidden_layers=2)
    encoder = BertModel(settings, add_pooling_layer=False).cuda().train()
    for layer in encoder.encoder.layer:  # scores far below zero, as a trained encoder has them
        torch.nn.init.constant_(layer.attention.self.query.bias, 5)
        torch.nn.init.constant_(layer.attention.self.key.bias, -5)
    for length in range(2, 130):
        words = torch.randint(99, (128, length), device="cuda")
        real = torch.arange(length) < torch.randint(1, length + 1, (128, 1))
        with attention_for_training(accelerator), accelerator.autocast():
            states = encoder(words, attention_mask=real.cuda()).last_hidden_state
        gradients = torch.autograd.grad(states[:, 0, 0].sum(), list(encoder.parameters()))
        assert all(each.isfinite().all() for each in gradients), length
