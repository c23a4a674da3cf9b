"""The labelling site in real Chromium. Every label here is scripted."""

import pytest
from playwright.sync_api import expect

from deadpan import Detector, train
from deadpan.apps.corpus.ingest.laughter import RATE, find_laughter
from deadpan.io.media.audio import load_audio
from tests.support import tiny
from tests.support.episodes import assemble_episode, house_lines
from tests.support.labelling import corpus_command, read_csv, site_process, states, write_csv

expect.set_options(timeout=60_000)

PLAY_AND_SEEK = """async (video) => {
  const late = new Promise((_, fail) => setTimeout(fail, 60000, new Error("it does not play")));
  late.catch(() => {});
  const event = (name) =>
    Promise.race([late, new Promise((done) => video.addEventListener(name, done, {once: true}))]);
  await Promise.race([late, video.play()]);
  while (video.currentTime < 0.2) await event("timeupdate");
  video.pause();
  video.currentTime = video.duration * 0.75;
  await event("seeked");
  return {
    place: video.currentTime / video.duration,
    duration: video.duration,
    height: video.videoHeight,
    decoded: video.getVideoPlaybackQuality().totalVideoFrames > 0,
    heard: video.webkitAudioDecodedByteCount > 0,
  };
}"""


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    yield page
    page.close()
    assert not problems


def begin(page, link):
    page.goto(link)
    expect(page.locator("#intro")).to_be_visible()
    expect(page.locator("#count")).to_contain_text(" of ")
    page.keyboard.press("Enter")


def label_by_keyboard(page, scripted):
    """`scripted` maps ids to labels, in the order of the queue."""
    for item_id, label in scripted.items():
        expect(page.locator(".item.current")).to_have_attribute("data-id", item_id)
        page.keyboard.press("s" if label else "n")
    expect(page.locator("#finished")).to_be_visible()


def test_from_an_episode_to_a_trained_detector(shared_data, tmp_path, page, tiny_settings):
    folder, episode, out = tmp_path / "corpus", tmp_path / "episode.mp4", tmp_path / "out"
    short = [line for line in house_lines(shared_data) if line.clip.stat().st_size < 45_000]
    placed = assemble_episode(shared_data, episode, short[:10])
    corpus_command("init", folder)
    corpus_command("add", folder, episode, "--source", "House")

    items = corpus_command("items", folder, "--json")
    assert [item["speaker"] for item in items] == [each.line.speaker for each in placed]
    for item, each in zip(items, placed, strict=True):
        assert (item["start"], item["end"]) == pytest.approx((each.start, each.end), abs=0.3)
        assert not find_laughter([load_audio(item["video"], RATE)])

    truth = {item["id"]: number % 2 for number, item in enumerate(items)}
    disputed = list(truth)[1:3]
    people = ["--annotator=ann", "--annotator=bob", "--adjudicator=cy", "--moderator=dee"]
    with site_process(folder, *people) as (_, links):
        begin(page, links["ann"])
        expect(page.locator("#items .item")).to_have_count(4)
        played = page.locator(".current video").evaluate(PLAY_AND_SEEK)
        assert played == {
            "place": pytest.approx(0.75, abs=0.01),
            "duration": pytest.approx(items[0]["end"] - items[0]["start"], abs=0.1),
            "height": 288,
            "decoded": True,
            "heard": True,
        }
        page.keyboard.type("2c")
        expect(page.locator(".current .context")).to_contain_text(items[0]["text"])
        assert page.locator(".context video").evaluate(PLAY_AND_SEEK)["decoded"]
        page.keyboard.type("c1")
        label_by_keyboard(page, truth)

        begin(page, links["bob"])
        label_by_keyboard(page, {name: label ^ (name in disputed) for name, label in truth.items()})
        assert corpus_command("agreement", folder, "--json")["kappa"] == pytest.approx(0.6)

        page.goto(links["dee"])
        expect(page.locator(".badge")).to_have_text(
            ["ann: sarcastic", "bob: not sarcastic", "ann: not sarcastic", "bob: sarcastic"]
        )
        begin(page, links["cy"])
        label_by_keyboard(page, {name: truth[name] for name in disputed})

    corpus_command("export", folder, "-o", out, "--balanced")
    rows = read_csv(out / "samples.csv")
    assert {row["id"]: int(row["label"]) for row in rows} == truth
    settings = tiny_settings | {"train.epochs": 1}
    train(out / "samples.csv", tmp_path / "detector", modalities="text,video", settings=settings)
    detector = Detector.load(tmp_path / "detector")
    verdict = detector.predict(rows[0]["text"], video=out / rows[0]["video"])
    assert set(verdict.modalities) == {"text", "video"} and 0 < verdict.probability < 1


def test_pictures_examples_corrections_and_undo_across_pages(tmp_path, page):
    folder, markup = tmp_path / "corpus", "<img src=x> & <b>bold</b>"
    tiny.picture(red=True).save(tmp_path / "red.png")
    rows = [(f"p{n}", f"{markup} {n}", "red.png") for n in range(7)]
    (tmp_path / "rules.md").write_text(f"Read **twice**. {markup}")
    corpus_command("init", folder, "--guidelines", tmp_path / "rules.md")
    corpus_command("add", folder, write_csv(tmp_path / "posts.csv", ["id", "text", "image"], rows))
    corpus_command("example", folder, "p6", "--label", "yes", "--note", "It is raining.")
    with site_process(folder, "--annotator=ann") as (_, links):
        begin(page, links["ann"])
        expect(page.locator(".guidelines")).to_contain_text(f"Read twice. {markup}")
        expect(page.locator("#examples")).to_contain_text("It is raining.")
        expect(page.locator(".current .text")).to_have_text(f"{markup} 0")
        expect(page.locator(".current img")).to_have_js_property("naturalWidth", 48)

        page.keyboard.press("e")
        page.locator(".current textarea").fill("")
        page.keyboard.type("sunny fun\n")
        expect(page.locator(".current .text")).to_have_text("sunny fun")
        for number, key in enumerate("snfs"):
            expect(page.locator(".current")).to_have_attribute("data-id", f"p{number}")
            page.keyboard.press(key)
        expect(page.locator(".current")).to_have_attribute("data-id", "p4")
        page.keyboard.press("u")
        expect(page.locator(".current")).to_have_attribute("data-id", "p3")
        page.locator(".current").get_by_role("button", name="Not sarcastic").click()
        expect(page.locator("#saving")).to_be_empty()
        expect(page.locator("#count")).to_have_text("4 of 6")
    expected = [("settled", 1), ("settled", 0), ("flagged", None), ("settled", 0)]
    assert list(states(folder).values())[:4] == expected
    assert corpus_command("items", folder, "--json")[0]["text"] == "sunny fun"
