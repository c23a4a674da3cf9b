import csv
import json
from datetime import datetime

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from deadpan.apps.summarise import shares
from deadpan.cli.main import main
from deadpan.io.tables import write_table
from tests.support.labelling import read_csv, write_csv
from tests.support.screens import check_screen

SCRIPT = "<script>alert(1)</script>"


def scored(probability, **cells):
    flag = None if probability is None else int(probability >= 0.5)
    return (
        {"text": "the day"}
        | cells
        | {"sarcasm_probability": probability, "sarcasm_predicted": flag}
    )


@pytest.fixture
def summarise(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(rows, *flags, name="scored.csv", status=0):
        if rows:
            write_table(name, list(rows[0]), rows)
        assert main(["summarise", name, "--json", *flags]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run


def sums(p, y, checked):
    cp, cy = p[checked], y[checked]
    totals = [p >= 0.5, p, p**2, checked, cy, cp, cp**2, cy * cp, cy * cp**2]
    return shares.Sums(len(p), *(float(np.sum(each)) for each in totals))


def draw(random, share, count):
    """A detector of AUC 0.8 that flags far too much."""
    y = (random.random(count) < share).astype(float)
    return expit(random.normal(1.2 * y - 0.6, 1)), y


@pytest.mark.parametrize("name", ["scored.csv", "scored.parquet", "scored.jsonl", "scored.xlsx"])
def test_without_labels_the_flags_are_counted_and_called_uncorrected(summarise, name):
    rows = [scored(0.9, shop="10")] * 3 + [scored(0.1, shop=" 10 ")] * 7 + [scored(0.2, shop="9")]
    answer = summarise([*rows, scored(None, shop="9")], "--by", "Shop", name=name)
    interval = binomtest(3, 10).proportion_ci(method="wilson")
    assert [(g["group"], g["rows"]) for g in answer["groups"]] == [("9", 1), ("10", 10)]
    assert answer["groups"][1] == pytest.approx(
        {
            "group": "10",
            "rows": 10,
            "flagged": 3,
            "share": 0.3,
            "low": interval.low,
            "high": interval.high,
        }
    )
    assert (answer["corrected"], answer["unscored"]) == (False, 1)
    assert "uncorrected" in answer["notes"][0]


@pytest.mark.parametrize(("share", "labels"), [(0.03, 200), (0.15, 200), (0.4, 30)])
def test_the_corrected_interval_covers_and_is_narrower_than_the_labels_alone_give(share, labels):
    random, covered, widths = np.random.default_rng(0), [], []
    for _ in range(600):
        group = sums(*draw(random, share, 3000), np.arange(3000) < labels)
        found, alone = shares.estimate(group, group), shares.wilson(group.y / labels, labels)
        covered.append(found.low <= share <= found.high)
        widths.append((found.high - found.low) / (alone[2] - alone[1]))
    assert np.mean(covered) > 0.92 and np.mean(widths) < 1


def test_a_group_without_labels_borrows_the_error_rates_and_is_covered():
    random, covered, estimates = np.random.default_rng(0), [], []
    for _ in range(300):
        (p, y), (own_p, own_y) = draw(random, 0.15, 3000), draw(random, 0.5, 400)
        whole = sums(np.append(p, own_p), np.append(y, own_y), np.arange(3400) < 200)
        found = shares.estimate(sums(own_p, own_y, np.zeros(400, bool)), whole)
        covered.append(found.low <= 0.5 <= found.high)
        estimates.append(found.share)
    assert found.method == "borrowed" and np.mean(covered) > 0.92
    assert np.median(estimates) == pytest.approx(0.5, abs=0.03)


def test_a_drawn_sample_comes_back_labelled_and_corrects_the_share(summarise, tmp_path):
    p, y = draw(np.random.default_rng(1), 0.1, 2000)
    rows = [scored(round(p[n], 6), id=str(n), text=f"post {chr(97 + n % 26)}") for n in range(2000)]
    assert summarise(rows, "--sample", "300", "-o", "check.csv")["rows"] == 300
    drawn = read_csv(tmp_path / "check.csv")
    assert list(drawn[0]) == ["sarcasm_row", "label", "text", "id"]
    assert len({row["id"] for row in drawn}) == 300 and max(int(row["id"]) for row in drawn) > 1900
    labels = {row["id"]: int(y[int(row["id"])]) for row in drawn}
    filled = [(row | {"label": labels[row["id"]]}).values() for row in drawn]
    write_csv(tmp_path / "check.csv", list(drawn[0]), filled)

    assert summarise(None)["overall"]["low"] > 0.25
    joined = summarise(None, "--labels", "check.csv")
    assert (
        joined["checked"] == 300
        and joined["overall"]["low"] < 0.1 < joined["overall"]["high"] < 0.16
    )
    inline = summarise([row | {"label": labels.get(row["id"])} for row in rows], name="inline.csv")
    assert inline["groups"] == joined["groups"]
    assert "were not drawn from" in summarise(rows[::-1], "--labels", "check.csv", status=2)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-05-19",
        "2024-05-19T23:30:00.000Z",
        "2024-05-19 23:30:00-04:00",
        "Sun May 19 10:00:00 +0000 2024",
        "Sun, 19 May 2024 10:00:00 GMT",
        "May 19th, 2024 at 3:05 PM",
        "19/05/2024 10:00",
        "5/19/24 3:05 PM",
        "19.05.2024",
        "20240519",
        "45431.75",
        "1716112800",
        "1716112800.0",
        1716112800000,
        datetime(2024, 5, 19, 10),
    ],
)
def test_dates_as_people_have_them(summarise, cell):
    name = "scored.csv" if isinstance(cell, str) else "scored.parquet"
    flags = [flag for period in ("day", "week", "month") for flag in ("--by", f"at:{period}")]
    groups = summarise([scored(0.9, at=cell), scored(0.9, at=None)], *flags, name=name)["groups"]
    assert [group["group"] for group in groups] == [
        [""] * 3,
        ["2024-05-19", "2024-05-13", "2024-05"],
    ]


