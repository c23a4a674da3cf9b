"""`deadpan scan`: a verdict for each line of a recording."""

from __future__ import annotations

from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table, printable
from deadpan.cli.wording import for_terminal
from deadpan.errors import InputError, keeping_warnings
from deadpan.progress import note
from deadpan.replacing import refuse_overwrite

if TYPE_CHECKING:
    from deadpan.apps.scan.speakers import SpeakerOptions
    from deadpan.apps.scan.verdicts import Verdict

Track = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="From 1. Default: the English dialogue.")
]


def command(
    recording: Annotated[str, typer.Argument(help="A sound or video file, up to six hours.")],
    subtitles: Annotated[
        Path | None,
        typer.Option(help="SRT, WebVTT, SBV or ASS. Default: an embedded track, else Whisper."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Write a timeline (.html), a table (.csv, .xlsx and others), marked subtitles "
            "(.srt, .vtt, .ass) or .json.",
        ),
    ] = None,
    model: Annotated[str, typer.Option(help="dialogue, post, a folder or a hub id.")] = "dialogue",
    transcriber: Annotated[
        str | None, typer.Option(help="The Whisper model. Default: openai/whisper-base.")
    ] = None,
    by_cue: Annotated[
        bool, typer.Option("--by-cue", help="Judge each cue, even one that cuts a sentence.")
    ] = False,
    speakers: options.SpeakerCount = None,
    names: options.SpeakerNames = None,
    no_voices: options.NoVoices = False,
    subtitle_track: Track = None,
    encoding: options.Encoding = None,
    audio_track: Track = None,
    threshold: options.Threshold = None,
    base_rate: options.BaseRate = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Find the sarcastic lines in a recording."""
    from deadpan.apps.scan.lines import recording_lines
    from deadpan.apps.scan.output import check_format, write_scan
    from deadpan.apps.scan.verdicts import scan
    from deadpan.choosing import load_predictor
    from deadpan.io.media.tracks import using_sound_track
    from deadpan.store.folder import LANGUAGE_MODEL, locate

    if output is not None:
        refuse_overwrite(output, [recording, *filter(None, [subtitles])])
        check_format(output)
    with keeping_warnings() as warnings, using_sound_track(audio_track):
        lines = recording_lines(
            recording,
            subtitles,
            transcriber,
            device,
            by_cue=by_cue,
            subtitle_track=subtitle_track,
            encoding=encoding,
            speakers=speaker_options(speakers, names, no_voices),
        )
        if not model.startswith(LANGUAGE_MODEL):
            locate(model)  # a wrong name is refused now, and not after the transcription
        first = list(islice(lines, 1))  # Whisper is then done, and its memory free
        detector = load_predictor(model, device=device, threshold=threshold, base_rate=base_rate)
        verdicts = scan(recording, chain(first, lines), detector)

    if output is not None:
        write_scan(verdicts, Path(recording), output, detector, map(for_terminal, warnings))
    if as_json:
        print_json([verdict.to_dict() for verdict in verdicts])
    elif output is None:
        _print_lines(verdicts)
    if any(verdict.line.by_voice for verdict in verdicts):
        note("Speakers are guessed by voice; --speakers says how many, and --name 1=Ann names one")
    if any(verdict.addressee for verdict in verdicts):
        note("Addressees are a guess: a name that the line calls, else the turn that it answers")
    summary = f"{sum(verdict.sarcastic for verdict in verdicts)} of {len(verdicts)} lines sarcastic"
    if unjudged := sum(verdict.prediction is None for verdict in verdicts):
        summary += f"; no verdict for {unjudged}"
    note(printable(f"{summary}; wrote {output}" if output else summary))
    if unjudged:
        raise typer.Exit(3)


def speaker_options(count: int | None, names: list[str] | None, no_voices: bool) -> SpeakerOptions:
    from deadpan.apps.scan.speakers import SpeakerOptions

    if count and no_voices:
        raise InputError("--speakers counts the voices, which --no-voices leaves unheard; give one")
    new = {old: " ".join(name.split()) for old, name in options.pairs(names, "--name").items()}
    if not all(new.values()):
        raise InputError("--name needs a name after the =, as in --name 1=Ann")
    return SpeakerOptions(not no_voices, count, new)


def _print_lines(verdicts: list[Verdict]) -> None:
    from deadpan.apps.scan.timeline import clock

    rows = [
        (
            clock(verdict.line.start),
            clock(verdict.line.end),
            f"{verdict.prediction.probability:.2f}" if verdict.prediction else None,
            "no verdict" if verdict.error else "sarcastic" if verdict.sarcastic else None,
            ": ".join(filter(None, [verdict.line.speaker, verdict.line.text])),
            verdict.addressee,
        )
        for verdict in verdicts
    ]
    print_table(["start", "end", "probability", "verdict", "line", "to (a guess)"], rows)
