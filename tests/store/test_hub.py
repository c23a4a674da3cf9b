import json
import os
import subprocess
import sys

import pytest

from deadpan import InputError
from tests.support.hub import make_hub
from tests.support.server import serving

# huggingface_hub reads HF_ENDPOINT when it is imported, so this needs a process of its own.
PUSH_THEN_LOAD = """
import json, sys
from deadpan import Detector
from deadpan.cli.main import main

statuses = [main(["push", name, "--model", sys.argv[1]]) for name in ("me/mine", "other/theirs")]
print(json.dumps([statuses, Detector.load("me/mine").predict("love the rain").probability]))
"""


def test_a_pushed_detector_loads_by_its_id(tiny_detector, tiny_detector_folder, tmp_path):
    files, created = {"model.onnx": b"from an earlier upload", "LICENSE": b"MIT"}, []
    with serving(make_hub(files, created)) as address:
        hub = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_TOKEN": "scripted"}
        hub |= {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_XET": "1", "HF_HUB_OFFLINE": "0"}
        run = subprocess.run(
            [sys.executable, "-c", PUSH_THEN_LOAD, str(tiny_detector_folder)],
            env=os.environ | hub,
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stderr
    printed, result = run.stdout.splitlines()
    assert printed == f"{address}/me/mine"
    expected = tiny_detector.predict("love the rain").probability
    assert json.loads(result) == [[0, 1], pytest.approx(expected)]
    assert "other/theirs could not be uploaded: the hub refused" in run.stderr
    assert "is on this machine and is not uploaded" in run.stderr
    assert created[0].get("visibility") == "private" or created[0]["private"]
    saved = {file.name: file.read_bytes() for file in tiny_detector_folder.glob("[!.]*")}
    assert files == saved | {"LICENSE": b"MIT"}
    assert b"library_name: deadpan" in files["README.md"]


def test_a_bad_name_is_refused_before_any_request(tiny_detector):
    with pytest.raises(InputError, match="not a hub id"):
        tiny_detector.push_to_hub("a/b/c")
