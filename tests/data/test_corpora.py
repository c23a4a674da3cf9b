import json
import pickle
import zipfile

import pytest
from PIL import Image

from deadpan import DeadpanWarning, InputError, Turn
from deadpan.cli.main import main
from deadpan.data.corpora.archive import unpack
from deadpan.data.dataset import load_dataset
from deadpan.data.folds import make_folds
from tests.support.corpora import clips_archive, hub_shards, lay_out, transcripts, zipped


@pytest.mark.parametrize(
    ("name", "sarcastic"), [("mmsd", [8642, 959, 959]), ("mmsd2", [9576, 1042, 1037])]
)
def test_mmsd_has_its_published_counts(shared_data, name, sarcastic):
    dataset = load_dataset(f"{name}:{shared_data / 'mmsd'}")
    splits = dataset.splits.values()
    assert [len(split) for split in splits] == [19816, 2410, 2409]
    assert [sum(post.label for post in split) for split in splits] == sarcastic
    assert [sum(post.has("image") for post in split) for split in splits] == [3767, 443, 0]
    assert {len(post.tags) for post in dataset.samples} == {5}


@pytest.mark.parametrize("folder", ["mustard", "mustard/audio"])
def test_mustard_and_its_protocols(shared_data, folder):
    dataset = load_dataset(f"mustard:{shared_data / folder}")
    assert sum(line.label for line in dataset.samples) == 345
    assert sum(line.has("audio") for line in dataset.samples) == 681
    folds = make_folds(dataset, "official")
    assert [(len(fold.train), len(fold.test)) for fold in folds] == [(552, 138)] * 5
    assert len({line.id for fold in folds for line in fold.test}) == 690
    (independent,) = make_folds(dataset, "independent")
    assert (len(independent.train), len(independent.test)) == (334, 356)
    with_sound = make_folds(dataset.filter(lambda line: line.has("audio")), "dependent")
    assert sum(len(fold.test) for fold in with_sound) == 681


def test_mustard_plus_and_a_table_that_extends_it(shared_data):
    dataset = load_dataset(f"mustard++:{shared_data / 'mustard'}")
    assert (len(dataset.samples), sum(line.has("audio") for line in dataset.samples)) == (
        1202,
        1086,
    )
    assert len(dataset.without_groups("SV").samples) == 1202 - 78
    house = load_dataset(f"mustard++:{shared_data / 'house'}").samples
    filmed = [line for line in house if line.video]
    assert (len(house), len(filmed), sum(line.label for line in filmed)) == (164, 130, 78)
    assert all(line.video.parent.name == "utterance" for line in filmed)
    assert any("’" in line.text for line in house)


@pytest.mark.parametrize("unpacked", [True, False])
def test_the_official_download_of_mustard(tmp_path, unpacked):
    lay_out(
        tmp_path, {"data/sarcasm_data.json": transcripts(), "mmsd_raw_data.zip": clips_archive()}
    )
    if unpacked:
        with zipfile.ZipFile(tmp_path / "mmsd_raw_data.zip") as archive:
            archive.extractall(tmp_path / "data" / "videos")
    first, second = load_dataset(f"mustard:{tmp_path}").samples
    assert (first.id, first.context) == ("1_1", (Turn("Hello.", "BO"),))
    assert first.video.read_bytes() == b"utterance"
    assert first.extra["context_video"].read_bytes() == b"context"
    assert second.video is None


def test_the_folds_file_may_hold_only_arrays(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return type(tmp_path).mkdir, (tmp_path / "made",)

    files = {"sarcasm_data.json": transcripts(), "split_indices.p": pickle.dumps(MakesFolder())}
    with pytest.raises(InputError, match=r"split_indices.p is not .* asks for"):
        load_dataset(f"mustard:{lay_out(tmp_path, files)}")
    assert not (tmp_path / "made").exists()


def test_the_hub_layout_of_mmsd2(tmp_path):
    with pytest.warns(DeadpanWarning, match="has 1 / 1 / 1 posts; MMSD2.0 has 19,816"):
        dataset = load_dataset(f"mmsd2:{lay_out(tmp_path, hub_shards())}")
    (post,) = dataset.splits["valid"]
    assert (post.id, post.text, post.label) == ("862902619928506371", "a validation post", 1)
    assert post.image.read_bytes() == b"validation"
    shard = tmp_path / "mmsd-v2" / "train-00000-of-00001.parquet"
    shard.rename(shard.with_name("train-00000-of-00004.parquet"))
    with pytest.raises(InputError, match="lacks some of its Parquet shards"):
        load_dataset(f"mmsd2:{tmp_path}")


@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "..\\outside", "{}/outside"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name):
    lay_out(tmp_path, {"a.zip": zipped({"fine": b"", name.format(tmp_path): b""})})
    with pytest.raises(InputError, match="outside the archive's folder"):
        unpack(tmp_path / "a.zip", tmp_path / "clips")
    assert [file.name for file in tmp_path.iterdir()] == ["a.zip"]


@pytest.mark.parametrize("name", ["mmsd", "mmsd2", "mustard", "mustard++"])
def test_a_wrong_folder_says_how_to_get_the_corpus(tmp_path, name):
    with pytest.raises(InputError, match="deadpan data get"):
        load_dataset(f"{name}:{tmp_path}")


def test_stats_of_a_small_table(tmp_path, capsys):
    table = tmp_path / "t.csv"
    table.write_text("text,label,speaker,context\nOh good day,1,$A_$,Hi there\nGood.,0,Bo,\n")
    assert main(["data", "stats", str(table), "--json", "--plot", str(tmp_path / "p.png")]) == 0
    stats = json.loads(capsys.readouterr().out)
    assert stats["utterance"] == {
        "unique_words": 3,
        "mean_tokens": 2,
        "max_tokens": 3,
        "mean_seconds": None,
    }
    assert stats["modalities"] == {"text": 2, "context": 1, "speaker": 2}
    assert stats["speakers"]["Bo"] == {"rows": 1, "sarcastic": 0, "not_sarcastic": 1}
    with Image.open(tmp_path / "p.png") as plot:
        assert (0xC2, 0x41, 0x0C) in {colour for _, colour in plot.convert("RGB").getcolors(10**6)}


def test_stats_shows_table_1_of_mustard(shared_data, tmp_path, capsys):
    (tmp_path / "sarcasm_data.json").symlink_to(shared_data / "mustard" / "sarcasm_data.json")
    assert main(["data", "stats", f"mustard:{tmp_path}"]) == 0
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "Unique words" in line]
    utterance, context, *published = (int(word.replace(",", "")) for word in line.split()[2:])
    assert [utterance, context] == pytest.approx(published, rel=0.01)
