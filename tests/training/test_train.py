import csv
import json
import math
import os
import subprocess
import sys

import pytest
import torch

from deadpan import DeadpanWarning, Detector, InputError, Sample, evaluate, train
from deadpan.cli.main import main
from deadpan.encoders.text.transformer import TextEncoder
from deadpan.files import cache_folder
from deadpan.training import loop
from deadpan.training.configure import build_config
from deadpan.training.fit import fit
from deadpan.training.teacher import imitation
from tests.support import tiny
from tests.support.interruption import interrupt_once

pytestmark = pytest.mark.filterwarnings("ignore::deadpan.DeadpanWarning")


@pytest.fixture
def run(tiny_settings):
    def run(settings=(), samples=None, modalities="text,tags"):
        settings = tiny_settings | {"model.width": 8} | dict(settings)
        samples = samples or tiny.posts(64, pictures="image" in modalities)
        config = build_config(modalities=modalities, settings=settings)
        return fit(config, samples[:48], samples[48:], device="cpu")

    return run


@pytest.fixture
def table(tmp_path):
    with (tmp_path / "posts.csv").open("w", newline="") as file:
        rows = [(s.text, " ".join(s.tags), s.label) for s in tiny.posts(100)]
        csv.writer(file).writerows([("text", "tags", "label"), *rows])
    return str(tmp_path / "posts.csv")


