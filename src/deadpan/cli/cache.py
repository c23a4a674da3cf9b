"""`deadpan cache`: what is kept between runs."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from deadpan import limits
from deadpan.cli import options
from deadpan.cli.output import print_json, print_table, printable
from deadpan.errors import InputError
from deadpan.files import cache_folder

app = typer.Typer(no_args_is_help=True, help="Show or empty what is kept between runs.")

# The folder may be one that the user shares with other things, so only these are touched.
_PARTS = {
    "features": "what frozen encoders and enrichers computed",
    "runs": "finished runs of experiments and searches",
    "checkpoints": "unfinished training",
    "scoring": "unfinished scoring",
    "scanning": "unfinished scans and transcripts",
    "voices": "the encoder that tells speakers apart",
    "whisper": "Whisper models, converted for speed",
    "corpora": "downloaded corpora",
    "unpacked": "unpacked archives",
    "detectors": "detectors that were pickled before they were saved",
}


def _paths(part: str) -> list[Path]:
    return list(cache_folder().glob("features-v*.sqlite*" if part == "features" else part))


def _size(part: str) -> int:
    files = (file for path in _paths(part) for file in (path, *path.rglob("*")))
    return sum(file.stat().st_size for file in files if file.is_file())


@app.command()
def info(json: options.Json = False) -> None:
    """Show where the cache is, and the size of each part."""
    folder, sizes, limit = cache_folder(), {part: _size(part) for part in _PARTS}, limits.CACHE_GB
    if json:
        print_json({"folder": str(folder), "bytes": sizes, "features_limit_gb": limit.value})
        return
    rows = [(part, f"{size / 1e6:,.1f}", _PARTS[part]) for part, size in sizes.items()]
    print_table(("part", "MB", "holds"), rows, str(folder))
    print(
        f"Features are kept to {limit.value:g} GB ({limit.variable}). DEADPAN_CACHE moves it all."
    )


@app.command()
def clear(
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PART]...", help="As `info` names them, or all. Default: features."
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Delete parts of the cache. Features are computed again when they are needed."""
    chosen = list(_PARTS) if parts == ["all"] else parts or ["features"]
    if unknown := [part for part in chosen if part not in _PARTS]:
        raise InputError(f"the cache has no part {unknown[0]!r}; choose from {', '.join(_PARTS)}")
    freed = sum(map(_size, set(chosen)))
    for path in (path for part in chosen for path in _paths(part)):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    if json:
        print_json({"cleared": chosen, "bytes": freed})
    else:
        print(printable(f"Freed {freed / 1e6:,.1f} MB of {', '.join(chosen)} in {cache_folder()}."))
