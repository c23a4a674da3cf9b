from pathlib import Path

import av
import pytest
from PIL import Image

from deadpan.apps.corpus.items import all_items
from deadpan.apps.corpus.store import Corpus
from tests.support.labelling import corpus_command, import_scripted, states, write_csv
from tests.support.media import write_sound, write_video


@pytest.fixture
def folder(tmp_path):
    corpus_command("init", tmp_path / "corpus")
    return tmp_path / "corpus"


def test_ids_and_text_stay_as_given_and_a_second_add_adds_nothing(folder, tmp_path):
    rows = [
        ("007", "NA", "?"),
        ("860611036151521280", "'; DROP TABLE items; --\n2", ""),
        ("", "x", ""),
    ]
    table = write_csv(tmp_path / "posts.csv", ["id", "text", "label"], rows)
    assert corpus_command("add", folder, table, "--json")["added"] == 3
    again = corpus_command("add", folder, table.rename(tmp_path / "renamed.txt"), "--json")
    assert (again["added"], again["present"]) == (0, 3)
    items = corpus_command("items", folder, "--json")
    assert [(item["id"], item["text"]) for item in items[:2]] == [row[:2] for row in rows[:2]]
    assert {(item["source"], item["state"]) for item in items} == {("posts", "unlabelled")}


def test_bad_rows_are_reported_and_the_rest_go_on(folder, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff and no more")
    rows = [
        (1, "fine", ""),
        (1, "other", ""),
        (2, "a", "absent.png"),
        (3, "b", "broken.jpg"),
        (4, "", ""),
    ]
    table = write_csv(tmp_path / "posts.csv", ["id", "text", "image"], [*rows, (5, "last", "")])
    result = corpus_command("add", folder, table, "--json", status=3)
    assert result["added"] == 2
    causes = ["--id-prefix", "no such file", "broken.jpg", "no text or media"]
    for row, (error, cause) in enumerate(zip(result["errors"], causes, strict=True), 3):
        assert f"row {row}" in error and cause in error


def test_a_prefix_keeps_two_tables_ids_apart(folder, tmp_path):
    corpus_command("add", folder, write_csv(tmp_path / "a.csv", ["id", "text"], [(1, "one")]))
    other = write_csv(tmp_path / "b.csv", ["id", "body"], [(1, "two")])
    corpus_command("add", folder, other, "--id-prefix", "b", "--column", "text=body")
    assert [item["id"] for item in corpus_command("items", folder, "--json")] == ["1", "b1"]


def test_media_are_copied_or_converted_to_what_a_browser_shows(folder, tmp_path):
    Image.new("RGB", (9, 7), "red").save(tmp_path / "misnamed.jpg", "PNG")
    Image.new("CMYK", (9, 7)).save(tmp_path / "scan.tiff")
    for name in ("ready.mp4", "other.mkv"):
        write_video(tmp_path / name)
    write_sound(tmp_path / "voice.ogg")
    rows = [("misnamed.jpg", "ready.mp4", "", "other.mkv"), ("scan.tiff", "", "voice.ogg", "")]
    header = ["image", "video", "audio", "context_clip"]
    corpus_command("add", folder, write_csv(tmp_path / "clips.csv", header, rows))
    first, second = corpus_command("items", folder, "--json")
    assert [Path(item["image"]).suffix for item in (first, second)] == [".png", ".png"]
    assert Path(first["video"]).read_bytes() == (tmp_path / "ready.mp4").read_bytes()
    for clip, codecs in ((first["context_clip"], ["h264", "aac"]), (second["audio"], ["aac"])):
        with av.open(clip) as container:
            assert [stream.codec.name for stream in container.streams] == codecs
            assert container.duration / av.time_base == pytest.approx(1, abs=0.1)


def test_ids_that_another_add_takes_meanwhile_are_reported(folder, tmp_path, monkeypatch):
    first = write_csv(tmp_path / "a.csv", ["id", "text"], [(1, "one"), (2, "same"), (3, "three")])
    second = write_csv(tmp_path / "b.csv", ["id", "text"], [(1, "other"), (2, "same")])
    transaction = Corpus.transaction

    def after_the_other_add(corpus):
        monkeypatch.setattr(Corpus, "transaction", transaction)
        corpus_command("add", folder, second)
        return transaction(corpus)

    monkeypatch.setattr(Corpus, "transaction", after_the_other_add)
    result = corpus_command("add", folder, first, "--json", status=3)
    assert (result["added"], result["present"]) == (1, 1)
    assert ["row 2: the id '1' is taken" in error for error in result["errors"]] == [True]


@pytest.mark.parametrize("writer", ["author", "Customer no", "speaker", "group"])
def test_equal_words_by_different_writers_are_different_items(folder, tmp_path, writer):
    def add(*rows):
        table = write_csv(tmp_path / "t.csv", ["text", writer, "like_count"], rows)
        result = corpus_command("add", folder, table, "--json")
        return result["added"], result["present"]

    assert add(("Thanks.", 1, 0), ("Thanks.", 2, 0), ("Thanks.", 2, 0)) == (2, 1)
    assert add(("Thanks.", 3, 0), ("Thanks.", 2, 50), ("Thanks.", 1, 9)) == (1, 2)


def test_the_drafts_of_a_killed_add_are_removed(folder, tmp_path):
    (folder / "media" / ".0123456789abcdef_0_900.1a2b3c4d.draft.mp4").write_bytes(b"half")
    corpus_command("add", folder, write_csv(tmp_path / "t.csv", ["text"], [["No media here."]]))
    assert not list((folder / "media").iterdir())


def test_removing_spares_labels_and_shared_media_and_frees_no_number(folder, tmp_path):
    for colour in ("red", "blue"):
        Image.new("RGB", (9, 7), colour).save(tmp_path / f"{colour}.png")
    rows = [("p0", "red.png", "a"), ("p1", "red.png", "b"), ("p2", "blue.png", "b")]
    table = write_csv(tmp_path / "t.csv", ["id", "image", "group"], rows)
    corpus_command("add", folder, table)
    import_scripted(folder, ann=[1, 1], bob=[0, 0])
    corpus_command("round", folder, "--only-disagreements")
    for cause, *chosen in (
        ["--with-labels", "--source", "b"],
        ["no item 'p9'", "p2", "p9"],
        ["has 'a', 'b'", "--source", "c"],
        ["by their ids"],
    ):
        assert cause in corpus_command("remove", folder, *chosen, status=2)
    assert len(states(folder)) == 3
    assert "removed: 2" in corpus_command("remove", folder, "p2", "--source=b", "--with-labels")
    [left] = corpus_command("items", folder, "--json")
    assert left["labels"] == {"ann": 1, "bob": 0}
    assert list((folder / "media").iterdir()) == [Path(left["image"])]
    corpus_command("add", folder, table)
    with Corpus(folder) as corpus:
        assert [item.number for item in all_items(corpus)] == [1, 4, 5]
