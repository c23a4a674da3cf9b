"""What the API takes and gives, and how its OpenAPI document says so."""

import binascii
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, WithJsonSchema
from pydantic.json_schema import models_json_schema
from pydantic_core import PydanticCustomError

from deadpan import limits
from deadpan.apps.web.prediction.tables import FIELDS
from deadpan.explain import result
from deadpan.io.languages import language_code
from deadpan.sample import Sample, Turn

_DATA_URL = re.compile(r"data:[^,]{0,200};base64,")
_TO_STANDARD = bytes.maketrans(b"-_", b"+/")


def _file_content(value: Any) -> bytes:
    """A string is only ever decoded. It must not reach a Sample, which would take it as a path."""
    if isinstance(value, bytes):
        return value
    try:
        prefix = _DATA_URL.match(value)
        encoded = value[prefix.end() if prefix else 0 :].encode("ascii")
        return binascii.a2b_base64(encoded.translate(_TO_STANDARD, b" \t\r\n"), strict_mode=True)
    except (ValueError, TypeError):
        raise PydanticCustomError(
            "base64", "send the file's content in base64; paths and URLs are never read"
        ) from None


Media = Annotated[
    bytes,
    BeforeValidator(_file_content),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]


class SpokenTurn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    speaker: str | None = None


class Item(BaseModel):
    """A post or a line of dialogue. Media are a file's content in base64, or a `data:` URL."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"text": "Oh good, another meeting."}]}
    )

    text: str | None = None
    image: Media | None = None
    tags: str | list[str] | None = None
    audio: Media | None = None
    video: Media | None = None
    speaker: str | None = None
    context: str | list[str | SpokenTurn] | None = None
    language: str | None = Field(None, description="Its ISO 639-1 code, if you know it.")
    id: str | StrictInt | None = Field(None, description="Comes back in the reply.")
    threshold: float | None = Field(None, ge=0, le=1, description="In place of the server's.")

    def to_sample(self) -> Sample:
        turns = [self.context] if isinstance(self.context, str) else self.context or []
        context = [t if isinstance(t, str) else Turn(t.text, t.speaker) for t in turns]
        media: dict[str, Any] = {
            name: getattr(self, name) or None for name in ("image", "audio", "video")
        }
        extra = {"id": self.id, "threshold": self.threshold}
        given = self.model_dump(include={"text", "tags", "speaker"})
        given["language"] = language_code(self.language or None)
        return Sample(**given, **media, context=context, extra=extra)


class _Verdict(BaseModel):
    id: str | int | None = None
    detector: str
    fingerprint: str
    sarcastic: bool
    probability: float
    modalities: list[str]
    truncated: bool = False
    transcript: str | None = None
    passage: str | None = None
    picture_text: str | None = None
    own_words: str | None = Field(None, description="What was judged, if not the whole text.")
    language: str | None = None
    sentiment: Literal["negative", "neutral", "positive"] | None = Field(
        None, description="What the writer really feels, if the detector tells."
    )
    sentiment_score: float | None = Field(None, description="P(positive) less P(negative).")
    overruled: float | None = Field(None, description="The probability that a label replaced.")
    warnings: list[str] = []


class Prediction(_Verdict):
    tags: list[str] = []


class Explanation(_Verdict):
    """Weights and shares are in log-odds, and are positive towards sarcasm."""

    threshold: float
    base_rate: float
    unread: list[str]
    shares: list[result.ModalityShare]
    words: list[result.Word]
    picture_words: list[result.Word]
    tags: list[result.Word]
    regions: list[result.Region]
    sound: list[result.SoundSpan]
    voice: list[result.Trait]
    context: list[result.WeightedTurn]


class Error(BaseModel):
    error: str
    id: str | int | None = None
    reason: str | None = Field(None, description="Why valid input got no verdict.")
    language: str | None = None


_FILE = {"type": "string", "format": "binary"}
_TEXT = {"type": "string"}
_ERRORS = {
    400: "The body cannot be parsed.",
    401: "The API key is missing or wrong.",
    408: "The body stopped arriving.",
    413: "The request is past a limit.",
    422: "The input cannot be judged.",
    500: "The server lacks an extra or a detector that the input needs.",
    503: "The server is busy. Retry-After says when to try again.",
}


def components() -> dict[str, Any]:
    models: Any = [(model, "validation") for model in (Item, Prediction, Explanation, Error)]
    _, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")
    key = {"type": "http", "scheme": "bearer"}
    return {"schemas": schemas["$defs"], "securitySchemes": {"key": key}}


def items_operation(answer: type[BaseModel]) -> dict[str, Any]:
    """An operation that takes an item or a list, and gives an `answer` or a list."""
    items = {"type": "array", "items": _ref(Item), "maxItems": int(limits.REQUEST_ITEMS.value)}
    answers = {"type": "array", "items": {"anyOf": [_ref(answer), _ref(Error)]}}
    form: dict[str, Any] = dict.fromkeys(("text", "tags", "speaker", "language", "id"), _TEXT)
    form["threshold"] = {"type": "number", "minimum": 0, "maximum": 1}
    form |= dict.fromkeys(("image", "audio", "video"), _FILE)
    return _operation(
        {
            "application/json": {"schema": {"oneOf": [_ref(Item), items]}},
            **_form(form | {"context": {"type": "array", "items": _TEXT}}),
        },
        "For a list, a list in the same order, with an error in the place of a bad item.",
        {"application/json": {"schema": {"oneOf": [_ref(answer), answers]}}},
    )


def table_operation() -> dict[str, Any]:
    return _operation(
        _form({"table": _FILE} | dict.fromkeys(FIELDS, _TEXT), required=["table"]),
        "The table in its own format, with the columns that `deadpan score` adds.",
        {"application/octet-stream": {"schema": _FILE}},
    )


def _operation(body: dict[str, Any], description: str, content: dict[str, Any]) -> dict[str, Any]:
    failure = {"application/json": {"schema": _ref(Error)}}
    responses = {
        str(code): {"description": why, "content": failure} for code, why in _ERRORS.items()
    }
    return {
        "requestBody": {"required": True, "content": body},
        "responses": {"200": {"description": description, "content": content}, **responses},
    }


def _form(fields: dict[str, Any], **more: Any) -> dict[str, Any]:
    schema = {"type": "object", "properties": fields, "additionalProperties": False, **more}
    return {"multipart/form-data": {"schema": schema}}


def _ref(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{model.__name__}"}
