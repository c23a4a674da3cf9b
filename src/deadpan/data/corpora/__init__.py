"""The public corpora, read from their published layouts."""

from dataclasses import replace
from pathlib import Path

from deadpan.data.corpora.mmsd import read_mmsd, read_mmsd2
from deadpan.data.corpora.mustard import read_mustard, read_mustard_plus
from deadpan.data.labelled import Dataset
from deadpan.errors import InputError

CORPORA = {
    "mmsd": read_mmsd,
    "mmsd2": read_mmsd2,
    "mustard": read_mustard,
    "mustard++": read_mustard_plus,
}


def read_corpus(name: str, folder: Path | None = None) -> Dataset:
    """Read a corpus from `folder`; without one, download it first."""
    if folder is None:
        from deadpan.data.corpora.download import download

        folder = download(name, media=None)
    if folder.is_file():
        folder = folder.parent
    if not folder.is_dir():
        raise InputError(
            f"{folder}: no such folder; check the path, or run: deadpan data get {name}"
        )
    return replace(CORPORA[name](folder.resolve()), folder=folder.resolve())
