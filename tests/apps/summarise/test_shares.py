import csv
from datetime import datetime

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from deadpan.apps.summarise import shares
from tests.support.labelling import read_csv, write_csv
from tests.support.scored import scored, word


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
    inline = summarise(
        [row | {"label": labels.get(row["id"])} for row in rows],
        "--random-labels",
        name="inline.csv",
    )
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
    assert "row 2, 'at': 'soon' is not a date" in summarise(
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
            "shift": pytest.approx(mean - without),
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
    rows = [scored(0.9, label=""), scored(0.1, label="positive")]
    assert "row 3, 'label': 'positive' is not a label" in summarise(
        rows, "--random-labels", status=2
    )
    assert "--random-labels needs" in summarise([scored(0.9)], "--random-labels", status=2)
    assert "no column 'shop' for --by" in summarise([scored(0.9)], "--by", "shop", status=2)


def label_sheet(path, label_of, most=None):
    rows = read_csv(path)
    filled = [row | {"label": label_of(row)} for row in rows[:most]] + rows[len(rows[:most]) :]
    write_csv(path, list(rows[0]), [row.values() for row in filled])


@pytest.fixture
def table():
    return [scored(round((n + 0.5) / 500, 4), text=f"post {word(n)}") for n in range(500)]


def test_a_sample_drawn_again_keeps_its_labels_and_a_larger_one_extends_it(
    summarise, table, tmp_path
):
    summarise(table, "--sample", "40", "-o", "check.csv")
    label_sheet(sheet := tmp_path / "check.csv", lambda row: int(row["sarcasm_row"]) % 2)
    first, saved = read_csv(sheet), sheet.read_bytes()
    summarise(None, "--sample", "40", "-o", "check.csv")
    assert sheet.read_bytes() == saved
    assert summarise(None, "--sample", "60", "-o", "check.csv")["labelled"] == 40
    assert read_csv(sheet)[:40] == first and len({r["text"] for r in read_csv(sheet)}) == 60
    assert summarise(None, "--labels", "check.csv")["checked"] == 40
    assert "another draw" in summarise(
        None, "--sample", "9", "--seed", "1", "-o", "check.csv", status=2
    )


def test_a_draw_counts_when_sorted_and_under_any_seed(summarise, table, tmp_path):
    summarise(table, "--sample", "50", "--seed", "7", "-o", "check.csv")
    label_sheet(sheet := tmp_path / "check.csv", lambda row: 1, most=30)
    rows = sorted(read_csv(sheet), key=lambda row: row["text"])
    write_csv(sheet, list(rows[0]), [row.values() for row in rows])
    assert summarise(None, "--labels", "check.csv")["checked"] == 30


def test_a_column_that_is_only_called_label_corrects_nothing(summarise, table):
    answer = summarise([row | {"label": 1} for row in table])
    assert (answer["corrected"], answer["overall"]["share"]) == (False, 0.5)


def test_the_highest_rows_overrule_their_verdicts_and_are_not_taken_for_a_draw(
    summarise, table, tmp_path
):
    top = [[n + 1, 0, table[n]["text"]] for n in range(460, 500)]
    write_csv(tmp_path / "top.csv", ["sarcasm_row", "label", "text"], top)
    answer = summarise(table, "--labels", "top.csv")
    assert (answer["corrected"], answer["overall"]["flagged"]) == (False, 210)
    assert any("not known to be a random draw: 40" in note for note in answer["notes"])
    assert summarise(None, "--labels", "top.csv", "--random-labels")["checked"] == 40


def test_a_sheet_labelled_only_where_it_looked_sarcastic_corrects_nothing(
    summarise, table, tmp_path
):
    summarise(table, "--sample", "100", "-o", "check.csv")
    label_sheet(tmp_path / "check.csv", lambda row: 1 if int(row["sarcasm_row"]) > 300 else "")
    assert summarise(None, "--labels", "check.csv")["corrected"] is False


@pytest.mark.parametrize("sarcastic", [2, 30])
def test_a_group_with_nothing_flagged_has_a_useful_interval(summarise, sarcastic):
    loud = [
        scored(0.3 + n % 7 / 100 + 0.5 * (n < sarcastic), shop="loud", label=int(n < sarcastic))
        for n in range(100)
    ]
    quiet = [scored(0.01, shop="quiet", label=None)] * 200
    group = summarise(loud + quiet, "--by", "shop", "--random-labels")["groups"][1]
    assert (group["flagged"], group["share"], group["low"]) == (0, 0, 0) and group["high"] < 0.1


@pytest.mark.parametrize(
    ("values", "above", "mean"),
    [
        ([5, 1, 4, 2, -1], 3, 3),
        ([5, 1, 4, 2, 99], 3, 3),
        ([5, 1] * 100 + [55], 3, 3),
        ([0.9, 0.1, -1], 0.5, 0.5),
        ([-1, 0, 1, 1], 0, 0.25),
        ([-1, -0.5, 0.9], 0, -0.2),
        ([99, 20, 70, 11], 60, 50),
        ([9, 1, 2], 6, 4),
    ],
)
def test_a_stray_rating_does_not_move_the_scale(summarise, values, above, mean):
    found = summarise([scored(0.1, stars=v) for v in values], "--sentiment", "stars")["sentiment"]
    assert (found["positive_above"], found["groups"][0]["mean"]) == (above, pytest.approx(mean))


def test_rows_in_an_unserved_language_are_counted_apart(summarise):
    foreign = {
        "sarcasm_error": "a.csv, row 2: unsupported_language: the text",
        "sarcasm_language": "de",
    }
    rows = [scored(None) | foreign, scored(None) | {"sarcasm_error": "empty"}, scored(0.9)]
    answer = summarise(rows)
    assert (answer["unscored"], answer["unserved_languages"]) == (2, {"de": 1})
    assert answer["overall"]["rows"] == 1 and "1 (de 1)" in " ".join(answer["notes"])


def test_files_that_went_through_r_or_pandas_give_the_same(summarise, table, tmp_path):
    summarise([*table, scored(None)], "--sample", "20", "-o", "check.csv")
    rows = [[f"{r['sarcasm_row']}.0", "1.0", r["text"]] for r in read_csv(tmp_path / "check.csv")]
    write_csv(tmp_path / "check.csv", ["sarcasm_row", "label", "text"], rows)
    missing = dict.fromkeys(table[0], "NA")
    answer = summarise([*table, missing], "--labels", "check.csv")
    assert (answer["checked"], answer["unscored"]) == (20, 1)
