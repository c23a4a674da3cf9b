"""Where the lines of a recording come from."""

from collections.abc import Iterator

from deadpan.backends.transcriber import Transcriber
from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.io.encoding import InputFile
from deadpan.io.media.clip_info import check_recording_length, media_info
from deadpan.io.media.container import say_which_sound
from deadpan.io.media.cues import whole_sentences
from deadpan.io.media.subtitles import Line, embedded_subtitles, read_subtitles
from deadpan.progress import note


def recording_lines(
    recording: PathLike,
    subtitles: PathLike | None = None,
    transcriber: str | None = None,
    device: str | None = None,
    *,
    by_cue: bool = False,
    subtitle_track: int | None = None,
    encoding: str | None = None,
) -> Iterator[Line]:
    """Lines in order of time: from the file, else an embedded track, else Whisper.

    Cues that cut a sentence are joined, unless `by_cue`. Bad input is refused at once; only the
    transcription is lazy.
    """
    info = media_info(recording)
    check_recording_length(info.duration, str(recording))
    say_which_sound(recording)
    if subtitles:
        cues = read_subtitles(InputFile(subtitles, encoding))
    else:
        cues = embedded_subtitles(recording, subtitle_track)
    if cues or subtitles or subtitle_track:
        return iter(cues) if by_cue else whole_sentences(cues)
    if not info.has_audio:
        raise InputError(
            f"{recording} has no sound track and no subtitles; give its lines with `subtitles`"
        )
    whisper = Transcriber(transcriber, device=device)
    note(f"No subtitles: transcribing with {whisper.name}")
    return whisper.lines(recording)
