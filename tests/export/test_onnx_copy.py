import json
import pickle
import shutil
import subprocess
import sys

import pytest
from safetensors.numpy import load_file, save_file

from deadpan import Detector, Sample, train
from deadpan.cli.main import main
from deadpan.errors import DeadpanError
from deadpan.export.onnx_copy import export
from recipes import borrowing
from recipes.thinning import thin_original
from tests.support import tiny


@pytest.fixture(scope="module")
def samples():
    pictured = [sample.replace(tags=None) for sample in tiny.posts(3, pictures=True)]
    return [
        *tiny.posts(40, seed=5),
        *pictured,
        Sample("a"),
        Sample(tags="dog"),
        Sample("so " * 300),
    ]


@pytest.fixture(scope="module")
def int8_folder(tiny_detector_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("int8")
    assert main(["export", "--model", str(tiny_detector_folder), "-o", str(folder)]) == 0
    return folder


def probabilities(detector, samples):
    return [prediction.probability for prediction in detector.predict_many(samples)]


def test_fp32_matches_torch_at_every_batch_size(tiny_detector, samples, tmp_path):
    export(tiny_detector, tmp_path, "fp32")
    exported, expected = Detector.load(tmp_path), probabilities(tiny_detector, samples)
    for size in (1, 2, 7, len(samples)):
        batches = [samples[start : start + size] for start in range(0, len(samples), size)]
        found = [p for batch in batches for p in probabilities(exported, batch)]
        assert found == pytest.approx(expected, abs=1e-4)


def test_int8_is_close_and_ignores_its_neighbours(tiny_detector, int8_folder, samples):
    exported = Detector.load(int8_folder)
    together = probabilities(exported, samples)
    assert exported.manifest.precision == "int8"
    assert together[:40] == pytest.approx(probabilities(tiny_detector, samples[:40]), abs=0.1)
    assert together == pytest.approx([probabilities(exported, [s])[0] for s in samples], abs=1e-5)


def test_a_copy_runs_without_torch_or_the_hub(int8_folder, tmp_path):
    Detector.load(int8_folder).save(tmp_path / "copy")
    tiny.picture(red=True).save(tmp_path / "red.png")
    code = (
        "import sys; "
        "sys.modules.update(dict.fromkeys(['torch', 'transformers', 'huggingface_hub']))"
        "; from deadpan.cli.main import run; run()"
    )
    arguments = ["predict", "love the rain", "--image", "red.png", "--model", "copy", "--json"]
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["sarcastic"] and "storm" in json.loads(done.stdout)["tags"]


def test_an_export_never_replaces_its_original(tiny_detector_folder, capsys):
    folder = str(tiny_detector_folder)
    assert main(["export", "--model", folder, "-o", folder]) == 2
    assert "also the input" in capsys.readouterr().err


def test_an_export_that_holds_its_original_can_be_trained_from_and_exported_again(
    tiny_detector, tiny_settings, samples, tmp_path
):
    export(tiny_detector, tmp_path / "both", keep_original=True)
    both = Detector.load(Detector.load(tmp_path / "both").save(tmp_path / "copy"))
    expected = probabilities(tiny_detector, samples)
    assert both.manifest.precision == "int8"
    assert probabilities(both.in_torch(), samples) == pytest.approx(expected, abs=1e-6)
    with pytest.warns(match="int8 detector runs on the CPU"):
        assert Detector.load(both.folder, device="cuda:1").fingerprint == both.fingerprint

    settings = tiny_settings | {"start_from": str(both.folder), "train.learning_rate": 1e-9}
    settings |= {"model.width": 16, "train.calibration": "none"}
    again = train(tiny.posts(60, seed=3), modalities="text,tags", settings=settings)
    uncalibrated = tiny_detector.changed(steps=tiny_detector.manifest.steps[:-1])
    margins = [[p.log_odds for p in d.predict_many(samples[:40])] for d in (again, uncalibrated)]
    assert margins[0] == pytest.approx(margins[1], abs=1e-3)

    tiny_detector.save(both.folder)
    assert not list(both.folder.glob("*.onnx")) and not (both.folder / "original").exists()


def test_the_speaker_and_an_exported_verdict_are_exported(int8_folder, tmp_path):
    lines = [post.replace(speaker="AB"[int(post.id) % 2], tags=()) for post in tiny.posts(60)]
    settings = {"encoders.verdict.name": str(int8_folder), "train.epochs": 2}
    trained = train(lines, architecture="dmmd", modalities="verdict,speaker", settings=settings)
    export(trained, tmp_path, "fp32")
    found = probabilities(Detector.load(tmp_path), [*lines[:6], Sample("love")])
    assert found == pytest.approx(probabilities(trained, [*lines[:6], Sample("love")]), abs=1e-4)


def test_borrowed_weights_come_from_the_encoder_and_are_checked(tiny_text, tmp_path, monkeypatch):
    monkeypatch.setattr(borrowing, "_FEWEST_VALUES", 100)
    encoder, folder = shutil.copytree(tiny_text, tmp_path / "encoder"), tmp_path / "export"
    lines, settings = tiny.posts(40), {"encoders.text": {"name": str(encoder), "layers": 2}}
    trained = train(lines, architecture="additive", modalities="text", settings=settings)
    export(trained, folder, "fp32")
    whole = (folder / "text.onnx").stat().st_size
    borrowing.borrow_weights(folder / "text.onnx", trained.config.streams["text"])
    assert (folder / "text.onnx").stat().st_size < whole - 100_000
    copy = Detector.load(Detector.load(folder).save(tmp_path / "copy"))
    assert probabilities(copy, lines) == pytest.approx(probabilities(trained, lines), abs=1e-4)

    weights = load_file(encoder / "model.safetensors")
    save_file({name: 2 * each for name, each in weights.items()}, encoder / "model.safetensors")
    with pytest.raises(DeadpanError, match="is not the model"):
        Detector.load(folder)


def test_a_thinned_original_takes_its_matrices_back_from_the_graphs(tiny_settings, tmp_path):
    settings = tiny_settings | {"encoders.text.tune": "all", "heads": ["sentiment"]}
    trained = train(tiny.posts(60), architecture="anchored", modalities="text", settings=settings)
    export(trained, tmp_path, keep_original=True)
    weights = tmp_path / "original" / "model.safetensors"
    whole = len(load_file(weights))
    thin_original(tmp_path)
    assert len(load_file(weights)) == whole - 2 * 6  # each layer has six matrices
    exported = Detector.load(tmp_path)
    expected = list(trained.predict_many(tiny.posts(20, 3)))
    for detector in (
        exported,
        exported.in_torch(),
        pickle.loads(pickle.dumps(exported.in_torch())),
    ):
        for found, wanted in zip(detector.predict_many(tiny.posts(20, 3)), expected, strict=True):
            assert found.probability == pytest.approx(wanted.probability, abs=0.03)
            assert found.sentiment_score == pytest.approx(wanted.sentiment_score, abs=0.03)
