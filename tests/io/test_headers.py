"""The first full row is the header unless the evidence is plain, and no row is lost on a guess."""

import pytest

from deadpan.io.tables import read_table
from tests.support.judged import judged

POSTS = ["Oh good the tram is late again", "Our shop opens at nine", "So glad it rained all day"]
KINDS = ["Complaint", "Feedback", "Comment"]
IDS = '"{""ImportId"":""startDate""}","{""ImportId"":""QID1""}"'


@pytest.mark.parametrize(
    ("above", "row"),
    [
        ("Case,Type,Verbatim", "CS-{n},{kind},{post}"),
        ("Who,Type,Verbatim", "user{n},{kind},{post}"),
        ("Type,Verbatim", "{kind},{post}"),
        ("Case,What did you think of us?", "CS-{n},{post}"),
        ("Name,Reason for the low score", "{kind},{post}"),
        ("Shop,Please say more about the visit", "{kind},{post}"),
        ("What did you think of our service?", "{post}"),
        ("Timestamp,Anything to add about the visit", "2024/03/05 9:0{n}:00 AM GMT+1,{post}"),
        ("Exported,2024-03-05\nauthor,text", "{kind},{post}"),
        ("Feedback report\nShop:,Leeds\n\nCase,Type,Verbatim", "CS-{n},{kind},{post}"),
        (f"StartDate,Q1\nStart Date,What did you think of it?\n{IDS}", "2024-03-05,{post}"),
        (f"Start Date,Q1\nStart Date,How was it?\n\n{IDS}", "2024-03-05,{post}"),
        ("StartDate,Q1\nStart Date,What did you think of it?", "2024-03-05,{post}"),
        ("Respondent ID,How was the visit today?\n,Open-Ended Response", "1{n},{post}"),
        ("", "CS-{n},{kind},{post}"),
        ("", "{n},Feedback,{post}"),
        ("", "{kind} desk,{post}"),
    ],
)
def test_every_answer_is_a_row_and_no_header_is(tmp_path, above, row):
    rows = [row.format(n=n, kind=KINDS[n], post=post) for n, post in enumerate(POSTS)]
    (tmp_path / "a.csv").write_text("\n".join([above, *rows]).lstrip())
    assert judged(tmp_path / "a.csv") == [(post, ()) for post in POSTS]


def test_a_first_post_that_asks_something_is_a_post(tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(["Why is the tram always late?", *POSTS]))
    assert read_table(tmp_path / "a.csv").count() == 4


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        (
            "title,selftext\nSo late,again today\nIt came,[removed]",
            {},
            ["So late\n\nagain today", "It came"],
        ),
        (
            "title,selftext\nThe tram is so late,\nIt came at nine,",
            {},
            ["The tram is so late", "It came at nine"],
        ),
        (
            "Review Title,Review Text\nSo late,a b c\nAll fine,d e f",
            {},
            ["So late\n\na b c", "All fine\n\nd e f"],
        ),
        ("title,text\nA day out,a b c\nA day out,d e f", {}, ["a b c", "d e f"]),
        ("title,comment\nA day out,a b c\nA night in,d e f", {}, ["a b c", "d e f"]),
        ("title,body\nSo late,a b c", {"title": ""}, ["a b c"]),
        ("title,body\nSo late,a b c", {"text": "body"}, ["a b c"]),
        ("subject,body\nSo late,a b c", {"title": "subject"}, ["So late\n\na b c"]),
    ],
)
def test_a_posts_own_title_is_judged_with_it(tmp_path, content, columns, expected):
    (tmp_path / "a.csv").write_text(content)
    assert [text for text, _ in judged(tmp_path / "a.csv", **columns)] == expected
