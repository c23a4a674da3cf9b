"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deadpan.errors import InputError
from deadpan.sample import Sample

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A table, a folder of train/valid/test tables, NAME:FOLDER for a public corpus "
        "(mmsd, mmsd2, mustard, mustard++), or NAME to download it.",
    ),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="Name a column, as in text=body or label=irony."),
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="A workbook's sheet. Default: the one with the posts.")
]
Records = Annotated[
    str | None,
    Option(metavar="PATH", help="The list of posts in JSON, as in data.items. Default: found."),
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="A text file's encoding, such as cp1250. Default: found."),
]
SpreadsheetSafe = Annotated[
    bool, Option(help="In CSV and TSV, put ' before a text that would be taken for a formula.")
]
Model = Annotated[
    str | None,
    Option(
        "--model",
        help="post, post-fast, post-large, post-multilingual, dialogue, a folder, a hub id or "
        "llm:NAME. Default: auto, which picks a bundled one for each input.",
    ),
]
Architectures = Annotated[
    list[str] | None,
    Option(
        "--architecture",
        metavar="MODULE:CLASS",
        help="Import this class of your own, which a detector was trained with. Repeatable.",
    ),
]
ScoredTable = Annotated[Path, Argument(metavar="SCORED", help="A table that `score` wrote.")]
Device = Annotated[
    str | None, Option(help="cpu, cuda or mps. Default: cpu for int8, else the best present.")
]
Threshold = Annotated[
    float | None,
    Option(
        help="Probability from which the verdict is sarcastic. Default: 0.5, or what adapt stored."
    ),
]
BaseRate = Annotated[
    float | None, Option(help="The share of sarcasm that you expect, such as 0.05.")
]
PublicUrl = Annotated[
    str | None,
    Option(metavar="URL", help="The address at which a proxy shows it, with any path prefix."),
]
KeepSeen = Annotated[
    bool, Option("--keep-seen", help="Also score rows that a detector learned from.")
]
Split = Annotated[
    str | None, Option(help="train, valid, test or all. Default: test, if there is one.")
]
Language = Annotated[
    str | None,
    Option(metavar="CODE", help="The texts' language, such as en. Default: found for each."),
]
NoOcr = Annotated[bool, Option("--no-ocr", help="Leave the words in pictures unread.")]

Text = Annotated[str | None, Argument(metavar="[TEXT]", help="The post or the line.")]
Image = Annotated[Path | None, Option(help="A picture.")]
Tags = Annotated[str | None, Option(help="Words for what the picture shows, in its place.")]
Audio = Annotated[Path | None, Option(help="A sound clip.")]
Video = Annotated[Path | None, Option(help="A video clip; it supplies its own sound.")]
Speaker = Annotated[str | None, Option(help="Who says the line.")]
SpeakerCount = Annotated[
    int | None,
    Option("--speakers", min=1, max=50, metavar="N", help="How many people speak. Default: found."),
]
SpeakerNames = Annotated[
    list[str] | None,
    Option("--name", metavar="SPEAKER=NAME", help="Name a speaker, as in 1=Ann. Repeat it."),
]
NoVoices = Annotated[bool, Option("--no-voices", help="Do not tell speakers apart by voice.")]
Context = Annotated[
    list[str] | None,
    Option(metavar="TURN", help="An earlier turn. Repeat it for each, oldest first."),
]


def pairs(values: list[str] | None, flag: str) -> dict[str, str]:
    """Read a repeated `flag key=value`."""
    found = {}
    for value in values or ():
        key, equals, setting = value.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag} takes key=value, not {value!r}")
        found[key.strip()] = setting
    return found


def where(
    columns: list[str] | None, sheet: str | None, records: str | None, encoding: str | None = None
) -> dict[str, str]:
    """The library's `columns`, from the flags that say where the data is and how to read it."""
    parts = {"sheet": sheet, "records": records, "encoding": encoding}
    return pairs(columns, "--column") | {part: name for part, name in parts.items() if name}


def import_architectures(names: list[str] | None) -> None:
    """A stored detector never makes deadpan import a module; only the user's word does."""
    for name in names or ():
        from deadpan.models.registry import find_architecture

        find_architecture(name)


def require_input(sample: Sample) -> Sample:
    if not sample.modalities:
        raise InputError("nothing to judge; give a TEXT, or --image, --audio or --video")
    return sample
