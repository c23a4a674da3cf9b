"""The columns that `score` adds to a table."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from deadpan.errors import InputError, LimitError, NoVerdictError
from deadpan.io.columns import CHOSEN_COLUMNS
from deadpan.prediction import Prediction

PROBABILITY, PREDICTED, ERROR = "sarcasm_probability", "sarcasm_predicted", "sarcasm_error"
PICTURE_TEXT, WARNING = "sarcasm_picture_text", "sarcasm_warning"
JUDGED_TEXT, LANGUAGE, OVERRULED = "sarcasm_text", "sarcasm_language", "sarcasm_overruled"
JUDGED_CONTEXT = "sarcasm_context"
SENTIMENT, SENTIMENT_SCORE = "intended_sentiment", "intended_sentiment_score"
_DECIMALS = 6


class AddedColumn(NamedTuple):
    kind: type
    field: str | None = None  # of the Prediction
    needs: str | None = None  # what the detector or the table must offer


# In their order. Programs may count on the places of the earlier ones, so a new one goes last.
COLUMNS = {
    PROBABILITY: AddedColumn(float, "probability"),
    PREDICTED: AddedColumn(int, "sarcastic"),
    ERROR: AddedColumn(str),
    PICTURE_TEXT: AddedColumn(str, "picture_text", "image"),
    WARNING: AddedColumn(str),
    SENTIMENT: AddedColumn(str, "sentiment", "sentiment"),
    SENTIMENT_SCORE: AddedColumn(float, "sentiment_score", "sentiment"),
    JUDGED_TEXT: AddedColumn(str, "own_words", "own_words"),
    LANGUAGE: AddedColumn(str, "language"),
    OVERRULED: AddedColumn(float, "overruled", "labels"),
    **{name: AddedColumn(str, None, name) for name in CHOSEN_COLUMNS.values()},
    JUDGED_CONTEXT: AddedColumn(str, None, "threads"),
}
_PREDICTED_COLUMNS = [(name, kind, field) for name, (kind, field, _) in COLUMNS.items() if field]


class RowResult(NamedTuple):
    """A row's verdict as cells; or its error, and the `cause` under which that is counted."""

    cells: Mapping[str, Any] = {}
    error: str | None = None
    cause: str | None = None
    warnings: Sequence[str] = ()


def added_columns(offered: Collection[str]) -> list[str]:
    return [name for name, added in COLUMNS.items() if added.needs in (None, *offered)]


def result_of(prediction: Prediction) -> RowResult:
    cells = {
        name: round(value, _DECIMALS) if kind is float else kind(value)
        for name, kind, field in _PREDICTED_COLUMNS
        if (value := getattr(prediction, field)) is not None
    }
    return RowResult(cells, warnings=prediction.warnings)


def failure(error: InputError, cause: str) -> RowResult:
    if isinstance(error, NoVerdictError):
        return RowResult({LANGUAGE: error.language}, str(error), error.reason.replace("_", " "))
    return RowResult({}, str(error), "past a limit" if isinstance(error, LimitError) else cause)
