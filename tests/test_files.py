import pytest

from deadpan.files import atomic_file, atomic_folder, recover_folder


def test_a_failure_leaves_the_old_file_and_folder_whole(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "marker").write_text("old")
    with pytest.raises(OSError), atomic_file(tmp_path / "model" / "marker") as draft:
        draft.write_text("half")
        raise OSError
    with pytest.raises(OSError), atomic_folder(tmp_path / "model") as draft:
        (draft / "marker").write_text("half")
        raise OSError
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "marker"]
    assert (tmp_path / "model" / "marker").read_text() == "old"


def test_a_kill_between_the_renames_is_undone(tmp_path):
    (tmp_path / ".model.previous").mkdir()
    recover_folder(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
