import pytest

from deadpan.steps.language import plainly_not_english


@pytest.mark.parametrize(
    "text",
    [
        "Qué día tan bonito, otra vez llueve y el tren no llega",
        "Das ist ja wieder ein toller Tag",
        "Quelle belle journée, encore de la pluie",
        "Какой прекрасный день",
        "今日はなんて素晴らしい日だ",
    ],
)
def test_other_languages_are_told(text):
    assert plainly_not_english(text)


@pytest.mark.parametrize(
    "text",
    ["lol", "🙃🙃", "Los Angeles traffic, je t'aime not", "best café in La Paz", "¯\\_(ツ)_/¯"],
)
def test_short_or_borrowing_english_is_left_alone(text):
    assert not plainly_not_english(text)
