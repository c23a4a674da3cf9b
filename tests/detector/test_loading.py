"""Loading gives the detector that was saved, on the device that was asked for, or says why not."""

import copy
import json
import os
import shutil
import threading
from pathlib import Path

import httpx
import onnxruntime
import pytest
import torch
from huggingface_hub import constants
from huggingface_hub.errors import GatedRepoError

from deadpan import DeadpanError, DeadpanWarning, Detector, train
from deadpan.backends.devices import one_at_a_time
from deadpan.encoders import pretrained
from deadpan.errors import InputError
from deadpan.store import downloads
from tests.support import tiny

RELEASED = Path(__file__).parents[1] / "compatibility" / "41e0a03"


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The cached text encoder's folder, and a detector of format 1 that uses it."""
    copy = shutil.copytree(RELEASED, tmp_path / "released")
    shutil.copytree(RELEASED.parent / "hub", copy / "hub")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(copy / "hub"))
    return next(copy.glob("hub/*text/snapshots/*")), copy / "torch"


def test_a_download_without_its_tokenizer_is_completed_or_refused(released, monkeypatch):
    encoder, folder = released
    expected = Detector.load(folder).predict("love the rain").probability
    kept = (encoder / "tokenizer.json").rename(folder.parent / "tokenizer.json")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: encoder)
    with pytest.raises(DeadpanError, match="no tokenizer's files"):
        Detector.load(folder).predict("love the rain")
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download",
        lambda *_, **__: kept.rename(encoder / kept.name).parent,
    )
    assert Detector.load(folder).predict("love the rain").probability == expected


def test_a_download_that_lacks_a_shard_is_completed(released, monkeypatch):
    encoder, _ = released
    (encoder / "model.safetensors").rename(encoder / "model-00001-of-00002.safetensors")
    (encoder / "model.safetensors.index.json").write_text("{}")
    second = encoder / "model-00002-of-00002.safetensors"
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: encoder / "config.json")
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda *_, **__: second.touch() or encoder
    )
    with downloads.offline(), pytest.raises(DeadpanError, match="not cached"):
        downloads.fetch("tiny/text")
    assert downloads.fetch("tiny/text") == encoder and second.exists()
    with downloads.offline():
        assert downloads.fetch("tiny/text") == encoder


def test_a_download_takes_the_commit_of_its_config(released, monkeypatch):
    encoder, _ = released
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: encoder / "config.json")
    held = {encoder.name: encoder}
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda _, revision, **__: held[revision]
    )
    assert downloads.fetch("tiny/uncached") == encoder


@pytest.mark.parametrize("fault", ["tokenizer", "weights"])
def test_another_tokenizer_or_encoder_is_caught(released, tmp_path, fault):
    encoder, folder = released
    saved = Detector.load(folder).save(tmp_path / "saved")
    Detector.load(saved)
    if fault == "tokenizer":
        tokenizer = json.loads((encoder / "tokenizer.json").read_bytes())
        words = tokenizer["model"]["vocab"]
        words["love"], words["report"] = words["report"], words["love"]
        (encoder / "tokenizer.json").write_text(json.dumps(tokenizer))
    else:
        model = pretrained.load("AutoModel", encoder)
        type(model)(model.config).save_pretrained(encoder)
    with pytest.raises(DeadpanError, match="text encoder tiny/text does not give what it gave"):
        Detector.load(saved)


@pytest.mark.parametrize("auto_class", ["AutoModel", "AutoModelForCausalLM"])
def test_no_model_asks_the_hub_for_kernels(tiny_text, auto_class):
    # A CPU has none to fetch, so only the request can be seen here.
    assert not pretrained.load(auto_class, Path(tiny_text)).use_kernels


def test_loading_changes_no_global_state(released, monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda _: pytest.fail("a GPU was reseeded"))
    monkeypatch.delenv("LRU_CACHE_CAPACITY", raising=False)
    Detector.load(released[1]).predict("imports may set variables of their own")

    def state():
        ours = os.environ.get("LRU_CACHE_CAPACITY")
        return torch.get_rng_state().tolist(), torch.get_num_threads(), dict(os.environ), ours

    before = state()
    Detector.load(released[1]).predict("love", image=tiny.picture(red=True))
    assert state() == before and before[-1] is None


def test_another_encoder_under_the_tagger_is_caught_at_load(released, tmp_path):
    encoder = next(released[1].parent.glob("hub/*image/snapshots/*"))
    saved = Detector.load(released[1]).save(tmp_path / "saved")
    model = pretrained.load("AutoModel", encoder)
    type(model)(model.config).save_pretrained(encoder)
    with pytest.raises(DeadpanError, match="tagger encoder tiny/image does not give what it gave"):
        Detector.load(saved)
    shutil.rmtree(encoder)  # text alone needs no encoder of pictures
    assert Detector.load(saved).predict("love the rain").modalities == ("text",)


def test_a_gated_model_says_to_log_in(monkeypatch):
    def refuse(*_, **__):
        reply = httpx.Response(401, request=httpx.Request("GET", "http://127.0.0.1/"))
        raise GatedRepoError("gated", response=reply)

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    for load in (downloads.fetch, Detector.load):
        with pytest.raises(DeadpanError, match="hf auth login"):
            load("someone/gated")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnxruntime_never_falls_back_to_the_cpu_unseen(monkeypatch, tmp_path):
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("CUDA may really start here")
    monkeypatch.setattr("deadpan.backends.providers.has_cuda", lambda: True)
    exact = shutil.copytree(RELEASED / "export", tmp_path / "exact") / "config.json"
    exact.write_text(exact.read_text().replace('"int8"', '"fp32"'))
    with pytest.raises(DeadpanError, match="could not start CUDA"):
        Detector.load(exact.parent, device="cuda")
    with pytest.warns(DeadpanWarning, match="running on the CPU"):
        Detector.load(exact.parent)
    with pytest.warns(DeadpanWarning, match="int8 detector runs on the CPU"):
        Detector.load(RELEASED / "export", device="cuda")


@pytest.mark.parametrize("architecture", ["svm", "additive", "dmmd"])
def test_under_the_callers_autocast(architecture, tiny_settings, tmp_path):
    tiny_settings = tiny_settings | {"encoders.text.layers": 2}
    with torch.autocast("cpu", torch.bfloat16):
        train(tiny.posts(60), tmp_path, architecture=architecture, settings=tiny_settings)
        rough = Detector.load(tmp_path).predict("love the rain").probability
    assert rough == pytest.approx(
        Detector.load(tmp_path).predict("love the rain").probability, abs=0.1
    )


@pytest.mark.parametrize(("device", "waits"), [("mps", True), ("cuda", False)])
def test_only_apples_gpu_is_used_by_one_thread_at_a_time(device, waits):
    def use():
        with one_at_a_time(torch.device(device)):
            used.set()

    used = threading.Event()
    with one_at_a_time(torch.device(device)):
        threading.Thread(target=use).start()
        assert used.wait(0.2 if waits else 60) != waits
    assert used.wait(60)


@pytest.mark.parametrize("part", ["probe.json", "seen.safetensors"])
def test_a_part_from_a_newer_release_is_refused(part, tiny_detector, tmp_path, monkeypatch):
    module = {"probe.json": "backends.probe", "seen.safetensors": "store.seen"}[part]
    with monkeypatch.context() as newer:
        newer.setattr(f"deadpan.{module}.FORMAT_VERSION", 99)
        folder = copy.copy(tiny_detector).save(tmp_path / "newer")
    with pytest.raises(InputError, match=f"{part} has format version 99"):
        assert Detector.load(folder).seen
