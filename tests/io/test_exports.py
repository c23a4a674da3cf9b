"""Files as collecting tools save them. Each holds the same three posts."""

import bz2
import gzip
import json
import logging
import lzma
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from deadpan import DeadpanWarning, InputError
from deadpan.data.dataset import load_dataset
from deadpan.io.tables import read_table, write_table
from tests.support.judged import judged

POSTS = [
    "Oh good, the tram is late again",
    "Our café opens at nine",
    "I’m so glad, it rained all day",
]
CSV = "id,text\n" + "".join(f'{n},"{post}"\n' for n, post in enumerate(POSTS))


def each(make):
    return [make(post) for post in POSTS]


def lines(records):
    return "\n".join(map(json.dumps, records))


def table(header, row):
    return header + "\n" + "".join(row.format(f'"{post}"') + "\n" for post in POSTS)


def read(tmp_path, name, content, **columns):
    content = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_dataset(tmp_path / name, columns, need_labels=False).samples


FILES = {
    "ticket.csv": table("id,Body,Tags", "1,{},phone urgent"),
    "counts.csv": table("content,comment,like", "{},2,7"),
    "dirty-counts.csv": table("content,comment", "{},2").replace(",2", ",about 2", 1),
    "bare-trailing.csv": "\n".join(each('"{}",'.format)),
    "kinds.csv": table("content,message", "photo,{}"),
    "link.csv": table("tweet,rawContent", "https://example.org/1,{}"),
    "flag.csv": table("tweet,video", "{},0"),
    "suffix.csv": table("Review Title,Review Text,stars", "Fine,{},4"),
    "survey.csv": table("When,What did you think of our service?", "2024-05-03,{}"),
    "unknown.csv": table("author,said", "Jane Doe,{}"),
    "one-name.csv": table("verbatim", "{}"),
    "cut.csv": table("text,full_text", "Oh…,{}"),
    "declared.csv": table("sep=;\r\nid;text", "1;{}"),
    "declared-bare.csv": table("sep=;", "{};1"),
    "bare.csv": "\n".join(POSTS),
    "bare-quoted.csv": "\n".join(each('"{}"'.format)),
    "bare-columns.csv": "\n".join(each('7,"{}",1'.format)),
    "bare.tsv": "\n".join(each("2024-05-03\t{}".format)),
    "lines.txt": "\r\n".join(POSTS),
    "strings.json": {"posts": POSTS},
    "envelope.json": {
        "message": "The request went well",
        "result": {"rows": each(lambda p: {"body": p})},
    },
    "listing.json": [
        {"kind": "L", "data": {"children": each(lambda p: {"data": {"body": p, "ups": 1}})}}
    ],
    "graph.json": {
        "errors": [{"message": "One field could not be had"}],
        "data": {"shop": {"edges": each(lambda p: {"node": {"review": p}})}},
    },
    "wrapper.json": {"data": {"id": "v1", "comments": each(lambda p: {"text": p})}},
    "reply.json": {"message": {"items": each(lambda p: {"text": p}), "total": 3}},
    "counted.json": {"data": {"n": 3, "posts": each(lambda p: {"text": p})}, "meta": {"n": 3}},
    "chats.json": {"chats": {"list": each(lambda p: {"name": "A B", "messages": [{"text": p}]})}},
    "pages.jsonl": lines(
        [{"data": [{"text": POSTS[0]}]}, {"meta": {}}, {"data": each(lambda p: {"text": p})[1:]}]
    ),
    "quotes.jsonl": lines(
        each(lambda p: {"content": p, "quoted": {"text": "Some other long post here"}})
    ),
    "entities.jsonl": lines(
        each(lambda p: {"full_text": p, "entities": {"hashtags": [{"text": "a"}]}})
    ),
    "retweets.jsonl": lines(
        each(lambda p: {"text": f"RT @a: {p[:9]}…", "retweeted_status": {"text": p}})
    ),
    "long.jsonl": lines(
        each(lambda p: {"text": f"{p[:9]}… https://t.co/a", "note_tweet": {"text": p}})
    ),
    "pieces.json": {
        "messages": each(
            lambda p: {
                "text": [p[:3], {"type": "b", "text": p[3:]}],
                "text_entities": [{"text": p}],
            }
        )
    },
    "mojibake.json": each(lambda p: {"content": p.encode().decode("latin-1")}),
    "archive.js": "window.YTD.a.part0 = " + json.dumps(each(lambda p: {"a": {"full_text": p}})),
    "a.csv.gz": gzip.compress(CSV.encode("utf-16")),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.txt.xz": lzma.compress("\n".join(POSTS).encode()),
    "frames.zst": b"".join(
        each(lambda p: zstandard.compress(json.dumps({"body": p}).encode() + b"\n"))
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_the_posts_are_found_and_nothing_else_is_judged(tmp_path, name):
    samples = read(tmp_path, name, FILES[name])
    assert [(sample.text, sample.modalities) for sample in samples] == each(
        lambda p: (p, ("text",))
    )


@pytest.mark.filterwarnings("ignore::deadpan.DeadpanWarning")
def test_the_shared_cases(shared_data):
    cases = shared_data.parent / "cases"
    if not cases.is_dir():
        pytest.skip(f"no {cases}")
    clean = [(text, ()) for text in pd.read_csv(cases / "clean.csv")["text"]]
    found = {file.name: judged(file) for file in cases.iterdir()}
    assert found == dict.fromkeys(found, clean)


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("word", ["Text", "comment", "Nice, comment, really"])
def test_a_post_that_reads_like_a_header_is_a_post(tmp_path, name, word):
    posts = [*POSTS[:2], word, POSTS[2]]
    assert [sample.text for sample in read(tmp_path, name, "\n".join(posts))] == posts


def test_quotes_in_plain_text_are_the_writers(tmp_path):
    posts = ['"Great" service', '"Never again', 'I said"']
    assert [sample.text for sample in read(tmp_path, "a.txt", "\n".join(posts))] == posts


def test_the_choice_is_told_and_can_be_overruled(tmp_path, caplog):
    page = {
        "data": each(lambda p: {"body": p, "by": {"bio": "x"}}),
        "includes": {"tweets": [{"text": POSTS[0]}]},
    }
    with (
        caplog.at_level(logging.INFO),
        pytest.warns(DeadpanWarning, match="'includes.tweets' is not read"),
    ):
        assert len(read(tmp_path, "a.json", page)) == 3
    assert "the rows are the list 'data'; the text is the column 'body'" in caplog.text
    assert len(read(tmp_path, "a.json", page, records="includes.tweets")) == 1
    assert [sample.text for sample in read(tmp_path, "a.json", page, text="by.bio")] == ["x"] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", table("review,response", "{0},{0}"), "'review' and 'response'.*text=NAME"),
        ("a.json", {"posts": [{"text": POSTS[0]}], "replies": [{"text": POSTS[1]}]}, "`records`"),
        ("a.csv", "id,comment\n1,2\n2,14\n", "no text column"),
        ("a.gz", gzip.compress(CSV.encode())[:-20], "cannot be unpacked"),
        ("a.zst", zstandard.compress(CSV.encode())[:-9], "cannot be unpacked"),
    ],
    ids=range(5),
)
def test_what_is_unclear_or_cut_off_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_labels_in_other_spellings(tmp_path):
    words = ["SARCASM", "NOT_SARCASM", "Ironic", "non-ironic", "irony", "no irony"]
    (tmp_path / "a.csv").write_text("response,label\n" + "".join(f"a,{w}\n" for w in words))
    assert [sample.label for sample in load_dataset(tmp_path / "a.csv").samples] == [1, 0] * 3


