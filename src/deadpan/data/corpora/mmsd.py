"""MMSD (Cai et al. 2019) and MMSD2.0 (Qin et al. 2023): tweets with a picture and five tags."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from deadpan.data.corpora.archive import made_once
from deadpan.data.corpora.layout import files_by_stem, find, folders_in, require, unpacked_folder
from deadpan.data.labelled import SPLITS, Dataset
from deadpan.errors import InputError, warn
from deadpan.io.cells import parse_label, parse_literal
from deadpan.io.encoding import open_text
from deadpan.io.tables import read_table, write_table
from deadpan.progress import track
from deadpan.sample import Sample

Post = tuple[str, str, int]  # id, text, label

HUB_CONFIG = "mmsd-v2"
TEXT_FILES = {"train": "train.txt", "valid": "valid2.txt", "test": "test2.txt"}
_HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}
_PUBLISHED_SIZES = {"train": 19_816, "valid": 2_410, "test": 2_409}
# Cai et al. drop posts that name the label outright.
_GIVEAWAYS = frozenset(
    {"exgag", "sarcasm", "sarcastic", "reposting", "<url>", "joke", "jokes"}
    | {"humour", "humor", "irony", "ironic"}
)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def read_mmsd(folder: Path) -> Dataset:
    texts = require(folder, "mmsd", TEXT_FILES["valid"], f"text/{TEXT_FILES['valid']}").parent
    posts = {split: list(_literal_posts(texts / name)) for split, name in TEXT_FILES.items()}
    kept = {
        split: [post for post in part if _GIVEAWAYS.isdisjoint(post[1].split())]
        for split, part in posts.items()
    }
    dataset = _assemble("mmsd", folder, kept)
    read = sum(map(len, posts.values()))
    dataset.counts.update(filtered=read - dataset.counts["read"])
    dataset.counts["read"] = read
    return dataset


def read_mmsd2(folder: Path) -> Dataset:
    if not find(folder, "text_json_final") and (shards := _hub_shards(folder)):
        posts = {
            split: [post for shard in part for post in _table_posts(_unpack(shard) / "posts.jsonl")]
            for split, part in shards.items()
        }
        sizes = {split: len(part) for split, part in posts.items()}
        if sizes != _PUBLISHED_SIZES:
            warn(f"{folder} has {_sizes(sizes)} posts; MMSD2.0 has {_sizes(_PUBLISHED_SIZES)}")
    else:
        texts = require(folder, "mmsd2", "text_json_final", "valid.json")
        texts = texts if texts.is_dir() else texts.parent
        posts = {split: list(_table_posts(texts / f"{split}.json")) for split in SPLITS}
    return _assemble("mmsd2", folder, posts)


def _sizes(sizes: Mapping[str, int]) -> str:
    return " / ".join(f"{sizes.get(split, 0):,}" for split in SPLITS)


def _assemble(name: str, folder: Path, posts: Mapping[str, Iterable[Post]]) -> Dataset:
    tags, pictures = _tags(folder), _pictures(folder)
    splits = {
        split: [
            Sample(text, image=pictures.get(key), tags=tags.get(key), label=label, id=key)
            for key, text, label in part
        ]
        for split, part in posts.items()
    }
    dataset = Dataset(name, splits, Counter())
    for sample in dataset.samples:
        dataset.counts["read"] += 1
        dataset.counts["missing image"] += sample.image is None
        dataset.counts["missing tags"] += not sample.tags
    return dataset


def _literal_posts(path: Path) -> Iterator[Post]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            match parse_literal(line):
                case [str() | int() as key, str() as text, *_, 0 | 1 as label]:
                    yield str(key), text, label
                case _ if line.strip():
                    raise InputError(
                        f"{path}, row {number}: not a list of id, text and label; "
                        "fetch the file again"
                    )


def _table_posts(path: Path) -> Iterator[Post]:
    for number, cells, _ in read_table(path):
        key, text = cells.get("image_id", cells.get("id")), cells.get("text")
        try:
            if key is None or not isinstance(text, str):
                raise InputError("a post needs image_id, text and label; fetch the file again")
            yield str(key), text, parse_label(cells.get("label"))
        except InputError as error:
            raise InputError(f"{path}, row {number}: {error}") from None


def _tags(folder: Path) -> dict[str, list[str]]:
    path = find(folder, "extract_all", "extract/extract_all")
    if path is None:
        return {}
    with open_text(path) as file:
        lines = ([single or double for single, double in _QUOTED.findall(line)] for line in file)
        return {words[0]: words[1:] for words in lines if words}


def _pictures(folder: Path) -> dict[str, Path]:
    if pictures := find(folder, "dataset_image"):
        return files_by_stem(pictures)
    shards = [shard for part in _hub_shards(folder).values() for shard in part]
    return {key: path for shard in shards for key, path in files_by_stem(_unpack(shard)).items()}


def has_all_shards(files: Iterable[Path]) -> bool:
    """Whether each split has as many shards as their names, `train-00000-of-00004`, promise."""
    named = (re.fullmatch(r"(.+)-\d+-of-(\d+).*", file.stem) for file in files)
    counts = Counter((name[1], int(name[2])) for name in named if name)
    return all(count == promised for (_, promised), count in counts.items())


def _hub_shards(folder: Path) -> dict[str, list[Path]]:
    places = [place for place in folders_in(folder) if any(place.glob("*-of-*.parquet"))]
    place = next((place for place in places if place.name == HUB_CONFIG), None)
    if place is None and places:
        place = places[0]
        if place.name.startswith("mmsd-"):
            warn(f"{place} is not the config {HUB_CONFIG}; its labels may be those of MMSD")
    if place is None:
        return {}
    if not has_all_shards(place.glob("*.parquet")):
        raise InputError(f"{place} lacks some of its Parquet shards; download the rest")
    shards = {split: sorted(place.glob(f"{name}-*.parquet")) for split, name in _HUB_SPLITS.items()}
    return {split: part for split, part in shards.items() if part}


def _unpack(shard: Path) -> Path:
    """A shard's pictures as files, and its posts as a table, so that neither is held in memory."""

    def fill(draft: Path) -> None:
        table = read_table(shard)
        posts = []
        for number, cells, _ in track(table, f"Unpacking {shard.name}", table.count()):
            picture = cells.pop("image", None)
            content = picture.get("bytes") if isinstance(picture, dict) else picture
            if not re.fullmatch(r"[\w-]{1,100}", str(cells.get("id") or "")):
                raise InputError(f"{shard}, row {number}: no tweet id; fetch the file again")
            if isinstance(content, bytes):
                (draft / f"{cells['id']}.jpg").write_bytes(content)
            posts.append(cells)
        write_table(draft / "posts.jsonl", ("id", "text", "label"), posts, scratch=True)

    return made_once(unpacked_folder(shard), "posts.jsonl", fill)
