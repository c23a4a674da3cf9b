"""Encoder kinds by name."""

from pathlib import Path
from pkgutil import resolve_name

from deadpan.config import EncoderConfig
from deadpan.config.streams import modality_of
from deadpan.encoders.base import Preparer, RunNetwork
from deadpan.errors import InputError
from deadpan.sample import MODALITIES

# kind: (its Preparer, imported on use, the modalities that it can read)
KINDS = {
    "text": ("text.tokens:TextPreparer", ("text", "tags")),
    "words": ("text.words:WordsPreparer", ("text", "tags")),
    "glove": ("text.glove:GlovePreparer", ("text", "tags")),
    "verdict": ("text.verdict:VerdictPreparer", ("text",)),
    "parse": ("text.parse:ParsePreparer", ("text",)),
    "lexicon": ("text.lexicon:LexiconPreparer", ("text", "tags")),
    "regions": ("vision.describing:RegionsPreparer", ("image",)),
    "pairs": ("vision.describing:PairsPreparer", ("image",)),
    "caption": ("vision.describing:CaptionPreparer", ("image",)),
    "image": ("vision.image:ImagePreparer", ("image",)),
    "video": ("vision.video:VideoPreparer", ("video",)),
    "face": ("vision.face:FacePreparer", ("video",)),
    "acoustic": ("audio.acoustic:AcousticPreparer", ("audio",)),
    "prosody": ("audio.prosody:ProsodyPreparer", ("audio",)),
    "speech": ("audio.speech:SpeechPreparer", ("audio",)),
    "turns": ("dialogue.context:TurnsPreparer", ("context",)),
    "speaker": ("dialogue.speaker:SpeakerPreparer", ("speaker",)),
    "digest": ("digest:DigestPreparer", MODALITIES),
}


def build_preparer(
    stream: str, config: EncoderConfig, folder: Path | None = None, run: RunNetwork | None = None
) -> Preparer:
    """`folder` is an export's. Speech and video need a backend to `run` their networks."""
    fitting = [kind for kind, (_, reads) in KINDS.items() if modality_of(stream) in reads]
    if config.kind not in fitting:
        raise InputError(
            f"setting encoders.{stream}.kind: {config.kind!r} cannot read {stream}; "
            f"choose from {', '.join(fitting)}"
        )
    kind = resolve_name(f"deadpan.encoders.{KINDS[config.kind][0]}")
    preparer: Preparer = kind(stream, config, folder)
    if run is not None:
        preparer.run_network = run
    return preparer
