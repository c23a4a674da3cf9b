"""Where the lines of a recording come from."""

from collections.abc import Iterator

from deadpan.enrich.transcriber import Transcriber
from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.media.probe import check_recording_length, probe
from deadpan.media.subtitles import Line, embedded_subtitles, read_subtitles
from deadpan.progress import note


def recording_lines(
    recording: PathLike,
    subtitles: PathLike | None = None,
    transcriber: str | None = None,
    device: str | None = None,
) -> Iterator[Line]:
    """Lines in order of time: from the file, else an embedded track, else Whisper.

    Bad input is refused at once; only the transcription is lazy.
    """
    info = probe(recording)
    check_recording_length(info.duration, str(recording))
    if subtitles is not None:
        return iter(read_subtitles(subtitles))
    if embedded := embedded_subtitles(recording):
        return iter(embedded)
    if not info.has_audio:
        raise InputError(
            f"{recording} has no sound track and no subtitles; give its lines with `subtitles`"
        )
    whisper = Transcriber(transcriber, device=device)
    note(f"No subtitles: transcribing with {whisper.name}")
    return whisper.lines(recording)
