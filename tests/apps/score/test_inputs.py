"""What `score` reads, how often, and what it does when a file fails it."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from deadpan import InputError
from deadpan.apps.score.inputs import open_sources
from deadpan.apps.score.runners import InProcess
from deadpan.apps.score.shards import SHARD_WEIGHT
from deadpan.files import cache_folder
from deadpan.io.tables import read_table, write_table
from tests.support.judged import judged
from tests.support.scripted_scorer import run


def table(path, rows):
    write_table(path, ["id", "text"], ({"id": n, "text": f"row {n}"} for n in range(rows)))
    return path


# A table that is longer than its first look is skimmed once, for the output's header.
@pytest.mark.parametrize(
    ("name", "rows", "openings"),
    [("a.csv", 2, 2), ("a.jsonl", 2, 2), ("a.csv", 1000, 3), ("a.jsonl", 1000, 3)],
)
def test_a_table_is_opened_as_seldom_as_can_be(tmp_path, name, rows, openings):
    file, opened = str(table(tmp_path / name, rows)), []
    sys.addaudithook(
        lambda event, args: event == "open" and str(args[0]) == file and opened.append(1)
    )
    run(file, tmp_path / "out.jsonl", tmp_path / "log")
    assert len(opened) == openings


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("change", ["cut", "edited", "deleted"])
def test_an_input_that_changes_fails_the_run(tmp_path, suffix, change):
    file = table(tmp_path / f"a.{suffix}", 3 * SHARD_WEIGHT)
    given = file.read_bytes()

    class Meddling(InProcess):
        def submit(self, predictor, samples):
            cut = given[: given.index(b"\n", len(given) // 2) + 1]
            file.write_bytes(cut if change == "cut" else given.replace(b"row", b"ROW"))
            os.utime(file, (0, 0))
            if change == "deleted":
                file.unlink()
            return super().submit(predictor, samples)

    with pytest.raises(InputError, match=f"a.{suffix} changed while it was read"):
        run(file, tmp_path / "out.csv", tmp_path / "log", runner=Meddling())
    assert not (tmp_path / "out.csv").exists()


def found(place, output=None):
    with warnings.catch_warnings(record=True, action="always") as caught:
        sources = open_sources([str(place)], {}, output)
    return [source.table.path.name for source in sources], " ".join(str(w.message) for w in caught)


def test_a_folders_earlier_outputs_are_not_its_input(tmp_path):
    folder = table(tmp_path / "posts" / "a.csv", 10).parent
    for name in ("first.csv", "second.jsonl", "second.jsonl", "second.jsonl"):
        with warnings.catch_warnings(action="ignore"):
            assert run(folder, folder / name, tmp_path / "log").read == 10
        with (folder / name).open("a") as edited:
            edited.write("\n")
    names, said = found(folder / "*")
    assert names == ["a.csv"]
    assert all(name in said for name in ("first.csv", "second.kept.jsonl", "second.kept-2.jsonl"))
    (folder / "a.csv").unlink()
    assert found(folder, folder / "second.jsonl")[0] == ["first.csv"]


def test_all_that_a_folder_holds_is_read_or_named(tmp_path):
    table(tmp_path / "a.csv", 2)
    table(tmp_path / "older" / "b.csv", 2)
    for name in ("c.txt", "README.txt", "d.xls", "e.jpg", ".hidden.csv"):
        (tmp_path / name).write_text("one post\n")
    (tmp_path / "shortcut").symlink_to(tmp_path / "older")
    names, said = found(tmp_path)
    assert names == ["a.csv", "c.txt"]
    assert "README.txt, d.xls, older/, shortcut are not read" in said
    table(tmp_path / "older" / "years" / "2023" / "f.csv", 2)
    assert found(tmp_path / "older" / "years") == (["f.csv"], "")


def test_a_zip_gives_all_its_tables(tmp_path):
    table(tmp_path / "in" / "a.csv", 1)
    table(tmp_path / "in" / "more" / "b.xlsx", 2)
    packed = shutil.make_archive(tmp_path / "all", "zip", tmp_path / "in")
    assert [text for text, _ in judged(packed)] == ["row 0", "row 0", "row 1"]


def test_a_scratch_table_leaves_no_record(tmp_path, monkeypatch):
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "cache"))
    write_table(tmp_path / "a.csv", ["text"], [{"text": "so"}], scratch=True)
    assert read_table(tmp_path / "a.csv").count() == 1 and not cache_folder().exists()


FULL_DISK = """
import io, json, resource, sys
from deadpan import choosing
from deadpan.cli.main import main
from tests.support.scripted_scorer import ScriptedScorer

choosing.load_predictor = lambda *_, **__: ScriptedScorer("log")
resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))
for arguments in json.loads(sys.argv[1]):
    sys.stdin = io.TextIOWrapper(io.BytesIO(b"text\\n" * 20_000))
    print("status", main(["score", *arguments]), file=sys.stderr)
"""


def test_a_full_disk_is_named_in_one_line(tmp_path, pytestconfig):
    table(tmp_path / "a.xlsx", 3000)
    table(tmp_path / "a.csv", 5000)
    (tmp_path / "tmp").mkdir()
    jobs = {
        "b.csv": ["a.csv", "-o", "b.csv"],
        "b.parquet": ["a.csv", "-o", "b.parquet"],
        "b.xlsx": ["a.xlsx", "-o", "b.xlsx"],
        "tmp": ["a.csv", "-o", "b.xlsx"],
        "./tmp": ["-"],
        "standard output": ["a.csv"],
    }
    paths = os.pathsep.join([str(pytestconfig.rootpath), os.environ.get("PYTHONPATH", "")])
    with (tmp_path / "stdout").open("w") as stdout:
        said = subprocess.run(
            [sys.executable, "-B", "-c", FULL_DISK, json.dumps(list(jobs.values()))],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths, "TMPDIR": str(tmp_path / "tmp")},
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        ).stderr
    lines = [line for line in said.splitlines() if not line.startswith("warning: progress")]
    assert lines[1::2] == ["status 1"] * len(jobs), said
    named = [Path(line.split(": ")[1]).name for line in lines[::2]]
    assert named == [Path(name).name for name in jobs], said
