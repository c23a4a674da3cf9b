"""The rows of the paper's tables, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from deadpan.config.settings import split_names
from deadpan.evaluation.results import choose_rows
from deadpan.models.registry import find_architecture, installed_architectures

# words: a table of word vectors. text: a text encoder. pictures: cannot do without pixels.
# pair: text and a second modality, for which tags may stand in.
Reads = Literal["words", "text", "pictures", "pair"]
Published = tuple[float, ...]  # accuracy, F1 and, where it is known, macro-F1


@dataclass(frozen=True)
class DmmdRow:
    """Without an architecture, a row is shown as published only."""

    name: str
    architecture: str | None = None
    reads: Reads = "pair"
    mmsd: Published = ()
    mmsd2: Published = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    adds: tuple[str, str] | None = None  # a part, and the row that differs only by lacking it

    def published(self, corpus: str) -> Published:
        return {"mmsd": self.mmsd, "mmsd2": self.mmsd2}.get(corpus, ())


@dataclass(frozen=True)
class TableSpec:
    name: str
    group: str  # stands for all of its rows in `rows`
    title: str
    rows: tuple[DmmdRow, ...]


PARTS = {
    "FD": "disentangle",
    "Homo-GD": "homo_distillation",
    "CA": "cross_attention",
    "Hete-GD": "hete_distillation",
    "ML": "mutual_learning",
    "SS": "sample_screening",
}


def _ablation(name: str, parts: str, over: str | None, published: Published) -> DmmdRow:
    """The last of `parts` is the one that the row `over` lacks."""
    options = {option: part in parts.split() for part, option in PARTS.items()}
    adds = (parts.split()[-1], over) if over else None
    return DmmdRow(name, "dmmd", mmsd=published, options=options, adds=adds)


DMMD = _ablation("DMMD", "FD Homo-GD CA Hete-GD ML SS", "f", (90.60, 88.93, 90.94))

COMPARISON = TableSpec(
    "Table 2",
    "comparison",
    "comparison",
    (
        DmmdRow("Image", "image", "pictures", (64.76, 61.53, 65.97), (65.50, 57.58)),
        DmmdRow("ViT", "vit", "pictures", (67.83, 63.43, 68.40), (72.02, 69.72)),
        DmmdRow("TextCNN", "textcnn", "words", (80.03, 75.32, 78.15), (71.61, 69.52)),
        DmmdRow("BiLSTM", "bilstm", "words", (81.90, 77.53, 80.55), (72.48, 68.05)),
        DmmdRow("SIARN", "siarn", "words", (80.57, 75.63, 79.57)),
        DmmdRow("SMSD", "smsd", "words", (80.90, 75.82, 79.51), (73.56, 69.97)),
        DmmdRow("BERT", "bert", "text", (83.85, 80.22, 81.09)),
        DmmdRow("HFM", "hfm", "pictures", (83.44, 80.18, 80.90), (70.57, 66.88)),
        DmmdRow("D&R Net", "dr-net", mmsd=(84.02, 80.60)),
        DmmdRow("Res-BERT", "res-bert", "pictures", (84.80, 80.85, 81.57)),
        DmmdRow("Att-BERT", "att-bert", "pictures", (86.05, 80.90, 82.92), (80.03, 77.04)),
        DmmdRow("InCrossMGs", "incrossmgs", mmsd=(86.10, 82.84, 85.60)),
        DmmdRow("CMGCN", "cmgcn", mmsd=(87.55, 84.16, 87.00), mmsd2=(79.83, 76.90)),
        DmmdRow("HKE", "hke", mmsd=(87.36, 84.09), mmsd2=(76.50, 72.25)),
        DmmdRow("MILNet", "milnet", mmsd=(89.50, 87.11, 89.12)),
        DmmdRow("RoBERTa", "roberta", "text", mmsd=(93.97, 92.45), mmsd2=(79.66, 76.21)),
        DmmdRow("Multi-view CLIP", "multiview", mmsd=(88.33, 85.55), mmsd2=(85.64, 84.10)),
        DmmdRow("InterCLIP-MEP", mmsd=(88.83, 86.37), mmsd2=(86.72, 85.61)),
        DMMD,
    ),
)

ABLATION = TableSpec(
    "Table 3",
    "ablation",
    "ablation",
    (
        _ablation("Base", "", None, (85.25, 83.59, 84.26)),
        _ablation("a", "FD", "Base", (86.28, 84.46, 86.58)),
        _ablation("b", "FD Homo-GD", "a", (87.40, 85.61, 87.95)),
        _ablation("c", "FD Homo-GD Hete-GD", "b", (87.84, 86.75, 88.87)),
        _ablation("d", "FD Homo-GD CA", "b", (88.25, 87.12, 89.30)),
        _ablation("e", "FD Homo-GD CA Hete-GD", "d", (89.71, 88.10, 90.12)),
        _ablation("f", "FD Homo-GD CA Hete-GD ML", "e", (90.26, 88.58, 90.62)),
        DMMD,
    ),
)

MULT = TableSpec(
    "Table 4",
    "transformers",
    "MulT",
    (
        DmmdRow("MulT", "mult", mmsd=(87.78, 86.49, 87.76)),
        DmmdRow("MulT with distillation", "mult-kd", mmsd=(88.29, 87.37, 88.83)),
        DMMD,
    ),
)

EDGE_RULES = TableSpec(
    "Edge rules",
    "edges",
    "DMMD's graph distillation",
    tuple(
        DmmdRow(rule, "dmmd", options={**DMMD.options, "edge_rule": rule})
        for rule in ("learned", "guided", "uniform")
    ),
)

TABLES = (COMPARISON, ABLATION, MULT, EDGE_RULES)
ROWS = {row.name: row for table in TABLES for row in table.rows}

_ALIASES = {"multkd": "multwithdistillation", "multiview": "multiviewclip"}


def find_rows(asked: str | None, corpus: str, own: Sequence[str] = ()) -> list[DmmdRow]:
    """By default: all rows for the paper's corpora, and DMMD's own for any other.

    `own` are architectures from outside, which `asked` may name too. They join the comparison.
    """
    given = split_names(asked or "")
    outside = [name for name in given if ":" in name or name in installed_architectures()]
    if outside or own:
        rest = ",".join(name for name in given if name not in outside)
        papers = find_rows(rest or None, corpus) if rest or asked is None else []
        return [*papers, *map(_own_row, dict.fromkeys([*outside, *own]))]
    if asked is None and corpus not in ("mmsd", "mmsd2"):
        asked = f"{ABLATION.group},{EDGE_RULES.group}"
    if asked is None:
        return [row for row in ROWS.values() if row.architecture or row.published(corpus)]
    groups = {table.group: [row.name for row in table.rows] for table in TABLES}
    chosen = choose_rows(asked, [*ROWS, *groups], _folded)
    names = {name for choice in chosen for name in groups.get(choice, [choice])}
    return [row for row in ROWS.values() if row.name in names]


def _own_row(architecture: str) -> DmmdRow:
    text_alone = find_architecture(architecture).defaults.get("modalities") == ["text"]
    return DmmdRow(architecture, architecture, "text" if text_alone else "pair")


def _folded(name: str) -> str:
    letters = "".join(filter(str.isalnum, name.lower()))
    return _ALIASES.get(letters, letters)
