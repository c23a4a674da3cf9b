"""Encoder kinds by name."""

from pathlib import Path
from pkgutil import resolve_name

from deadpan.config import EncoderConfig, modality_of
from deadpan.encoders.base import Preparer
from deadpan.errors import InputError
from deadpan.sample import MODALITIES

# kind: (its Preparer, imported on use, the modalities that it can read)
KINDS = {
    "text": ("encoders.text:TextPreparer", ("text", "tags")),
    "words": ("encoders.words:WordsPreparer", ("text", "tags")),
    "glove": ("encoders.glove:GlovePreparer", ("text", "tags")),
    "image": ("encoders.image:ImagePreparer", ("image",)),
    "acoustic": ("encoders.acoustic:AcousticPreparer", ("audio",)),
    "prosody": ("encoders.prosody:ProsodyPreparer", ("audio",)),
    "speech": ("encoders.speech:SpeechPreparer", ("audio",)),
    "video": ("encoders.video:VideoPreparer", ("video",)),
    "turns": ("encoders.context:TurnsPreparer", ("context",)),
    "speaker": ("encoders.speaker:SpeakerPreparer", ("speaker",)),
    "verdict": ("detector.verdict:VerdictPreparer", ("text",)),
    "digest": ("encoders.digest:DigestPreparer", MODALITIES),
}


def build_preparer(stream: str, config: EncoderConfig, folder: Path | None = None) -> Preparer:
    fitting = [kind for kind, (_, reads) in KINDS.items() if modality_of(stream) in reads]
    if config.kind not in fitting:
        raise InputError(
            f"setting encoders.{stream}.kind: {config.kind!r} cannot read {stream}; "
            f"choose from {', '.join(fitting)}"
        )
    preparer: Preparer = resolve_name(f"deadpan.{KINDS[config.kind][0]}")(stream, config, folder)
    return preparer
