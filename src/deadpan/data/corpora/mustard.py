"""MUStARD (Castro et al. 2019) and MUStARD++ (Ray et al. 2022): sitcom lines in context."""

import pickle
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from typing import Any

from deadpan.data.corpora.archive import unpack
from deadpan.data.corpora.layout import find, folders_in, require, unpacked_folder
from deadpan.data.labelled import Dataset, OfficialFold
from deadpan.errors import InputError
from deadpan.io.cells import medium_of, parse_label
from deadpan.io.columns import fold_name
from deadpan.io.prose import is_blank
from deadpan.io.tables import Table, is_table, read_table
from deadpan.io.tables.base import cell_text
from deadpan.sample import Sample, Turn

ARCHIVE = "mmsd_raw_data.zip"
PLUS_TABLE = "mustard++_text.csv"
CONTEXT_VIDEO = "context_video"  # the key in `Sample.extra`
_UNSEEN_SHOW = "FRIENDS"
_PLUS_COLUMNS = ("scene", "key", "sentence", "speaker", "show", "sarcasm")


def read_mustard(folder: Path) -> Dataset:
    transcripts = require(folder, "mustard", "sarcasm_data.json")
    clips = _Clips(folder)
    samples = []
    for number, line, _ in read_table(transcripts):
        try:
            speakers = line.get("context_speakers") or ()
            turns = [Turn(*turn) for turn in zip_longest(line["context"], speakers)]
            samples.append(
                clips.sample(
                    line["id"],
                    text=line["utterance"],
                    speaker=line["speaker"],
                    context=turns,
                    label=parse_label(line["sarcasm"]),
                    group=line["show"],
                )
            )
        except (KeyError, TypeError, InputError) as error:
            raise InputError(
                f"{transcripts}, row {number}: not a MUStARD entry ({error}); fetch the file again"
            ) from None
    dataset = _dataset("mustard", samples)
    ids = [str(sample.id) for sample in samples]
    if folds := find(transcripts.parent, "split_indices.p"):
        dataset.protocols["dependent"] = _official_folds(folds, ids)
    unseen = frozenset(str(sample.id) for sample in samples if sample.group == _UNSEEN_SHOW)
    dataset.protocols["independent"] = [OfficialFold(_UNSEEN_SHOW, unseen)]
    return dataset


def read_mustard_plus(folder: Path) -> Dataset:
    """The table has a row for each turn; a scene's labelled row is its utterance."""
    table = _plus_table(folder)
    column = {fold_name(name): name for name in table.columns}
    others = [name for folded, name in column.items() if folded not in _PLUS_COLUMNS]
    clips = _Clips(folder)
    samples = []
    turns: dict[str, list[Turn]] = {}
    for number, cells, fault in table:
        scene, key, text, speaker, show, label = (
            cell_text(cells.get(column[name])) for name in _PLUS_COLUMNS
        )
        try:
            if fault:
                raise InputError(fault)
            if is_blank(label):
                turns.setdefault(scene, []).append(Turn(text, speaker.strip() or None))
                continue
            sample = clips.sample(
                scene.strip(),
                key.strip(),
                text=text,
                speaker=speaker.strip() or None,
                context=turns.pop(scene, []),
                label=parse_label(label),
                group=show.strip() or None,
                extra={name: cells.get(name) for name in others},
            )
        except InputError as error:
            raise InputError(f"{table.name}, row {number}: {error}") from None
        samples.append(sample)
    if not samples:
        raise InputError(f"{table.name} has no labelled row; fill in the Sarcasm column")
    return _dataset("mustard++", samples)


def _plus_table(folder: Path) -> Table:
    """The published table, or any in the folder with its columns: others extend the corpus."""
    named = find(folder, PLUS_TABLE)
    nearby = [file for place in folders_in(folder, 1) for file in sorted(place.iterdir())]
    own = [file for file in nearby if is_table(file) and file.suffix.lower() != ".json"]
    published = [named] if named else []
    for file in published + own if named and named.is_relative_to(folder) else own + published:
        table = read_table(file, _PLUS_COLUMNS)
        if set(_PLUS_COLUMNS) <= set(map(fold_name, table.columns)):
            return table
    raise InputError(
        f"{folder} holds no table with the columns SCENE, KEY, SENTENCE, SPEAKER, SHOW and "
        f"Sarcasm; name the folder of {PLUS_TABLE}, or run: deadpan data get mustard++"
    )


def _dataset(name: str, samples: list[Sample]) -> Dataset:
    counts = Counter(read=len(samples))
    counts["missing audio"] = sum(not (line.audio or line.video) for line in samples)
    counts["missing video"] = sum(line.video is None for line in samples)
    return Dataset(name, {"all": samples}, counts)


class _Clips:
    """The sound and video files in a folder, by name."""

    def __init__(self, folder: Path) -> None:
        self._files: dict[tuple[str, str], Path] = {}
        self._index(folder)
        has_video = any(kind == "video" for kind, _ in self._files)
        if not has_video and (archive := find(folder, ARCHIVE)):
            self._index(unpack(archive, unpacked_folder(archive)))

    def _index(self, folder: Path) -> None:
        for place in folders_in(folder):
            for file in sorted(place.iterdir()):
                if kind := medium_of(file):
                    is_context = "context" in place.name.lower() and place != folder
                    stem = f"{file.stem.removesuffix('_c')}_c" if is_context else file.stem
                    self._files.setdefault((kind, stem), file)

    def sample(self, scene: str, key: str = "", **fields: Any) -> Sample:
        for kind in ("audio", "video"):
            found = (self._files.get((kind, stem)) for stem in (f"{scene}_u", scene, key))
            fields[kind] = next(filter(None, found), None)
        if context := self._files.get(("video", f"{scene}_c")):
            fields["extra"] = {**fields.get("extra", {}), CONTEXT_VIDEO: context}
        return Sample(id=scene, **fields)


class _ArrayUnpickler(pickle.Unpickler):
    """Admits NumPy's array constructors, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        import numpy as np

        allowed = {
            ("numpy", "ndarray"): np.ndarray,
            ("_codecs", "encode"): lambda text, _: text.encode("latin-1"),  # bytes, by Python 3
            ("numpy", "dtype"): _integer_dtype,
            ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
            ("numpy._core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
        }
        if (module, name) not in allowed:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return allowed[module, name]


def _integer_dtype(code: str, *flags: Any) -> Any:
    import numpy as np

    if np.dtype(code).kind not in "iu":
        raise pickle.UnpicklingError("it holds other things than integers")
    return np.dtype(code, copy=True)


def _official_folds(path: Path, ids: list[str]) -> list[OfficialFold]:
    try:
        with path.open("rb") as file:
            pairs = _ArrayUnpickler(file, encoding="latin1").load()
        return [
            OfficialFold(f"fold {number}", frozenset(ids[index] for index in test))
            for number, (_, test) in enumerate(pairs, 1)
        ]
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(
            f"{path} is not MUStARD's list of folds ({error}); fetch the file again"
        ) from None
