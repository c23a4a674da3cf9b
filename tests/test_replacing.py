"""An output replaces only what deadpan wrote, keeps its permissions, and spares live drafts."""

import errno
import os
import signal
import stat
import subprocess
import sys

import pytest

from deadpan import DeadpanWarning
from deadpan.files import atomic_file
from deadpan.replacing import output_file, output_folder, write_output


def contents(folder):
    found = (p for p in folder.rglob("*") if p.is_file() and p.name != ".written.json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def write_folder(folder, **files):
    with output_folder(folder, "marker", editable=["card"]) as draft:
        (draft / "media").mkdir()
        for name, text in ({"marker": ""} | files).items():
            (draft / name.replace("_", "/")).write_text(text)


@pytest.mark.filterwarnings("error")
def test_an_untouched_output_is_replaced_without_a_word(tmp_path):
    for text in ("first", "second", "third"):
        write_output(tmp_path / "out.csv", text)
    assert contents(tmp_path) == {"out.csv": "third"}


def test_an_edited_or_unknown_file_is_kept(tmp_path):
    (tmp_path / "out.csv").write_text("somebody's")
    with pytest.warns(DeadpanWarning, match="out.kept.csv"):
        write_output(tmp_path / "out.csv", "first")
    (tmp_path / "out.csv").write_text("first, and a note")
    with pytest.warns(DeadpanWarning, match="out.kept-2.csv"):
        write_output(tmp_path / "out.csv", "second")
    kept = {"out.kept.csv": "somebody's", "out.kept-2.csv": "first, and a note"}
    assert contents(tmp_path) == kept | {"out.csv": "second"}


def test_a_folder_keeps_what_was_added_or_edited_and_drops_its_stale_parts(tmp_path):
    write_folder(tmp_path / "out", card="1", table="1", media_old="1", media_same="1")
    for name in ("card", "table", "media/mine", "notes"):
        (tmp_path / "out" / name).write_text("edited")
    with pytest.warns(DeadpanWarning):
        write_folder(tmp_path / "out", card="2", table="2", media_same="2")
    with pytest.warns(DeadpanWarning, match="card.new"):
        write_folder(tmp_path / "out", card="3", table="3", media_same="3")
    edited = dict.fromkeys(["card", "table.kept", "media/mine", "notes"], "edited")
    new = dict.fromkeys(["card.new", "table", "media/same"], "3")
    assert contents(tmp_path / "out") == edited | new | {"marker": ""}


def test_permissions_are_kept_from_the_first_byte(tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    write_output(tmp_path / "out.csv", "first")
    write_folder(tmp_path / "out", table="1")
    modes = {tmp_path / "out.csv": 0o600, tmp_path / "out": 0o750, tmp_path / "out/table": 0o640}
    for path, wanted in modes.items():
        path.chmod(wanted)
    with output_file(tmp_path / "out.csv") as draft:
        assert mode(draft) == 0o600
    write_folder(tmp_path / "out", table="2")
    assert {path: mode(path) for path in modes} == modes


def test_a_live_draft_is_spared_and_a_dead_one_removed(tmp_path):
    killed = (
        "import os, sys; from deadpan.files import atomic_folder\n"
        "with atomic_folder(sys.argv[1]) as draft: (draft / 'a').touch(); os.kill(os.getpid(), 9)"
    )
    with output_file(tmp_path / "out.csv") as live:
        live.write_text("slow")
        done = subprocess.run([sys.executable, "-c", killed, tmp_path / "other"])
        assert done.returncode == -signal.SIGKILL and list(tmp_path.glob(".other.*/a"))
        write_output(tmp_path / "out.csv", "quick")
    assert os.listdir(tmp_path) == ["out.csv"]  # noqa: PTH208
    assert contents(tmp_path) == {"out.csv": "slow"}


def test_a_full_disk_names_the_output(tmp_path):
    with pytest.raises(OSError) as raised, atomic_file(tmp_path / "out.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert raised.value.filename == str(tmp_path / "out.csv") and not list(tmp_path.iterdir())
