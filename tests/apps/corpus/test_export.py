import shutil

import pytest
from PIL import Image

from deadpan.apps.corpus.labelling.people import enrol
from deadpan.apps.corpus.labelling.session import Answer, Session
from deadpan.apps.corpus.store import Corpus
from deadpan.data.dataset import load_dataset
from deadpan.data.folds import make_folds
from tests.support.labelling import (
    corpus_command,
    corpus_of_posts,
    import_scripted,
    read_csv,
    states,
    write_csv,
)
from tests.support.media import write_video
from tests.support.scored import word

LABELS = [int(n % 4 == 0) for n in range(60)]


@pytest.fixture
def folder(tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 60)
    import_scripted(folder, a=LABELS, b=LABELS[:12])
    return folder


def exported(folder, *flags):
    result = corpus_command("export", folder, "-o", folder.parent / "out", "--json", *flags)
    return result, read_csv(folder.parent / "out/samples.csv")


def test_flagged_unsettled_and_example_items_are_left_out_and_counted(folder):
    import_scripted(folder, b=[0])
    corpus_command("example", folder, "p1", "--label", "no")
    with Corpus(folder) as corpus:
        Session(corpus, enrol(corpus, "c")).answer(3, Answer.FLAGGED)
    result, rows = exported(folder)
    assert {row["id"]: int(row["label"]) for row in rows} == {
        f"p{n}": LABELS[n] for n in range(3, 60)
    }
    assert [result["left_out"][reason] for reason in ("unsettled", "example", "flagged")] == [
        1,
        1,
        1,
    ]
    assert "1 unsettled, 1 flagged" in (folder.parent / "out/data_card.md").read_text()
    corpus_command("unflag", folder, "p2")
    assert states(folder)["p2"] == ("settled", 0)
    assert exported(folder, "--min-labels", 2)[0]["exported"] == 10


def test_balancing_keeps_all_sarcasm_prefers_more_labels_and_is_seeded(folder):
    _, rows = exported(folder, "--balanced")
    ids = {row["id"] for row in rows}
    assert sorted(row["label"] for row in rows) == ["0"] * 15 + ["1"] * 15
    assert ids >= {f"p{n}" for n in range(60) if LABELS[n] or n < 12}
    assert exported(folder, "--balanced")[1] == rows
    assert {row["id"] for row in exported(folder, "--balanced", "--seed", 1)[1]} != ids


def test_balancing_prefers_a_clear_no_to_a_ruled_tie(tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 6)
    import_scripted(folder, a=[1, 1, 0, 0, 0, 0], b=[1, 1, 1, 1, 0, 0])
    import_scripted(folder, "--rulings", c=[None, None, 0, 0])
    assert [row["id"] for row in exported(folder, "--balanced")[1]] == ["p0", "p1", "p4", "p5"]


def test_sources_are_held_out_while_few_voices_are_named_and_the_language_is_kept(tmp_path):
    names = ["Ann", "Bo", *(f"Speaker {1 + n % 3}" for n in range(48))]
    rows = [
        (f"p{n}", f"line {n}", name, f"episode {n // 10}", "en") for n, name in enumerate(names)
    ]
    folder, header = tmp_path / "corpus", ["id", "text", "speaker", "group", "lang"]
    corpus_command("init", folder)
    corpus_command("add", folder, write_csv(tmp_path / "t.csv", header, rows))
    import_scripted(folder, a=[0, 1] * 25)
    exported(folder)
    parts = load_dataset(
        tmp_path / "out/samples.csv", {"split": "speaker_independent_split"}
    ).splits
    assert [len({sample.group for sample in part}) for part in parts.values()] == [3, 1, 1]
    assert {sample.language for sample in parts["train"]} == {"en"}


def test_splits_are_readable_and_no_speaker_is_in_two_independent_parts(folder):
    _, rows = exported(folder)
    table = folder.parent / "out/samples.csv"
    assert [len(part) for part in load_dataset(table).splits.values()] == pytest.approx(
        [48, 6, 6], abs=1
    )
    assert {row["speaker_dependent_fold"] for row in rows} == set("12345")
    unseen = load_dataset(table, {"split": "speaker_independent_split"}).splits
    speakers = [name for part in unseen.values() for name in {sample.speaker for sample in part}]
    assert list(unseen) == ["train", "valid", "test"]
    assert sorted(speakers) == [f"S{n}x" for n in range(5)]


def test_the_card_gives_agreement_and_a_planted_shortcut(tmp_path):
    rows = [(f"p{n}", f"post {n}", "app|<b>" if n % 3 else "web", "x") for n in range(90)]
    table = write_csv(tmp_path / "t.csv", ["id", "text", "client", "split"], rows)
    folder, labels = tmp_path / "corpus", [int(n % 3 == 0) for n in range(90)]
    corpus_command("init", folder)
    corpus_command("add", folder, table)
    import_scripted(folder, a=labels, b=labels)
    assert exported(folder)[1][0]["original_split"] == "x"
    card = (tmp_path / "out/data_card.md").read_text()
    assert "| column.client | yes | 100.0% |" in card
    assert "| 90 | 1.000 | 1.000 |" in card and "<b>" not in card
    assert "two named speakers" in card


