import sqlite3
from contextlib import closing

import pytest

from deadpan.errors import keeping_warnings
from tests.support.labelling import (
    corpus_command,
    corpus_of_posts,
    import_scripted,
    states,
    write_csv,
)


@pytest.fixture
def folder(tmp_path):
    return corpus_of_posts(tmp_path / "corpus", 5)


def test_items_settle_by_agreement_then_ruling_then_majority(folder):
    import_scripted(folder, a=[1, 1, 1, 0], b=[1, 0, 0, 1], c=[None, 0])
    import_scripted(folder, "--rulings", judge=[0, None, 1])
    assert list(states(folder).values()) == [
        ("settled", 1),
        ("settled", 0),
        ("settled", 1),
        ("unsettled", None),
        ("unlabelled", None),
    ]
    listed = corpus_command("disagreements", folder, "--json")
    assert [item["id"] for item in listed] == ["p1", "p2", "p3"]
    assert listed[2]["labels"] == {"a": 0, "b": 1}


def test_a_new_round_keeps_the_old_and_each_persons_latest_label_counts(folder):
    assert "no labels yet" in corpus_command("round", folder, status=2)
    import_scripted(folder, a=[1, 1, 0], b=[1, 0, 1])
    assert "Round 2" in corpus_command("round", folder)
    assert "Round 2" in corpus_command("round", folder, "--only-disagreements")
    import_scripted(folder, a=[None, 0])
    assert states(folder)["p1"] == ("settled", 0)
    assert [item["id"] for item in corpus_command("disagreements", folder, "--json")] == ["p2"]
    people = corpus_command("status", folder, "--json")["people"]
    assert [(person["done"], person["total"]) for person in people] == [(1, 4), (0, 4)]
    assert corpus_command("agreement", folder, "--json")["rounds"][0]["kappa"] == pytest.approx(
        -0.5
    )


def test_a_round_of_disagreements_keeps_each_persons_remaining_work(folder):
    def totals():
        return [person["total"] for person in corpus_command("status", folder, "--json")["people"]]

    import_scripted(folder, a=[1] * 5, b=[1, 0])
    corpus_command("round", folder, "--only-disagreements")
    assert totals() == [1, 1 + 3]
    import_scripted(folder, b=[None, 0, 1])
    corpus_command("round", folder, "--only-disagreements")
    assert totals() == [1, 1 + 2]
    import_scripted(folder, b=[None, 0])
    corpus_command("round", folder)
    import_scripted(folder, a=[1, 1], b=[1, 0, 1, 1, 1])
    corpus_command("round", folder, "--only-disagreements")
    assert totals() == [1 + 3, 1]


def test_a_name_is_one_persons_in_any_case(folder):
    link = corpus_command("invite", folder, "zoë b")
    assert corpus_command("invite", folder, " Zoe\u0308  B") == link
    import_scripted(folder, **{"ZOË B": [1], "Bob": [0], "bob": [None, 1]})
    corpus_command("revoke", folder, "Zoë B")
    people = corpus_command("status", folder, "--json")["people"]
    found = [(person["name"], person["done"], person["has_link"]) for person in people]
    assert found == [("zoë b", 1, False), ("Bob", 2, False)]


def test_imported_rulings_say_when_they_overrule(folder):
    import_scripted(folder, "--rulings", cy=[1, 1])
    with keeping_warnings() as said:
        import_scripted(folder, "--rulings", dee=[1, 0, 0])
    assert ["1 of these rulings overrule" in message for message in said] == [True]


@pytest.mark.parametrize(("before", "after"), [(None, 0o600), (0o644, 0o600), (0o664, 0o660)])
def test_other_users_cannot_read_the_links(folder, before, after):
    def modes():
        return [file.stat().st_mode & 0o777 for file in folder.glob("corpus.sqlite*")]

    if before:
        (folder / "corpus.sqlite").chmod(before)
    # An open connection keeps the -wal and -shm files there, as a running site does.
    with closing(sqlite3.connect(folder / "corpus.sqlite")) as database:
        database.execute("SELECT * FROM people")
        assert modes() == [before or after] * 3
        corpus_command("invite", folder, "ann")
        assert modes() == [after] * 3


def test_importing_twice_changes_nothing(folder):
    assert import_scripted(folder, a=[1, 0, ""])["imported"] == 2
    assert import_scripted(folder, a=["yes", "Sarcastic", ""]) == {
        "imported": 0,
        "changed": 1,
        "unchanged": 1,
        "blank": 1,
    }


def test_a_round_column_files_labels_under_their_rounds(folder, tmp_path):
    rows = [("p0", "a", 1, 1), ("p0", "a", 0, 2)]
    table = write_csv(tmp_path / "rounds.csv", [" ID", "Annotator", "label", "round"], rows)
    corpus_command("import-labels", folder, table)
    assert corpus_command("status", folder, "--json")["round"] == 2
    assert states(folder)["p0"] == ("settled", 0)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("p9", "a", 1), "no item 'p9'"),
        (("p1", "a", "maybe"), "'maybe' is not a label"),
        (("p1", " ", 1), "annotator is empty"),
        (("p0", "a", 0), "the other label"),
    ],
)
def test_one_wrong_row_stops_the_whole_import(folder, tmp_path, row, cause):
    table = write_csv(tmp_path / "bad.csv", ["id", "annotator", "label"], [("p0", "a", 1), row])
    message = corpus_command("import-labels", folder, table, status=2)
    assert "bad.csv, row 3" in message and cause in message
    assert states(folder)["p0"] == ("unlabelled", None)


def test_other_folders_newer_formats_and_damage_are_refused(folder, tmp_path):
    assert "corpus init" in corpus_command("status", tmp_path, status=2)
    assert "already" in corpus_command("init", folder)
    assert len(states(folder)) == 5
    with closing(sqlite3.connect(folder / "corpus.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    assert "upgrade deadpan" in corpus_command("status", folder, status=2)
    (folder / "corpus.sqlite").write_bytes(b"not a database" * 100)
    assert "damaged" in corpus_command("status", folder, status=2)