def test_a_zip_gives_its_one_table_even_parquet(tmp_path):
    pq.write_table(pa.table({"text": POSTS}), tmp_path / "a.parquet")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.parquet", "export/a.parquet")
        archive.writestr("README.txt", "About")
    assert [row.cells["text"] for row in read_table(tmp_path / "a.zip")] == POSTS
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", CSV)
    with pytest.raises(InputError, match=r"holds 2 files, b\.csv, export/a\.parquet"):
        read_table(tmp_path / "a.zip")


def test_a_packed_dump_streams_and_one_record_is_bounded(tmp_path, monkeypatch):
    record = json.dumps({"body": "so " * 700})
    dump = f'{{"meta": 1, "data": {{"rows": [{",".join([record] * 5000)}]}}}}'
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(dump.encode(), 1))
    tracemalloc.start()
    try:
        assert read_table(tmp_path / "a.json.gz").count() == 5000
        assert tracemalloc.get_traced_memory()[1] < len(dump) / 4
    finally:
        tracemalloc.stop()
    monkeypatch.setenv("DEADPAN_MAX_RECORD_MB", "0.1")
    endless = {
        "b.json": f'[{{"a": "{"x" * 10**6}"}}]',
        "b.txt": "x" * 10**6,
        "keyed.json": json.dumps({n: {"text": "a lovely day"} for n in range(10**4)}, indent=1),
        "b.vtt": "WEBVTT\n\n" + "00:01.000 --> 00:02.000\nso\n\n" * 10**4,
        "chat.txt": "1/2/24, 09:01 - Sam: hi\n1/2/24, 09:02 - Kim: hi\n" * 200 + "so\n" * 10**5,
    }
    for name, content in endless.items():
        with pytest.raises(InputError, match="DEADPAN_MAX_RECORD_MB"):
            read(tmp_path, name + ".gz", gzip.compress(content.encode()))


