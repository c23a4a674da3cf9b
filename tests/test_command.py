import os
import subprocess
import sys

import pytest


def test_a_pipe_gets_utf8_whatever_the_locale(tmp_path):
    table = tmp_path / "lines.csv"
    table.write_text("text,label,speaker\nOh good,1,Zoë\nFine,0,Bo\n", encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "deadpan", "data", "stats", table],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert done.returncode == 0 and "zoë" in done.stdout.decode().lower()


def test_a_reader_that_leaves_early_is_no_error(tmp_path):
    (tmp_path / "a.txt").write_text("Oh good, another meeting\n" * 5000)
    command = [sys.executable, "-m", "deadpan", "score", tmp_path / "a.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
    assert process.returncode == 0


@pytest.mark.real
def test_no_library_leaves_a_record_of_its_use(tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    code = "import deadpan; deadpan.Detector.load('post').predict('Oh good')"
    subprocess.run([sys.executable, "-c", code], env=home, check=True)
    assert list(tmp_path.rglob("*")) == []
