"""Encoder kinds by name."""

from pathlib import Path
from pkgutil import resolve_name

from deadpan.config import EncoderConfig, modality_of
from deadpan.encoders.base import Preparer
from deadpan.errors import InputError
from deadpan.sample import MODALITIES

# kind: (its Preparer in this package, the modalities that it can read)
KINDS = {
    "text": ("text:TextPreparer", ("text", "tags")),
    "words": ("words:WordsPreparer", ("text", "tags")),
    "glove": ("glove:GlovePreparer", ("text", "tags")),
    "image": ("image:ImagePreparer", ("image",)),
    "acoustic": ("acoustic:AcousticPreparer", ("audio",)),
    "prosody": ("prosody:ProsodyPreparer", ("audio",)),
    "speech": ("speech:SpeechPreparer", ("audio",)),
    "video": ("video:VideoPreparer", ("video",)),
    "turns": ("context:TurnsPreparer", ("context",)),
    "speaker": ("speaker:SpeakerPreparer", ("speaker",)),
    "digest": ("digest:DigestPreparer", MODALITIES),
}


def build_preparer(stream: str, config: EncoderConfig, folder: Path | None = None) -> Preparer:
    fitting = [kind for kind, (_, reads) in KINDS.items() if modality_of(stream) in reads]
    if config.kind not in fitting:
        raise InputError(
            f"setting encoders.{stream}.kind: {config.kind!r} cannot read {stream}; "
            f"choose from {', '.join(fitting)}"
        )
    preparer: Preparer = resolve_name(f"deadpan.encoders.{KINDS[config.kind][0]}")(
        stream, config, folder
    )
    return preparer
