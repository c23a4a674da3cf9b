import json

import pytest

from deadpan import Detector
from deadpan.cli.main import main
from deadpan.data.dataset import Dataset, load_dataset
from deadpan.data.splits import with_splits
from deadpan.errors import DeadpanWarning, InputError
from deadpan.training import search
from deadpan.training.configure import build_config
from deadpan.training.fit import Trainer, fit
from tests.support import tiny

SETTINGS = {"encoders.text.kind": "words", "model.width": 8, "train.epochs": 1}


@pytest.fixture
def config():
    return build_config(modalities="text", settings=SETTINGS)


@pytest.fixture
def fits(monkeypatch, tmp_path):
    """The arguments of every fit that a search starts."""
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path))
    calls, real = [], Trainer.fit

    def recorded(trainer, config, *arguments):
        calls.append((config, trainer.train, trainer.valid))
        return real(trainer, config, *arguments)

    monkeypatch.setattr(Trainer, "fit", recorded)
    return calls


def test_the_default_is_the_papers_grid_on_the_splits_of_train(config, fits):
    dataset = load_dataset(tiny.posts(40))
    best = search.search_settings(dataset, config.changed({"seed": 3}), {}, 2)
    assert list(best) == [f"model.lambda{number}" for number in range(1, 6)]
    assert set(best.values()) <= {0.05, 0.1, 0.15, 0.2, 0.25, 0.3}
    splits = with_splits(dataset, 3).splits
    assert [call[1:] for call in fits] == [(splits["train"], splits["valid"])] * 2


def test_a_longer_search_repeats_no_trial_and_equals_an_unbroken_one(
    config, fits, monkeypatch, tmp_path
):
    dataset = load_dataset(tiny.posts(40))
    space = {"train.learning_rate": "1e-4..1e-1", "model.layers": "1..3"}
    search.search_settings(dataset, config, space, 2)
    resumed = search.search_settings(dataset, config, space, 3)
    assert len(fits) == 3
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "other"))
    assert search.search_settings(dataset, config, space, 3) == resumed
    assert fits[3:] == fits[:3]
    assert 1e-4 <= resumed["train.learning_rate"] <= 1e-1
    assert type(resumed["model.layers"]) is int


@pytest.mark.parametrize("monitor", ["auc", "loss"])
def test_validation_data_decides_although_the_test_labels_are_reversed(config, fits, monitor):
    reversed_test = [post.replace(label=1 - post.label) for post in tiny.posts(40, 2)]
    splits = {"train": tiny.posts(200), "valid": tiny.posts(40, 1), "test": reversed_test}
    config = config.changed({"train.monitor": monitor, "train.epochs": 3})
    space = {"train.learning_rate": "1e-9,0.03,1e-8"}
    best = search.search_settings(Dataset("posts", splits), config, space, 20)
    assert best == {"train.learning_rate": 0.03}
    assert len(fits) == 3


def test_a_trial_that_cannot_be_built_is_passed_over(config, fits):
    with pytest.warns(DeadpanWarning, match="multiple of heads"):
        best = search.search_settings(load_dataset(tiny.posts(40)), config, {"model.heads": "3,2"})
    assert best == {"model.heads": 2}


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"model.widht": "4,8"}, "no such key"),
        ({"model.width": "8..4"}, "low to high"),
        ({"model.width": ""}, "give values"),
        ({"seed": "1,2"}, "decides the splits"),
    ],
)
def test_a_bad_space_is_refused_before_training(config, fits, space, message):
    with pytest.raises(InputError, match=message):
        search.search_settings(load_dataset(tiny.posts(40)), config, space)
    assert not fits


def test_the_command_saves_a_detector_with_the_best_settings(tmp_path, capsys):
    table = tmp_path / "posts.csv"
    table.write_text("text,label\n" + "".join(f"{p.text},{p.label}\n" for p in tiny.posts(40)))
    command = ["train", str(table), "-o", str(tmp_path / "out"), "--search", "--json"]
    command += ["--architecture", "textcnn", "--set", "encoders.text.name=null"]
    assert main(command) == 2
    assert "no lambdas" in capsys.readouterr().err
    assert main([*command, "--set", "train.epochs=1", "--space", "model.windows=[1],[2,3]"]) == 0
    best = json.loads(capsys.readouterr().out)["search"]["model.windows"]
    assert best in ([1], [2, 3])
    assert list(Detector.load(tmp_path / "out").config.model["windows"]) == best


def test_a_trainer_that_is_used_again_changes_no_result(tiny_settings):
    trainer = Trainer(posts := tiny.posts(32))
    for changes in ({}, {"seed": 1}, {"encoders.text.max_tokens": 4}):
        config = build_config(settings=tiny_settings | changes)
        assert trainer.fit(config).log == fit(config, posts).log


def test_a_trial_is_run_again_after_its_architecture_was_edited(config, fits, monkeypatch):
    dataset = load_dataset(tiny.posts(40))
    for code in ("before", "before", "after"):
        monkeypatch.setattr(search, "code_of", lambda architecture, code=code: code)
        search.search_settings(dataset, config, {}, 1)
    assert len(fits) == 2
