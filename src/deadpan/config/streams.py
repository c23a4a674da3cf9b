"""The named inputs that a model sees."""

from deadpan.sample import MODALITIES

# Most streams are a modality. These are a second view of one.
DERIVED_STREAMS = {
    **dict.fromkeys(("hashtags", "verdict", "parse", "lexicon"), "text"),
    **dict.fromkeys(("regions", "pairs", "caption"), "image"),
    "tag_lexicon": "tags",
    "prosody": "audio",
    "face": "video",
}
STREAMS = (*MODALITIES, *DERIVED_STREAMS)


def modality_of(stream: str) -> str:
    return DERIVED_STREAMS.get(stream, stream)
