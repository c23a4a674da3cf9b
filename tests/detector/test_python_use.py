"""A detector inside someone else's program: streams, copies, workers, devices and logs."""

import copy
import logging
import multiprocessing
import pickle
import shutil
import time

import av
import joblib
import numpy as np
import pytest
import torch
from huggingface_hub import constants

from deadpan import DeadpanError, Detector, InputError, Sample, train
from deadpan.backends import torch as torch_backend
from deadpan.estimator import SarcasmClassifier
from deadpan.progress import note
from deadpan.steps import tags
from tests.detector.test_loading import RELEASED
from tests.support import tiny
from tests.support.media import tone, write_sound, write_video
from tests.support.scripted_detector import scripted_detector

TEXTS = ["love the rain", "the table", "so great today"]


def probabilities(detector, samples=TEXTS):
    return [prediction.probability for prediction in detector.predict_many(samples)]


@pytest.mark.parametrize("wrap", [lambda detector: detector])
def test_a_stream_gets_its_first_verdict_before_its_second_sample_is_asked_for(wrap):
    pulled = []

    def stream():
        for number in range(5000):
            pulled.append(number)
            yield Sample(f"love {number}")

    detector = scripted_detector()
    verdicts = wrap(detector).try_many(stream())
    assert next(verdicts).sarcastic and pulled == [0]
    assert sum(1 for _ in verdicts) == 4999 and max(map(len, detector.backend.calls)) == 1024


def test_a_stream_that_slows_down_is_not_waited_for(monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))  # a second for each sample
    detector = scripted_detector()
    list(detector.predict_many(f"love {number}" for number in range(20)))
    assert list(map(len, detector.backend.calls)) == [1] * 20


def test_a_pickle_is_a_reference_that_keeps_the_options(tiny_detector_folder):
    detector = Detector.load(tiny_detector_folder, threshold=0.9, base_rate=0.1)
    pickled = pickle.dumps(detector)
    assert len(pickled) < 2000
    for twin in (pickle.loads(pickled), copy.deepcopy(detector)):
        assert probabilities(twin) == probabilities(detector)
        assert (twin.threshold, twin.base_rate) == (0.9, 0.1)
        twin.threshold = 0.1
    assert pickle.loads(pickled).threshold == detector.threshold == 0.9


def test_a_pickle_refuses_a_folder_that_now_holds_another_detector(tiny_settings, tmp_path):
    pickled = pickle.dumps(train(tiny.posts(40), tmp_path / "mine", settings=tiny_settings))
    train(tiny.posts(40, seed=1), tmp_path / "mine", settings=tiny_settings)
    with pytest.raises(DeadpanError, match="not the detector that was pickled"):
        pickle.loads(pickled)


def test_a_fitted_classifier_that_was_never_saved_works_in_another_process(tiny_settings):
    posts = tiny.posts(40)
    fitted = SarcasmClassifier(settings=tiny_settings).fit(
        [post.text for post in posts], [post.label for post in posts]
    )
    (found,) = joblib.Parallel(2)([joblib.delayed(fitted.predict_proba)(TEXTS)])
    assert found == pytest.approx(fitted.predict_proba(TEXTS), abs=1e-6)
    assert copy.deepcopy(fitted).predict_proba(TEXTS) == pytest.approx(found, abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_an_export_that_has_run_still_runs_in_a_forked_worker():
    detector = Detector.load(RELEASED / "export")
    expected = probabilities(detector)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(probabilities, [detector]).get(60) == expected


def test_batch_size_bounds_what_the_network_takes(tiny_detector_folder):
    detector, sizes = Detector.load(tiny_detector_folder, batch_size=2), []
    detector.backend.modules.model.register_forward_hook(
        lambda module, inputs, output: sizes.append(len(output.logits))
    )
    probabilities(detector)
    assert sizes == [2, 1]
    with pytest.raises(InputError, match="batch_size"):
        Detector.load(tiny_detector_folder, batch_size=0)


def test_local_files_only_also_holds_for_an_encoder_that_is_needed_later(tmp_path, monkeypatch):
    hub = shutil.copytree(RELEASED.parent / "hub", tmp_path / "hub")
    shutil.rmtree(hub / "models--tiny--image")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(hub))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("asked"))
    detector = Detector.load(RELEASED / "torch", local_files_only=True)
    assert len(probabilities(detector)) == 3
    with pytest.raises(DeadpanError, match="tiny/image is not cached"):
        detector.predict(image=tiny.picture(red=True))


def test_the_device_reaches_the_tagger_and_the_inner_detector(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(RELEASED.parent / "hub"))
    asked = []
    monkeypatch.setattr(
        torch_backend, "choose_device", lambda name: asked.append(name) or torch.device("cpu")
    )
    Detector.load(RELEASED / "stacked", device="cuda:3").predict("the day")
    assert asked == ["cuda:3", "cuda:3"]

    monkeypatch.setattr(torch_backend, "choose_device", torch.device)
    detector = Detector.load(RELEASED / "torch", device="cpu")
    detector.backend.device = torch.device("meta")
    blueprint = tags._blueprint(detector.steps[1]._preparer(detector.backend))
    assert next(detector.backend.module(blueprint).parameters()).is_meta


def test_a_clip_is_opened_once_for_all_who_hear_it(tmp_path, monkeypatch):
    clips = [write_sound(tmp_path / f"{n}.wav", tone(0.5 + n / 20)) for n in range(24)]
    lines = [Sample(audio=clip, label=n % 2) for n, clip in enumerate(clips)]
    settings = {"encoders.audio.kind": "acoustic", "train.epochs": 1}
    detector = train(lines, modalities="audio,prosody", settings=settings)
    video = write_video(tmp_path / "a.mp4")
    opened, real_open = [], av.open
    monkeypatch.setattr(av, "open", lambda *a, **k: opened.append(a) or real_open(*a, **k))
    assert np.isfinite(detector.predict(video=video).probability)
    assert len(opened) == 1


def test_the_library_logs_and_prints_nothing(caplog, capsys):
    with caplog.at_level(logging.INFO, "deadpan"):
        note("100% done")
    assert caplog.messages == ["100% done"] and capsys.readouterr() == ("", "")