def test_the_sheet_with_the_posts_is_found_and_the_others_are_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Summary"
    for row in (["group", "id"], ["All posts of the month of May", 3]):
        book.active.append(row)
    for title, name, posts in (("May", "Body", POSTS), ("June", "said", POSTS[:1])):
        sheet = book.create_sheet(title)
        for text in [name, *posts, "#N/A", '=IF(1,"","x")']:
            sheet.append([text, "n" if text == name else 1])
    book.save(tmp_path / "a.xlsx")

    def texts(**columns):
        return [
            s.text for s in load_dataset(tmp_path / "a.xlsx", columns, need_labels=False).samples
        ]

    with pytest.warns(DeadpanWarning) as caught:
        assert texts() == POSTS
        assert texts(text="said") == texts(sheet="june") == texts(sheet="3") == POSTS[:1]
    assert "only the sheet 'May' is read, not 'Summary', 'June'" in str(caught[0].message)
    with pytest.raises(InputError, match="no sheet 'July'"):
        texts(sheet="July")


def test_numbers_that_json_lacks_are_written_as_null(tmp_path):
    row = {"text": "NaN", "map": [("a", float("nan"))], "inner": {"b": float("-inf")}}
    write_table(tmp_path / "a.jsonl", list(row), [row])
    expected = {"text": "NaN", "map": [["a", None]], "inner": {"b": None}}
    assert json.loads((tmp_path / "a.jsonl").read_text()) == expected


@pytest.mark.parametrize("name", ["time", "created_utc", "posted_at"])
def test_a_conversation_that_is_listed_newest_first_is_put_in_order(tmp_path, name):
    rows = [f'c1,{1_700_000_000 + 60 * n},"{post}"\n' for n, post in enumerate(POSTS)]
    (tmp_path / "a.csv").write_text(f"conversation_id,{name},text\n" + "".join(rows[::-1]), "utf-8")
    expected = [(post, tuple(POSTS[:n])) for n, post in enumerate(POSTS)]
    assert judged(tmp_path / "a.csv", thread=True) == expected[::-1]


def test_the_replies_to_an_empty_post_are_not_its_text(tmp_path):
    post = {"text": "", "image": "a.png", "replies": each(lambda text: {"text": text})}
    (tmp_path / "a.png").touch()
    with pytest.warns(DeadpanWarning, match="'replies' is not read"):
        (sample,) = read(tmp_path, "post.json", post)
    assert not sample.text