def flags(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


def test_the_seed_decides_the_result(run):
    first, again, other = run(), run(), run({"seed": 1})
    assert first.backend.fingerprint == again.backend.fingerprint != other.backend.fingerprint
    logged = {"ce_homo", "dtl_hete", "kl_homo_to_hete", "consistency", "weight_homo/text>tags"}
    assert logged | {"disparity", "valid_auc"} <= first.log[0].keys()


@pytest.mark.parametrize("fatal_step", [2, 3, 7])
def test_a_resumed_run_equals_an_unbroken_one(run, monkeypatch, fatal_step):
    settings = {"train.epochs": 3, "train.checkpoint_seconds": 0, "encoders.text.tune": "top"}
    unbroken, taken = run(settings), interrupt_once(monkeypatch, fatal_step)
    with pytest.raises(KeyboardInterrupt):
        run(settings)
    resumed = run(settings)
    assert taken == [*range(fatal_step + 1), *range(fatal_step, 9)]
    assert resumed.fingerprint == unbroken.fingerprint and resumed.log == unbroken.log
    assert not list((cache_folder() / "checkpoints").iterdir())


def test_early_stopping_keeps_the_best_epoch(run):
    samples = tiny.posts(64)
    samples[48:] = [sample.replace(label=1 - sample.label) for sample in samples[48:]]
    settings = {"train.epochs": 30, "train.patience": 2, "train.monitor": "loss"}
    detector = run(settings | {"train.calibration": "none"}, samples)
    losses = [row["valid_loss"] for row in detector.log]
    assert len(losses) == losses.index(min(losses)) + 3
    found = torch.tensor([p.probability for p in detector.predict_many(samples[48:])])
    labels = torch.tensor([float(sample.label) for sample in samples[48:]])
    assert torch.nn.functional.binary_cross_entropy(found, labels) == pytest.approx(
        min(losses), 1e-4
    )


@pytest.mark.parametrize("tune", ["none", "top", "adapters", "all"])
def test_only_trained_weights_are_saved_and_they_load_the_same(run, tmp_path, tune):
    settings = {f"encoders.{stream}.tune": tune for stream in ("text", "image")}
    settings |= {"encoders.text.top_layers": 1, "train.store_half": tune == "all"}
    detector = run(settings, modalities="text,image")
    saved = [name for name in detector.backend.weights if name.startswith("encoders.text")]
    assert bool(saved) == (tune != "none")
    assert any("embeddings" in name for name in saved) == (tune == "all")
    assert any(".0." in name for name in saved) == (tune in ("adapters", "all"))
    loaded, samples = Detector.load(detector.save(tmp_path), device="cpu"), tiny.posts(5, 3, True)
    assert list(loaded.predict_many(samples)) == list(detector.predict_many(samples))


def test_an_encoder_can_start_from_another_detector(run, tmp_path):
    first = run({"encoders.text.tune": "adapters", "train.encoder_learning_rate": 0.01})
    second = run({"encoders.text.start_from": str(first.save(tmp_path / "first"))})
    loaded = Detector.load(second.save(tmp_path / "second"), device="cpu")
    for name, weight in first.backend.weights.items():
        assert not name.startswith("encoders.text") or loaded.backend.weights[name].equal(weight)
    assert loaded.backend.frozen["text"].signature != run().backend.frozen["text"].signature


def test_frozen_features_are_computed_once_and_need_not_fit_in_memory(run, monkeypatch):
    first = run()
    monkeypatch.setattr(TextEncoder, "forward", None)
    monkeypatch.setattr("deadpan.training.examples._KEPT_BYTES", 0)
    assert run().fingerprint == first.fingerprint


def test_every_file_is_checked_before_training(tiny_settings, tmp_path):
    samples = [sample.replace(image=tmp_path / "gone.png") for sample in tiny.posts(40)]
    with pytest.raises(InputError, match=r"gone\.png.*rows are bad"):
        train(samples, settings=tiny_settings)


def test_a_modality_whose_presence_predicts_the_label_draws_a_warning(tiny_settings):
    samples = [s if s.label else s.replace(image=None) for s in tiny.posts(200, pictures=True)]
    with pytest.warns(DeadpanWarning, match="image"):
        train(samples, modalities="text,image", settings=tiny_settings | {"train.max_steps": 1})


def test_the_commands_train_evaluate_and_predict(table, tiny_settings, tmp_path, capsys):
    def report(*arguments):
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    folder = str(tmp_path / "model")
    trained = report("train", table, "-o", folder, *flags(tiny_settings))
    assert trained["samples"] == {"train": 80, "valid": 10, "test": 10}
    held_out = report("evaluate", table, "--model", folder)
    assert (held_out["samples"], held_out["auc"]) == (10, trained["test"]["auc"])
    assert report("evaluate", table, "--model", folder, "--split", "all")["auc"] > 0.6
    assert report("evaluate", table, "--model", folder, "--split", "all")["samples"] == 100
    assert report("predict", "the rain", "--model", folder)["modalities"] == ["text"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "train.epoch=1"], "train.epoch: no such key"),
        (["--set", "model.edge_rule=best"], "model.edge_rule"),
        (["--architecture", "nope"], "choose from dmmd"),
        (["--preset", "nope"], "choose from default"),
        (["--modalities", "text,smell"], "no modality 'smell'"),
        (["--modalities", "text,audio"], "no training sample has audio"),
        (["--config", "absent.yaml"], "absent.yaml"),
    ],
)
def test_bad_settings_get_one_line(table, tmp_path, capsys, arguments, message):
    assert main(["train", table, "-o", str(tmp_path / "model"), *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_two_processes_train_and_save_a_model_that_loads(table, tiny_settings, tmp_path):
    # Each process joins a group that meets in a file, so that only loopback is ever bound.
    code = (
        "import os, torch.distributed as group; from deadpan.cli.main import run;"
        f"group.init_process_group('gloo', '{(tmp_path / 'meeting').as_uri()}', world_size=2,"
        " rank=int(os.environ['RANK'])); run()"
    )
    settings = tiny_settings | {"train.epochs": 6, "train.monitor": "loss"}
    command = ["train", table, "-o", str(tmp_path / "model"), "--device=cpu", *flags(settings)]
    shared = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1"}
    shared |= {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", code, *command],
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank, "OMP_NUM_THREADS": "1"},
        )
        for rank in "01"
    ]
    try:
        assert [process.wait(600) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    detector = Detector.load(tmp_path / "model")
    assert detector.manifest.data.processes == 2
    assert evaluate(detector, tiny.posts(100, seed=7))["auc"] > 0.8


@pytest.mark.real
def test_the_paper_preset_tunes_both_encoders_on_real_posts(shared_data, monkeypatch):
    from deadpan.data.dataset import load_dataset

    posts = [s for s in load_dataset(f"mmsd:{shared_data}/mmsd").splits["valid"] if s.image]
    batch = [next(post for post in posts if post.label == label) for label in (0, 1)]
    step, moved = loop.Loop._step, {}

    def watched(self, rows):
        first = {s: next(e.parameters()) for s, e in self.modules.encoders.items()}
        before = {stream: weight.detach().clone() for stream, weight in first.items()}
        step(self, rows)
        moved.update({s: bool(w.grad.any()) and not w.equal(before[s]) for s, w in first.items()})

    monkeypatch.setattr(loop.Loop, "_step", watched)
    monkeypatch.setattr(loop.Loop, "_save", lambda self: None)  # 2.5 GB
    detector = fit(build_config(preset="paper", settings={"train.epochs": 2}), batch, device="cpu")
    assert moved == {"text": True, "image": True}
    assert detector.log[-1]["step"] == 2
    assert detector.predict(Sample(batch[0].text, batch[0].image)).modalities == ("text", "image")


def test_imitation_against_a_hand_worked_value():
    logits = torch.tensor([[0.0, math.log(3)]])  # a probability of 3/4
    expected = -(0.25 * math.log(0.75) + 0.75 * math.log(0.25))
    assert imitation(logits, torch.tensor([0.25])).item() == pytest.approx(expected)
    one_unjudged = imitation(logits.repeat(2, 1), torch.tensor([0.25, math.nan]))
    assert one_unjudged.item() == pytest.approx(expected / 2)


def test_a_teacher_may_give_no_verdict_on_a_row(run):
    foreign = Sample("Mae hi'n bwrw glaw eto heddiw, diolch yn fawr", label=1, language="cy")
    student = run({"train.epochs": 1, "train.teachers": ["post"]}, [*tiny.posts(16), foreign])
    assert 0 < student.log[0]["teacher"] < 10


def test_a_student_learns_what_only_its_teacher_knows(run, tiny_detector_folder):
    posts, unseen = tiny.posts(48), tiny.posts(60, seed=5)
    wrong = [post.replace(label=1 - post.label) for post in posts]
    settings = {"train.epochs": 15, "train.calibration": "none"}
    taught = {"train.teachers": [str(tiny_detector_folder)], "train.teacher_weight": 100}
    alone, student = run(settings, wrong), run(settings | taught, wrong)
    assert evaluate(alone, unseen)["auc"] < 0.3 < 0.7 < evaluate(student, unseen)["auc"]
    assert "teacher" in student.log[0]
