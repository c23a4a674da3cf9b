import random
from collections import Counter
from datetime import date, timedelta

import openpyxl
import pytest

from deadpan.cli.main import main
from tests.support.labelling import read_csv, write_csv
from tests.support.scored import scored, word
from tests.support.screens import check_screen

SCRIPT = "<script>alert(1)</script>"
TOPICS = {
    "delivery": "parcel courier delivery package doorstep shipping tracking",
    "power": "battery charger charging drains cable plug",
    "money": "refund invoice bill payment fee overcharged",
    "app": "app crashes login password update freezes",
}


def felt(probability, sentiment, **cells):
    return scored(probability, **cells) | {"intended_sentiment": sentiment}


@pytest.fixture
def mixed():
    """Complaints on four topics, of which the app's grow; and praise, which has no theme."""
    draw, rows = random.Random(0), []
    for number in range(600):
        topic = draw.choices([*TOPICS], [1, 1, 1, number / 200])[0] if number % 3 else "praise"
        first, second = draw.sample(TOPICS.get(topic, "garden roses tulips").split(), 2)
        whose = draw.choice(["sister", "house", "birthday", "holiday", "kitchen", "dog"])
        cells = {"text": f"Great, the {first} and the {second} for my {whose}", "topic": topic}
        cells["date"] = str(date(2024, 1, 1) + timedelta(number // 6))
        flagged = topic != "praise" and number % 2
        rows.append(
            felt(0.9 if flagged else 0.1, "positive" if topic == "praise" else "negative", **cells)
        )
    return rows


def test_each_group_has_sentiment_shares_and_false_praise_is_listed(summarise, tmp_path):
    rows = [
        felt(0.9, "negative", shop="a", text="Wonderful, it broke in a day"),
        felt(0.8, "negative", shop="a", text="It only took a month"),
        felt(0.7, "positive", shop="a", text="I just love how terribly good it is"),
        felt(0.1, "neutral", shop="a", text="It came on Monday"),
        felt(0.1, "positive", shop="b", text="Wonderful, it works"),
    ]
    answer = summarise(rows, "--by", "shop", "-o", "praise.csv")
    shares = [[g[name] for name in ("negative", "neutral", "positive")] for g in answer["groups"]]
    assert shares == [[0.5, 0.25, 0.25], [0, 0, 1]]
    assert [each["text"] for each in answer["false_praise"]["examples"]] == [rows[0]["text"]]
    assert [row["text"] for row in read_csv(tmp_path / "praise.csv")] == [rows[0]["text"]]
    assert "40% of the rows are negative" in answer["headline"][1] and answer["themes"] == []


def test_the_themes_of_a_mixed_table_are_its_topics(summarise, mixed):
    themes, counts = summarise(mixed)["themes"], Counter(row["topic"] for row in mixed)
    found = {}
    for theme in themes:
        (topic,) = (
            t for t, words in TOPICS.items() if {*theme["name"].split(", ")} <= {*words.split()}
        )
        assert theme["rows"] == pytest.approx(counts[topic], rel=0.05)
        assert sum(theme["periods"].values()) == theme["rows"]
        own = {row["text"] for row in mixed if row["topic"] == topic}
        assert len(own & {*theme["examples"]}) == 3
        found[topic] = theme["trend"]
    assert len(themes) == len(found) == 4
    assert [topic for topic, trend in found.items() if trend == "rising"] == ["app"]
    assert summarise(None, "--themes", "0")["themes"] == []


@pytest.mark.parametrize(
    "texts", [["🙃"] * 30, ["the same parcel"] * 30, [word(n) for n in range(30)]]
)
def test_rows_with_nothing_in_common_have_no_themes(summarise, texts):
    assert summarise([scored(0.9, text=text) for text in texts])["themes"] == []


def test_the_workbook_has_the_answer_the_groups_the_themes_and_the_rows(summarise, mixed, tmp_path):
    mixed[1] |= {"text": "=1+1 and a lovely parcel"}
    answer = summarise(mixed, "--by", "topic", "-o", "summary.xlsx")
    book = openpyxl.load_workbook(tmp_path / "summary.xlsx")
    assert book.sheetnames == ["Summary", "Groups", "Themes", "Rows"]
    assert [cell.value for cell in book["Summary"]["A"][1:4]] == answer["headline"]
    assert len(book["Summary"]._charts) == 3
    groups = [row[:3] for row in book["Groups"].values][1:-1]
    assert groups == [(g["group"], g["rows"], g["flagged"]) for g in answer["groups"]]
    rows = book["Rows"]
    names, *cells = rows.values
    themes = Counter(row[names.index("theme")] for row in cells)
    assert all(themes[theme["name"]] == theme["rows"] for theme in answer["themes"])
    assert rows.auto_filter.ref == "A1:H601" and 40 < rows.column_dimensions["A"].width <= 70
    assert (rows["A3"].data_type, rows["D3"].value) == ("s", 0.9)


def opened(browser, path):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(path.as_uri())
    return page


def test_the_page_opens_with_the_answer(summarise, mixed, tiny_detector_folder, browser, tmp_path):
    flags = ["--by", "topic", "--model", str(tiny_detector_folder)]
    answer = summarise(mixed, *flags, "-o", "page.html")
    page = opened(browser, tmp_path / "page.html")
    assert page.locator("section").first.locator("p").all_inner_texts()[:3] == answer["headline"]
    assert page.locator("#themes h3").all_inner_texts() == [t["name"] for t in answer["themes"]]
    check_screen(page, "summary-themes")
    page.close()


def test_the_trend_breaks_at_gaps_and_says_what_it_leaves_out(
    summarise, tiny_detector_folder, browser, tmp_path
):
    weeks = [date(2024, 1, 1) + timedelta(weeks=n) for n in (0, 1, 2, 6, 7, 8, 9, 10)]
    rows = [
        scored(0.9 if n % 4 else 0.1, shop=word(n % 20), date=str(weeks[n % 8])) for n in range(160)
    ]
    rows.append(scored(0.9, shop=word(0), date="1970-01-01"))
    summarise(rows, "--by", "shop", "--model", str(tiny_detector_folder), "--report", "page.html")
    page = opened(browser, tmp_path / "page.html")
    chart, text = page.locator("#trend figure").first, page.inner_text("#trend")
    assert chart.locator("polyline").count() == chart.locator("polygon").count() == 2
    assert chart.locator(".x span").count() > 2 and "1970" not in page.inner_html("#trend")
    assert (
        chart.locator("title").first.text_content() == "2024-01-01: 0.0% (0.0% to 16.1%) of 20 rows"
    )
    assert "far from all others: 1." in text and "12 largest of the 20 groups" in text
    page.close()


def test_the_column_that_was_chosen_for_scoring_is_the_one_quoted(
    summarise, tiny_detector_folder, tmp_path
):
    write_csv(tmp_path / "a.csv", ["text", "reply"], [["Our question to you", "What a great day"]])
    flags = ["--model", str(tiny_detector_folder), "--threshold", "0", "--column", "text=reply"]
    assert main(["score", "a.csv", "-o", "scored.csv", *flags]) == 0
    (quoted,) = summarise(None)["false_praise"]["examples"]
    assert quoted["text"] == "What a great day"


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


@pytest.mark.parametrize("name", ["sarcastic", "rows", "negative"])
def test_groups_may_have_the_name_of_a_heading(summarise, mixed, tmp_path, name):
    answer = summarise([row | {name: "all"} for row in mixed], "--by", name, "-o", "summary.xlsx")
    headings, group, _ = openpyxl.load_workbook(tmp_path / "summary.xlsx")["Groups"].values
    assert headings[:3] == (name, "rows", "flagged")
    assert group[:3] == ("all", len(mixed), answer["overall"]["flagged"])