def test_mustards_layout_reads_back_without_the_corpus(tmp_path):
    write_video(tmp_path / "clip.mp4")
    ids = ["../up", *(f"p{n}" for n in range(1, 12))]
    rows = [
        (name, "word " * (n + 1), "A", "earlier", "clip.mp4", "clip.mp4")
        for n, name in enumerate(ids)
    ]
    header = ["id", "text", "speaker", "context", "video", "context_clip"]
    folder, out = tmp_path / "corpus", tmp_path / "out"
    corpus_command("init", folder)
    corpus_command("add", folder, write_csv(tmp_path / "clips.csv", header, rows))
    labels = [(name, "a", n % 2) for n, name in enumerate(ids)]
    table = write_csv(tmp_path / "labels.csv", ["id", "annotator", "label"], labels)
    corpus_command("import-labels", folder, table)
    exported(folder)
    exported(folder, "--layout", "mustard")
    shutil.rmtree(folder)
    assert not (out / "media").exists()
    assert len(list((out / "utterances_final").iterdir())) == 12
    assert (out / "context_final/p1_c.mp4").is_file()
    for data in (f"mustard:{out}", out / "samples.csv"):
        samples = load_dataset(data).samples
        assert [sample.label for sample in samples] == [0, 1] * 6
        assert all(s.video.is_file() and s.context[0].text == "earlier" for s in samples)
    assert (
        sum(len(fold.test) for fold in make_folds(load_dataset(f"mustard:{out}"), "dependent"))
        == 12
    )


@pytest.mark.parametrize("has_ledger", [True, False], ids=["today's", "as released"])
@pytest.mark.parametrize("layout", ["table", "mustard"])
def test_exporting_again_keeps_a_persons_work_and_drops_stale_media(tmp_path, has_ledger, layout):
    for n in range(4):
        Image.new("RGB", (4, 4), (n, 0, 0)).save(tmp_path / f"{n}.png")
    write_video(tmp_path / "clip.mp4")
    rows = [(f"p{n}", f"{n}.png", "clip.mp4" * (n == 2)) for n in range(4)]
    folder, out = tmp_path / "corpus", tmp_path / "out"
    corpus_command("init", folder)
    corpus_command("add", folder, write_csv(tmp_path / "t.csv", ["id", "image", "video"], rows))
    import_scripted(folder, a=[1, 0, 1, 0])
    _, rows = exported(folder, "--layout", layout)
    if not has_ledger:
        (out / ".written.json").unlink()
    work = {"data_card.md": b"My card.", "media/mine.png": b"mine", rows[1]["image"]: b"blurred"}
    for name, content in work.items():
        (out / name).write_bytes(content)
    import_scripted(folder, b=[None, None, 0])
    corpus_command("remove", folder, "p3", "--with-labels")
    for _ in range(2):
        assert [row["id"] for row in exported(folder, "--layout", layout)[1]] == ["p0", "p1"]
    kept = rows[1]["image"].replace(".png", ".kept.png")
    assert (out / "data_card.md").read_bytes() == b"My card."
    assert "1 unsettled" in (out / "data_card.new.md").read_text()
    assert [(out / name).read_bytes() for name in ("media/mine.png", kept)] == [b"mine", b"blurred"]
    media = {file.relative_to(out).as_posix() for file in out.glob("*/*")}
    assert media == {rows[0]["image"], rows[1]["image"], kept, "media/mine.png"}


def test_tiny_and_impossible_exports(tmp_path):
    folder = corpus_of_posts(tmp_path / "corpus", 3)
    out = tmp_path / "out"
    assert "3 unlabelled" in corpus_command("export", folder, "-o", out, status=2)
    import_scripted(folder, a=[1])
    assert "nothing to balance" in corpus_command(
        "export", folder, "-o", out, "--balanced", status=2
    )
    assert "corpus itself" in corpus_command("export", folder, "-o", folder, status=2)
    assert not out.exists()
    assert exported(folder)[1] == [
        {"id": "p0", "text": "post a", "label": "1", "speaker": "S0x", "group": "even"}
    ]


def test_a_repeat_of_a_held_out_post_is_in_no_independent_part(tmp_path):
    rows = [(f"p{n}", f"post {word(n)}", f"name {word(n % 10)}") for n in range(40)]
    rows += [(f"p{40 + n}", "Lovely rain.", f"name {word(n)}") for n in range(10)]
    folder, table = tmp_path / "corpus", tmp_path / "t.csv"
    corpus_command("init", folder)
    corpus_command("add", folder, write_csv(table, ["id", "text", "speaker"], rows))
    import_scripted(folder, a=[n // 10 % 2 for n in range(40)] + [1] * 10)
    assert len(exported(folder)[1]) == 50
    read = load_dataset(tmp_path / "out/samples.csv", {"split": "speaker_independent_split"})
    repeats = {n: sum(s.text == "Lovely rain." for s in part) for n, part in read.splits.items()}
    assert repeats == {"train": 0, "valid": 0, "test": 2}
    assert (len(read.samples), read.counts["filtered"]) == (42, 8)
