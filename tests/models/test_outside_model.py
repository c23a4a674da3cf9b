"""The example of docs/reference/architectures.md, run as it is printed."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

from deadpan import Detector, train
from deadpan.cli.main import main
from deadpan.errors import InputError
from tests.support import tiny

GUIDE = Path(__file__).parents[2] / "docs" / "reference" / "architectures.md"


def block(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1]


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "gated.py").write_text(block("python"))
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("gated", None)


def test_a_model_named_by_its_module_loads_only_once_imported(project, tiny_settings):
    settings = tiny_settings | {"model.width": 8, "train.epochs": 8, "train.learning_rate": 0.03}
    train(tiny.posts(120), project / "saved", architecture="gated:Gated", settings=settings)
    loaded = Detector.load(project / "saved")
    assert loaded.config.model == {"width": 8}
    assert loaded.manifest.metrics["test"]["auc"] > 0.8
    del sys.modules["gated"]
    with pytest.raises(InputError, match="import gated first"):
        Detector.load(project / "saved")
    named = ["predict", "great", "--model", str(project / "saved")]
    assert main(named) == 2 and "gated" not in sys.modules
    assert main([*named, "--architecture", "gated:Gated"]) == 0


def test_an_entry_point_loads_without_an_import(project, tiny_settings):
    ((group, points),) = tomllib.loads(block("toml"))["project"]["entry-points"].items()
    installed = project / "gated-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: gated\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\ngated = {points['gated']}\n")
    mine = train(tiny.posts(40), project / "saved", architecture="gated", settings=tiny_settings)
    del sys.modules["gated"]
    assert Detector.load(project / "saved").predict("great") == mine.predict("great")
