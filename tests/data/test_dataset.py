import json

import pandas as pd
import pyarrow as pa
import pytest

from deadpan import DeadpanWarning, InputError, Sample, Turn
from deadpan.data.dataset import load_dataset
from deadpan.io.frames import samples_from_frame
from deadpan.io.tables import write_table


def load(tmp_path, content, **columns):
    (tmp_path / "posts.csv").write_text(content, encoding="utf-8")
    return load_dataset(tmp_path / "posts.csv", columns)


def test_every_role_is_read(tmp_path):
    header = " Tweet ,SARCASTIC,Image,tags,speaker,id,group,client\n"
    (sample,) = load(tmp_path, header + "null,Yes,pics\\a.jpg,dog sky,Bo,007,news,web\n").samples
    assert sample == Sample(
        "null",
        image=tmp_path / "pics" / "a.jpg",
        tags=["dog", "sky"],
        speaker="Bo",
        label=1,
        id="007",
        group="news",
        extra={"client": "web"},
    )


def test_the_spellings_of_labels(tmp_path):
    spellings = "1|0|1.0|0.0|TRUE|False| yes |No|Sarcastic|NOT SARCASTIC|1.00e+00|not_sarcastic"
    content = "text,label\n" + "".join(f"a,{label}\n" for label in spellings.split("|"))
    assert [sample.label for sample in load(tmp_path, content).samples] == [1, 0] * 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\ntext,label\na,1\n\nb,maybe\n", r"posts.csv, row 5: 'maybe' is not a label"),
        ("text,label\na,0.5\n", "row 2: '0.5' is not a label"),
        ("text,label\na,\n", "row 2: the label is empty"),
        ("text,comment,label\na,b,1\n", "'text' and 'comment'.*`columns` text=NAME"),
        ("text,text,label\na,b,1\n", "`columns` text=NAME"),
        (
            "code,size,label\na,2,1\n",
            "no text column among 'code', 'size', 'label'.*`columns` text=NAME",
        ),
        ("text\na\n", "no label column"),
        ("text,label\n", "has no rows"),
        ("text,label,split\na,1,spare\n", "row 2: 'spare' is not a split"),
        ("text,label,image\n,1,http://127.0.0.1/a.jpg\n", "row 2: the image .* is a URL"),
        ('text,label,context\na,1,"[""cut"\n', "row 2: the context is not valid JSON"),
        (f"text,label\n{'a' * 200_000},1\n", "row 2: .*DEADPAN_MAX_TEXT_CHARACTERS"),
    ],
    ids=range(12),
)
def test_bad_tables_name_the_row_the_cause_and_the_remedy(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


def test_columns_can_be_named_or_ignored(tmp_path):
    content = "Survey\nBody,text,irony,split\nreal,decoy,1,spare\n"
    (sample,) = load(tmp_path, content, text="body", label="irony", split="").samples
    assert (sample.text, sample.label) == ("real", 1)
    with pytest.raises(InputError, match="no role 'colour'"):
        load(tmp_path, content, colour="Body")


@pytest.mark.parametrize(
    ("cell", "turns"),
    [
        ('["Hi", "Yes, you"]', [Turn("Hi"), Turn("Yes, you")]),
        (json.dumps([{"speaker": "Bo", "text": "Hi"}]), [Turn("Hi", "Bo")]),
        (str(["Hi", "it's me"]), [Turn("Hi"), Turn("it's me")]),
        ("Hi\r\n\r\nYes", [Turn("Hi"), Turn("Yes")]),
        ("[laughs] Hi", [Turn("[laughs] Hi")]),
        ("[]", []),
    ],
)
def test_context_cells(tmp_path, cell, turns):
    row = {"text": "a", "label": 1, "context": cell}
    write_table(tmp_path / "t.csv", list(row), [row])
    assert list(load_dataset(tmp_path / "t.csv").samples[0].context) == turns


def test_a_split_column_keeps_file_order_and_empty_rows_are_counted(tmp_path):
    with pytest.warns(DeadpanWarning, match="row 4 has no text"):
        dataset = load(tmp_path, "text,label,split\na,1,Test\nb,0,train\n,1,train\nc,1,dev\n")
    assert {name: split[0].text for name, split in dataset.splits.items()} == {
        "train": "b",
        "valid": "c",
        "test": "a",
    }
    assert [sample.text for sample in dataset.samples] == ["a", "b", "c"]
    assert (dataset.counts["read"], dataset.counts["empty"]) == (4, 1)
    assert dataset.locate(dataset.samples[2]).endswith("posts.csv, row 5")


def test_a_folder_of_splits_in_mixed_formats(tmp_path):
    for name in ("train.xlsx", "Validation.jsonl", "test.parquet", "notes.csv"):
        write_table(tmp_path / name, ["text", "label"], [{"text": name, "label": 1}])
    texts = {name: split[0].text for name, split in load_dataset(str(tmp_path)).splits.items()}
    assert texts == {"train": "train.xlsx", "valid": "Validation.jsonl", "test": "test.parquet"}


@pytest.mark.parametrize("make", [pd.DataFrame, pa.table])
def test_data_frames(make):
    frame = make({"text": ["a", "b"], "label": [1.0, 0.0], "speaker": [7, None]})
    expected = [Sample("a", label=1, speaker="7"), Sample("b", label=0)]
    assert load_dataset(frame).samples == expected
    assert list(samples_from_frame(frame)) == expected


def test_a_frame_for_prediction_needs_no_valid_labels():
    frame = pd.DataFrame({"text": ["a", None], "label": ["spam", "yes"]})
    assert [(s.text, s.label) for s in samples_from_frame(frame)] == [("a", None), (None, 1)]


def test_lists_must_hold_labelled_samples():
    with pytest.raises(InputError, match="sample 1 has no label"):
        load_dataset([Sample("a", label=1), Sample("b")])
    with pytest.raises(InputError, match="item 0 of the data is a str"):
        load_dataset(["a"])


def test_the_real_tables(shared_data):
    memes = load_dataset(shared_data / "memotion" / "memes.csv").samples
    assert (len(memes), sum(meme.label for meme in memes)) == (2000, 1000)
    assert all(meme.image.is_file() for meme in memes)
    tweets = shared_data / "isarcasm" / "train.En.csv"
    with pytest.raises(InputError, match=r"'sarcastic' and 'sarcasm'.*`columns` label=NAME"):
        load_dataset(tweets)
    with pytest.warns(DeadpanWarning, match="no text"):
        samples = load_dataset(tweets, {"label": "sarcastic"}).samples
    assert (len(samples), sum(sample.label for sample in samples)) == (3467, 867)
