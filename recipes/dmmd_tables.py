"""Run DMMD's rows as `deadpan reproduce dmmd` does, and keep tables of them for the docs."""

import argparse
from itertools import product
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from deadpan.data.normalise import normalise
from deadpan.evaluation.results import Result, score
from deadpan.papers.dmmd.rows import find_rows
from deadpan.papers.dmmd.runner import Runner
from deadpan.papers.dmmd.setting import load_setting
from deadpan.papers.dmmd.tables import build_tables
from recipes import corpora
from recipes.figures import write_rows
from recipes.stage import show_progress

_FOLDERS = {"mmsd": "mmsd", "mmsd2": "mmsd", "mustard++": "mustard"}
_BOTH = {"mmsd2": "MMSD2.0", "mustard++": "MUStARD++"}
_E5 = {"encoders.text.name": "intfloat/e5-small-v2"}
_ROBERTA = {
    "encoders.text.name": "FacebookAI/roberta-base",
    "train.learning_rate": 1e-3,
    "train.epochs": 4,
}
_PARTS = {
    "FD": "disentangling",
    "Homo-GD": "homogeneous distillation",
    "Hete-GD": "heterogeneous distillation",
    "CA": "cross-modal attention",
    "ML": "mutual learning",
    "SS": "sample screening",
}


def results(
    data: Path, corpus: str, asked: str, seeds: int, changes: dict[str, Any] | None = None
) -> list[Result]:
    rows = find_rows(asked, corpus)
    setting = load_setting(corpus, data / _FOLDERS[corpus], changes=changes, rows=rows)
    (table,) = build_tables(setting, rows, Runner(setting, rows, seeds).run(), seeds)
    return list(table.results)


def _accuracy(result: Result) -> str:
    return score(result.ours, result.details["deviation"], 1)


def _validation(result: Result) -> str:
    return score(result.details["valid"], digits=1)


def _gain(found: dict | None) -> str:
    if not found:
        return ""
    points = (found["gain"], *found["interval"])
    gain, low, high = (f"{x:+.1f}".replace("-", "−") if round(x, 1) else "0.0" for x in points)
    return f"{gain} ({low} to {high}), p = {found['t_test_p']:.3f}"


def _write_scores(name: str, found: list[Result], note: str) -> None:
    rows = [
        [
            each.row,
            _validation(each),
            _accuracy(each),
            score(each.details["f1"], digits=1),
            "; ".join(score(x) for x in (each.paper, each.details["paper_f1"]) if x is not None),
        ]
        for each in found
    ]
    columns = ["Row", "Validation", "Accuracy", "F1", "Published accuracy; F1"]
    shown = len(columns) - (not any(row[-1] for row in rows))
    write_rows(f"dmmd-{name}", columns[:shown], [row[:shown] for row in rows], note)


def ablation(data: Path) -> None:
    rows = []
    for pair in zip(*(results(data, corpus, "ablation", 5) for corpus in _BOTH), strict=True):
        added = pair[0].details.get("added_part")
        cells = (c for r in pair for c in (_accuracy(r), _gain(r.details.get("added_part"))))
        adds = f"{_PARTS[added['part']]}, to {added['row']}" if added else ""
        rows.append([pair[0].row, adds, *cells])
    columns = ["Row", "Adds", *(c for name in _BOTH.values() for c in (name, "Gain"))]
    write_rows("dmmd-ablation", columns, rows, "Each row has five seeds.")


def edges(data: Path) -> None:
    rows = [
        [f"`{pair[0].row}`", *(c for r in pair for c in (_validation(r), _accuracy(r)))]
        for pair in zip(*(results(data, corpus, "edges", 5) for corpus in _BOTH), strict=True)
    ]
    columns = [
        "Edge rule",
        *(c for name in _BOTH.values() for c in (f"{name}, validation", "Test")),
    ]
    write_rows("dmmd-edges", columns, rows, "Each row has five seeds.")


def baselines(data: Path) -> None:
    found = results(data, "mmsd", "TextCNN,BiLSTM,SIARN,SMSD", 1)
    _write_scores("baselines", found, "Each row has one seed.")


def graphs(data: Path) -> None:
    found = results(data, "mmsd2", "dr-net,incrossmgs,cmgcn,hke,milnet,multiview", 3, _E5)
    found += results(data, "mmsd2", "roberta", 3, _ROBERTA)
    reference = f"Logistic regression on TF-IDF of text and tags is {_tf_idf(data):.1f}% right."
    _write_scores("graphs", found, f"Each row has three seeds. {reference}")


def _tf_idf(data: Path) -> float:
    def read(part: str) -> tuple[list[str], list[int]]:
        posts = corpora.read(data, "mmsd2", part)
        words = [" ".join([normalise(p.text or ""), *(f"tag_{t}" for t in p.tags)]) for p in posts]
        return words, [post.label for post in posts]

    train, valid, test = map(read, ("train", "valid", "test"))
    models = (
        make_pipeline(
            TfidfVectorizer(ngram_range=(1, words), token_pattern=r"\S+", sublinear_tf=True),
            LogisticRegression(C=penalty, max_iter=1000),
        ).fit(*train)
        for words, penalty in product((1, 2), (1, 3, 10))
    )
    return 100 * max(models, key=lambda model: model.score(*valid)).score(*test)


def mult(data: Path) -> None:
    found = results(data, "mmsd2", "transformers", 3, _E5)
    against = found[-1].details["against_best"]
    note = f"Each row has three seeds. DMMD's gain over {against['row']} is {_gain(against)}."
    _write_scores("mult", found, note)


def main() -> None:
    tables = {table.__name__: table for table in (ablation, edges, baselines, graphs, mult)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    asked = parser.parse_args()
    show_progress()
    tables[asked.table](asked.data)


if __name__ == "__main__":
    main()
