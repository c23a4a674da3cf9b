"""Chats and transcripts in JSON."""

import json
import shutil
import tracemalloc

import pytest

from deadpan.io.tables import read_table
from tests.support.judged import judged, scored

A, B, C = "Oh good, it is late", "It came at nine", "How very lovely of it"
WHEN = "2024-03-05T09:00:00Z"


def saved(path, content):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(json.dumps(content, indent=1))
    return path


def telegram(*texts, replies=None):
    return [
        {"id": n, "type": "message", "date": WHEN, "from": "Ann", "text": text}
        | ({"reply_to_message_id": replies[n]} if n in (replies or {}) else {})
        for n, text in enumerate(texts, 1)
    ]


def discord(number, text, kind="Default", **more):
    author = {"id": "9", "name": "ann1", "nickname": "Ann"}
    return {
        "id": f"{number}" * 18,
        "type": kind,
        "timestamp": WHEN,
        "content": text,
        "author": author,
    } | more


EXPORTS = {
    "telegram": {
        "name": "Trams",
        "messages": [{"id": 0, "type": "service", "actor": "Ann", "text": ""}, *telegram(A, B)],
    },
    "discord": {
        "guild": {"name": "Town"},
        "channel": {"id": "1", "name": "Trams"},
        "messages": [
            discord(1, "Joined the server.", "GuildMemberJoin"),
            discord(2, A),
            discord(3, B),
        ],
    },
    "messenger": {
        "participants": [{"name": "Ann"}],
        "messages": [
            {"sender_name": "Ann", "timestamp_ms": 1709629200000, "content": text}
            for text in ("Ann sent an attachment.", A, B)
        ],
        "title": "Trams",
    },
    "teams": {
        "value": [
            {
                "messageType": kind,
                "createdDateTime": WHEN,
                "chatId": "Trams",
                "from": {"user": {"displayName": "Ann"}},
                "body": {"contentType": "html", "content": f"<p>{text}</p>"},
            }
            for kind, text in (("systemEventMessage", "x"), ("message", A), ("message", B))
        ]
    },
}


@pytest.mark.parametrize("app", EXPORTS)
def test_a_message_has_its_writer_time_and_thread_and_a_notice_is_counted(tmp_path, app):
    file = saved(tmp_path / "a.json", EXPORTS[app])
    _, rows, counts = scored(file)
    assert [(r["writer"], r["time"], r["thread"]) for r in rows] == [("Ann", WHEN, "Trams")] * 2
    assert counts.notices == 1 and judged(file, thread=True) == [(A, ()), (B, (A,))]


def test_slack_zipped_or_unpacked(tmp_path):
    def message(second, text, **more):
        return {"type": "message", "user": "U1", "text": text, "ts": f"170962920{second}.1"} | more

    folder, opener = tmp_path / "export", {"thread_ts": "1709629201.1"}
    saved(folder / "users.json", [{"id": "U1", "name": "ann", "profile": {"real_name": "Ann"}}])
    saved(folder / "channels.json", [{"name": "trams", "purpose": {"value": "All about trams"}}])
    day = [message(0, "<@U1> has joined", subtype="channel_join"), message(1, A, **opener)]
    saved(
        folder / "trams/2024-03-05.json",
        [*day, message(2, f"&gt; x\n{B}"), message(3, C, **opener)],
    )
    saved(folder / "work/2024-03-05.json", [message(4, "<@U1|ann> see <#C1|trams> &amp; <!here>")])
    expected = [(A, ()), (B, (A,)), (C, (A,)), ("@ann see #trams & @here", ())]
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "export")
    assert judged(folder, thread=True) == judged(packed, thread=True) == expected
    assert read_table(packed).count() == 4
    (folder / "trams/2024-03-06.json").write_text('[{"text": "cut')
    _, rows, _ = scored(folder)
    assert [(row["writer"], row["thread"]) for row in rows][2:] == [
        ("Ann", "trams"),
        (None, "trams"),
        ("Ann", "work"),
    ]
    assert "2024-03-06.json" in rows[3]["sarcasm_error"]


@pytest.mark.filterwarnings("ignore::deadpan.DeadpanWarning")
def test_an_archive_of_chats_that_list_the_newest_first(tmp_path):
    for name, texts in (("ann", [B, A]), ("ben", [C])):
        messages = [
            {"sender_name": name, "timestamp_ms": 1709629209000 - 1000 * n, "content": text}
            for n, text in enumerate(texts)
        ]
        saved(tmp_path / f"all/inbox/{name}/message_1.json", {"messages": messages, "title": name})
    saved(tmp_path / "all/profile/about.json", [{"text": "I write about trams at length"}])
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "all")
    expected = [(B, (A,)), (A, ()), (C, ())]
    assert judged(tmp_path / "all", thread=True) == judged(packed, thread=True) == expected


@pytest.mark.parametrize("key", ["segments", "utterances", "chunks"])
def test_a_transcript_gives_its_parts(tmp_path, key):
    parts = [
        {"start": 3.0 * n, "speaker": "S", "text": t, "words": [{"text": "a"}]}
        for n, t in enumerate([A, B])
    ]
    file = saved(tmp_path / "talk.json", {"text": f"{A} {B}", key: parts})
    assert [(row["writer"], row["time"], row["text"]) for row in scored(file)[1]] == [
        ("S", 0, A),
        ("S", 3, B),
    ]


def test_a_parent_is_sought_in_its_own_chat(tmp_path):
    chats = [
        {"name": "One", "messages": telegram(A, B, "third one here", replies={3: 1})},
        {"name": "Two", "messages": telegram(C, "second one here", replies={1: 3, 2: 1})},
    ]
    expected = [(), (A,), (A,), (), (C,)]
    whole = saved(tmp_path / "whole.json", {"chats": {"list": chats}})
    apart = [saved(tmp_path / f"{n}.json", chat | {"name": "Same"}) for n, chat in enumerate(chats)]
    for files in ([whole], apart):
        assert [context for _, context in judged(*files, thread=True)] == expected


def test_discords_references(tmp_path):
    reply = discord(3, C, "Reply", reference={"messageId": "1" * 18})
    file = saved(tmp_path / "a.json", {"messages": [discord(1, A), discord(2, B), reply]})
    assert judged(file, thread=True)[2] == (C, (A,))


def test_reddits_comments_and_submissions_are_numbered_apart(tmp_path):
    posts = saved(tmp_path / "posts.json", [{"id": i, "title": A, "selftext": ""} for i in "xw"])
    links = [("x", "t3_x", B), ("y", "t1_x", C), ("z", "t1_w", "its parent is gone")]
    comments = saved(
        tmp_path / "c.json", [{"id": i, "parent_id": p, "body": t} for i, p, t in links]
    )
    assert judged(posts, comments, thread=True)[2:] == [(B, (A,)), (C, (A, B)), (links[2][2], ())]


def test_a_table_of_conversations_needs_no_ids(tmp_path):
    (tmp_path / "a.csv").write_text("ticket_id,text\n1,late\n2,rain\n1,still late\n")
    assert judged(tmp_path / "a.csv", thread=True) == [
        ("late", ()),
        ("rain", ()),
        ("still late", ("late",)),
    ]


def test_one_long_chat_among_others_is_not_held_in_memory(tmp_path):
    chat = {"name": "One", "messages": telegram(*["so " * 1500] * 2500)}
    file = saved(tmp_path / "a.json", {"chats": {"list": [chat]}})
    tracemalloc.start()
    try:
        assert read_table(file).count() == 2500
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 3
    finally:
        tracemalloc.stop()
