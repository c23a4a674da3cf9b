"""Rebuild the bundled `post-fast`, its figures and its card. Run it again when `post` changes."""

import argparse
import shutil
from dataclasses import replace
from itertools import compress, product
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from deadpan import Detector, Sample
from deadpan.compose import cascade
from deadpan.export import export
from deadpan.files import atomic_folder
from deadpan.steps.calibration import fit_calibration
from deadpan.store.folder import BUNDLED_FOLDER, write_documents
from deadpan.store.seen import are_among, row_hashes
from recipes import corpora, figures, scoreboard, sources
from recipes.bundle import typical_input
from recipes.measures import labelled
from recipes.measures.bench import Bench
from recipes.measures.customers import customer_rows
from recipes.stage import Workshop, show_progress

NAME, STAGE = "post-fast", "quick"
_LOWS, _HIGHS = np.geomspace(0.005, 0.4, 30).round(3), np.linspace(0.5, 1, 11).round(2)
# Tighter than what is promised of it, since the test parts are other rows.
_MOST_AUC_LOST, _LEAST_AGREEMENT = 0.006, 0.98


def typical_rows(bench: Bench) -> dict[str, list[Sample]]:
    tweets = [row.replace(context=()) for name in corpora.TWEETS for row in bench.rows(name)]
    return {"customers": customer_rows(bench), "tweets": tweets}


def first_stage(workshop: Workshop, post: Bench) -> Detector:
    """An int8 export, which is calibrated to the answers of `post`."""
    quick = Detector.load(workshop.trained(STAGE))
    rows = [row for rows in typical_rows(post).values() for row in rows]
    fitted = fit_calibration(replace(post, detector=quick).log_odds(rows), post.probabilities(rows))
    calibration = fitted.model_dump() | {"base_rate": post.detector.base_rate}
    quick = quick.changed(steps=[*quick.config.steps(), calibration])
    learned = workshop.learned(STAGE)
    known = are_among(learned, post.detector.seen, "train")  # a cascade asks both its members
    quick.seen = {"train": row_hashes(list(compress(learned, ~known)))}
    quick.card = f"This is the first stage of `{NAME}`, whose card describes it.\n"
    texts = [Sample(row.text) for row in typical_input(post)]
    export(quick, folder := workshop.build / f"{STAGE}-int8", "int8", texts)
    return Detector.load(folder)


class _Answers:
    """Both stages' log-odds for some rows."""

    def __init__(self, rows: list[Sample], quick: Bench, post: Bench) -> None:
        self.first, self.second = quick.log_odds(rows), post.log_odds(rows)
        self.labels = np.array([row.label for row in rows])
        fits = quick.detector.backend.preparers["text"].fits
        self.beyond = np.array([bool(row.context) or not fits(row.text) for row in rows])

    def sent_on(self, low: float, high: float) -> np.ndarray:
        return self.beyond | ((logit(low) <= self.first) & (self.first <= logit(high)))

    def cascaded(self, low: float, high: float) -> np.ndarray:
        return np.where(self.sent_on(low, high), self.second, self.first)

    def auc(self, log_odds: np.ndarray) -> float:
        return roc_auc_score(self.labels, log_odds)


def band_of_doubt(quick: Bench, post: Bench) -> tuple[float, float]:
    """The one that sends the fewest rows on, among those that stay close to `post`."""
    typical, judged = (
        [_Answers(rows, quick, post) for rows in parts if rows]
        for parts in (typical_rows(post).values(), map(post.rows, corpora.HEADLINE))
    )

    def is_close(band: tuple[float, float]) -> bool:
        agreement = min(np.mean((a.cascaded(*band) >= 0) == (a.second >= 0)) for a in typical)
        lost = np.nanmean([a.auc(a.second) - a.auc(a.cascaded(*band)) for a in judged])
        return agreement >= _LEAST_AGREEMENT and lost <= _MOST_AUC_LOST

    bands = sorted(product(_LOWS, _HIGHS), key=lambda b: sum(a.sent_on(*b).mean() for a in typical))
    low, high = next(filter(is_close, bands), (0, 1))
    return float(low), float(high)


def beside_post(fast: Bench, post: Bench) -> dict:
    found = {
        kind: {
            "rows": len(rows),
            "sent_on": np.mean(np.isclose(fast.log_odds(rows), post.log_odds(rows), atol=1e-5)),
            "same_verdict": np.mean(fast.flags(rows) == post.flags(rows)),
            "flags_kept": np.mean(fast.flags(rows)[post.flags(rows)]),
            "same_sentiment": np.mean(
                np.equal(*(each.answers(rows)["sentiment"] for each in (fast, post)), dtype=object)
            ),
        }
        for kind, rows in typical_rows(post).items()
    }
    lead = labelled.mean_auc(*(labelled.judged(each, corpora.HEADLINE) for each in (fast, post)))
    return {"beside_post": found, "lead": lead}


def bundle(workshop: Workshop, output: Path, careful: Detector) -> dict:
    """Gives the figures. The band is chosen before any test part is scored."""
    sources.check(workshop.data)
    post = Bench(careful, workshop.data, "valid", workshop.most)
    quick = first_stage(workshop, post)
    low, high = band_of_doubt(replace(post, detector=quick), post)
    fast, post = cascade(quick, careful, low, high), replace(post, part="test")
    tested = replace(post, detector=fast)
    measured = scoreboard.measure(tested, ("mean_auc", "customers", "behaviour", "sentiment"))
    measured |= scoreboard.rounded({"low": low, "high": high, **beside_post(tested, post)})
    # `post` is not copied: bundled detectors find each other by name.
    steps = [fast.manifest.steps[0] | {"careful": "post"}]
    with atomic_folder(output) as draft:
        shutil.copytree(quick.folder, draft / "quick", ignore=shutil.ignore_patterns(".*"))
        card = figures.card("fast", **measured, encoder=quick.config.streams["text"])
        write_documents(draft, fast.manifest.model_copy(update={"steps": steps}), card, [])
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    workshop = Workshop(parser.parse_args().data)
    show_progress()
    figures.write_result(NAME, bundle(workshop, BUNDLED_FOLDER / NAME, Detector.load("post")))


if __name__ == "__main__":
    main()
