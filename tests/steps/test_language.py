from dataclasses import replace

import pytest

from deadpan import DeadpanError, DeadpanWarning, Detector, NoVerdict, Sample, adapt
from deadpan.cli.main import main
from deadpan.compose import router
from deadpan.errors import NoVerdictError
from deadpan.io.languages import language_of, parse_language
from tests.support.labelling import read_csv, write_csv

GERMAN = "Das ist ja wieder ein toller Tag, der Zug kommt nicht"
ITALIAN = "Che bella giornata, piove ancora e il treno non arriva"
ENGLISH = "What a lovely day, it is raining again and the train is late"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Qué día tan bonito, otra vez llueve y el tren no llega", "es"),
        (GERMAN, "de"),
        ("Quelle belle journée, encore de la pluie", "fr"),
        ("mantap banget pelayanannya, sudah dua jam belum ada yang datang", "id"),
        ("Какой прекрасный день", "ru"),
        ("今日はなんて素晴らしい日だ", "ja"),
        ("@user شكرا على الخدمة الممتازة https://example.org/a-long-english-address", "ar"),
        (ENGLISH, "en"),
        ("𝐖𝐡𝐚𝐭 𝐚 𝐥𝐨𝐯𝐞𝐥𝐲 𝐝𝐚𝐲 𝐭𝐡𝐢𝐬 𝐡𝐚𝐬 𝐛𝐞𝐞𝐧", "en"),
        ("What a \x00 lovely day this \x9d has been", "en"),
    ],
)
def test_a_language_is_named(text, code):
    assert language_of(text) == code


@pytest.mark.parametrize(
    "text",
    [
        "I don't know. Target practice?",
        "lol",
        "🙃🙃",
        "Los Angeles traffic, je t'aime not",
        "best café in La Paz",
        "¯\\_(ツ)_/¯",
        "",
    ],
)
def test_short_or_borrowing_english_is_not_called_foreign(text):
    assert language_of(text) in (None, "en")


@pytest.mark.parametrize(
    ("typed", "code"),
    [("pt-BR", "pt"), ("EN_us", "en"), (" German ", "de"), ("in", "id"), ("und", None), ("", None)],
)
def test_a_language_may_be_typed_in_the_usual_ways(typed, code):
    assert parse_language(typed) == code


def serving(detector, *codes):
    config = detector.config.model_copy(update={"language": codes})
    return detector.changed(config=config, steps=config.steps())


def test_an_unserved_language_gets_a_reason_and_the_rest_go_on(tiny_detector):
    english = serving(tiny_detector, "en")
    first, second, third = english.predict_many([ENGLISH, GERMAN, "lol"])
    assert isinstance(second, NoVerdict)
    assert (second.sarcastic, second.probability) == (None, None)
    assert (second.language, second.reason) == ("de", "unsupported_language")
    assert (first.language, first.reason, third.language) == ("en", None, None)
    assert 0 < first.probability < 1
    assert isinstance(next(english.try_many([GERMAN])), NoVerdictError)


def test_a_given_language_overrules_the_guess(tiny_detector):
    english = serving(tiny_detector, "en")
    samples = [Sample(GERMAN, language="English"), Sample(ENGLISH, language="fr")]
    assert [each.reason for each in english.predict_many(samples)] == [None, "unsupported_language"]


@pytest.fixture
def by_language(tiny_detector):
    shifted = serving(tiny_detector, "it")
    shifted = shifted.changed(steps=[*shifted.manifest.steps, {"step": "calibration", "offset": 2}])
    members = {"italian": shifted, "english": serving(tiny_detector, "en")}
    return router(members, {"italian": ["it"]})


def test_a_router_sends_each_language_to_its_member_and_keeps_the_order(by_language, tmp_path):
    loaded = Detector.load(by_language.save(tmp_path / "router"))
    texts = [ITALIAN, ENGLISH, GERMAN, Sample(ENGLISH, language="it")]
    found = list(loaded.predict_many(texts))
    assert [each.language for each in found] == ["it", "en", "de", "it"]
    members = by_language.members
    own = members["italian"].predict(ITALIAN), members["english"].predict(ENGLISH)
    # The Italian text shares a batch here, which moves the last bits on some processors.
    assert found[0].log_odds == pytest.approx(own[0].log_odds, abs=1e-5)
    assert found[0].probability == pytest.approx(own[0].probability, abs=1e-6)
    assert replace(found[0], probability=own[0].probability, log_odds=own[0].log_odds) == own[0]
    assert found[1] == own[1]
    assert found[2].reason == "unsupported_language"
    assert loaded.pick(Sample(ITALIAN)).name == "italian"


@pytest.mark.parametrize(("most", "other"), [(ITALIAN, ENGLISH), (ENGLISH, ITALIAN)])
def test_adapting_a_router_takes_the_member_for_most_labelled_texts(by_language, most, other):
    rows = [Sample(other, label=0), Sample(most, label=1), Sample(f"{most} {most}", label=0)]
    with pytest.warns(DeadpanWarning, match="1 of 3 rows are left out"):
        adapted = adapt([*rows, *[Sample(other)] * 3], model=by_language)
    verdicts = adapted.predict_many(row.text for row in rows)
    assert [verdict.sarcastic for verdict in verdicts] == [None, True, False]


def test_a_test_split_has_no_say_in_which_member_is_adapted(by_language, tmp_path):
    rows = [(ENGLISH, 1, "train"), (f"{ENGLISH} Again.", 0, "train")]
    rows += [(f"{ITALIAN} {n}", n % 2, "test") for n in range(5)]
    table = tmp_path / "rows.csv"
    table.write_text("text,label,split\n" + "".join('"{}",{},{}\n'.format(*row) for row in rows))
    english, italian = adapt(table, model=by_language).predict_many([ENGLISH, ITALIAN])
    assert (english.sarcastic, italian.sarcastic) == (True, None)


def test_a_member_that_cannot_be_had_costs_only_its_own_rows(by_language, monkeypatch):
    tries = []

    def offline(*_):
        tries.append(1)
        raise DeadpanError("its encoder could not be downloaded")

    monkeypatch.setattr(by_language.members["italian"], "run", offline)
    for _ in range(2):
        foreign, english = by_language.predict_many([ITALIAN, ENGLISH])
        assert (foreign.reason, foreign.language) == ("detector_unavailable", "it")
        assert "could not be downloaded" in foreign.warnings[0]
        assert english.probability is not None
    assert len(tries) == 1


def test_score_gives_the_language_and_takes_it_from_a_flag_or_a_column(tiny_detector, tmp_path):
    model, output = serving(tiny_detector, "en").save(tmp_path / "english"), tmp_path / "out.csv"

    def scored(columns, rows, *flags):
        table = write_csv(tmp_path / "a.csv", columns, rows)
        status = main(["score", str(table), "-o", str(output), "--model", str(model), *flags])
        cells = read_csv(output)
        return status, [(r["sarcasm_language"], bool(r["sarcasm_probability"])) for r in cells]

    texts = [[GERMAN], [ENGLISH], ["lol"]]
    assert scored(["text"], texts) == (3, [("de", False), ("en", True), ("", True)])
    assert "unsupported_language: " in read_csv(output)[0]["sarcasm_error"]
    assert scored(["text"], texts, "--language", "en") == (0, [("en", True)] * 3)
    given = [[GERMAN, "en-GB"], [ENGLISH, "und"], ["lol", "fr"]]
    assert scored(["text", "lang"], given) == (3, [("en", True), ("en", True), ("fr", False)])
    assert scored(["text", "lang"], given, "--column", "language=") == scored(["text"], texts)