def test_an_ambiguous_day_and_month_is_asked_about(summarise):
    rows = [scored(0.9, at="03/05/2024"), scored(0.9, at="04/05/2024")]
    assert "--dates dmy" in summarise(rows, "--by", "at:month", status=2)
    for order, months in (("dmy", ["2024-05"]), ("mdy", ["2024-03", "2024-04"])):
        groups = summarise(rows, "--by", "at:month", "--dates", order)["groups"]
        assert [group["group"] for group in groups] == months
    assert "'soon' in 'at' is not a date" in summarise(
        [scored(0.9, at="soon")], "--by", "at:day", status=2
    )


@pytest.mark.parametrize(
    ("values", "mean", "without"),
    [
        ([5, 1, 4, 3], 3.25, 8 / 3),
        (["Positive", "negative", "positive", "neutral"], 0.25, 0),
        (["0,9", 0.1, 0.7, 0.3], 0.5, 1.1 / 3),
    ],
)
def test_sentiment_with_and_without_the_flagged_positives(
    summarise, tmp_path, values, mean, without
):
    rows = [
        scored(p, text=f"post {p}", stars=v)
        for p, v in zip((0.9, 0.8, 0.1, 0.7), values, strict=True)
    ]
    answer = summarise([*rows, scored(0.9, stars=None)], "--sentiment", "stars", "-o", "all.csv")[
        "sentiment"
    ]
    assert answer["groups"] == [
        {
            "group": "all",
            "mean": pytest.approx(mean),
            "mean_without": pytest.approx(without),
            "sarcastic_positives": 1,
        }
    ]
    assert [row["text"] for row in answer["sarcastic_positives"]] == ["post 0.9"]
    assert [row["text"] for row in read_csv(tmp_path / "all.csv")] == ["post 0.9"]


def test_a_table_that_a_spreadsheet_saved_again_gives_the_same(summarise, tmp_path):
    expected = summarise([scored(0.9, shop="é"), scored(0.25, shop="é")], "--by", "shop")
    lines = [
        ["text", "shop", "sarcasm_probability", "sarcasm_predicted"],
        ["a\nb", "é", "0,9", "1"],
    ]
    for encoding, last in (
        ("utf-8-sig", ["c", "é", "0,25", "0"]),
        ("cp1252", ["c", "é", "0,25", "0"]),
        ("utf-8", ["c", "é", "0,25", "0", ""]),
    ):
        with (tmp_path / "again.csv").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=";").writerows([*lines, [""] * 4, last])
        assert summarise(None, "--by", "shop", name="again.csv") == expected


def test_bad_input_names_the_row_and_the_remedy(summarise):
    assert "deadpan score" in summarise([{"text": "a"}], status=2)
    message = summarise([scored(0.9, label=""), scored(0.1, label="positive")], status=2)
    assert "row 3" in message and "--column label=" in message
    assert summarise(None, "--column", "label=")["corrected"] is False
    assert "no column 'shop' for --by" in summarise([scored(0.9)], "--by", "shop", status=2)


def test_the_report_fits_a_phone_and_shows_text_as_text(
    summarise, tiny_detector_folder, browser, tmp_path
):
    rows = [
        scored(
            0.5 + n / 200 if n % 3 else 0.1,
            text=f"love {n} {SCRIPT}",
            stars=5,
            created_at=f"2024-05-{1 + n % 28:02}",
        )
        | {"shop": SCRIPT + "x" * 60 if n % 2 else "b"}
        for n in range(90)
    ]
    flags = ["--by", "shop", "--sentiment", "stars", "--model", str(tiny_detector_folder)]
    summarise(rows, *flags, "--report", "page.html")
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("script").count() == 0 and SCRIPT in page.inner_text("#groups")
    assert page.locator("#trend figure").count() == 3
    posts = page.locator("#posts blockquote").all_inner_texts()
    assert sorted(int(post.split()[1]) for post in posts) == [82, 83, 85, 86, 88, 89]
    assert "love" in page.locator("#posts mark").all_inner_texts()
    check_screen(page, "summary")
    page.close()
