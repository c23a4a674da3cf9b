"""A detector in other languages, each corpus and language apart. People labelled all these rows."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from deadpan import Sample
from deadpan.evaluation.evaluate import Evaluation
from recipes.measures.bench import Bench
from recipes.sources import FOREIGN

MULTIPICO = "languages/multipico"


def by_corpus(bench: Bench) -> dict[tuple[str, str], list[Sample]]:
    """By corpus and language. The rows are sent past the step that would refuse a language."""
    found = defaultdict(list)
    for name in FOREIGN:
        for row in bench.rows(name):
            found[name, row.language].append(row.replace(masked=["language"]))
    return dict(found)


def at_own_share(bench: Bench, rows: Sequence[Sample], share: float | None = None) -> Evaluation:
    """With the probabilities that the detector gives when it is told the share of sarcasm."""
    share = share or np.mean([row.label for row in rows])
    shift = logit(np.clip(share, 0.01, 0.99)) - logit(bench.detector.base_rate)
    return Evaluation(rows, expit(bench.log_odds(rows) + shift))


def scores(result: Evaluation) -> dict:
    ranged = {
        name: {"value": result[name], "interval": result.intervals[name]}
        for name in ("auc", "f1", "macro_f1", "calibration_error")
    }
    return {"rows": len(result.samples), **ranged}


def languages(bench: Bench) -> dict:
    parts = by_corpus(bench)
    pooled = [row for (name, _), rows in parts.items() if name == MULTIPICO for row in rows]
    return {
        "multipico": scores(at_own_share(bench, pooled)),
        "corpora": [
            {"corpus": name.removeprefix("languages/"), "language": language}
            | scores(at_own_share(bench, rows))
            for (name, language), rows in sorted(parts.items(), key=lambda part: part[0][::-1])
            if len({row.label for row in rows}) == 2
        ],
    }
