"""Rebuild the bundled `post-multilingual`, its figures and its card, and route to it by default."""

import argparse
import json
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logit

from deadpan import Detector, Sample
from deadpan.backends.modules import Modules
from deadpan.backends.weights import read_weights
from deadpan.evaluation.evaluate import Evaluation
from deadpan.export import export
from deadpan.export.halving import halve
from deadpan.files import atomic_folder, write_text
from deadpan.models.registry import find_architecture
from deadpan.steps.calibration import fit_calibration
from deadpan.store.folder import BUNDLED_FOLDER, CARD, DEFAULT, MANIFEST
from deadpan.store.seen import row_hashes
from recipes import figures, multilingual_sentiment, scoreboard, sources
from recipes.borrowing import borrow_weights
from recipes.measures.bench import Bench
from recipes.measures.languages import at_own_share, by_corpus, languages
from recipes.stage import Workshop, show_progress

NAME, STAGE = "post-multilingual", "multilingual"
# The other encoder that was tried, on the same rows. It is narrower, so more of it is tuned.
RIVAL = {
    "name": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "adapter_layers": 10,
    "adapter_rank": 16,
}
_LEAST_AUC, _MOST_CALIBRATION_ERROR, _BEYOND_CHANCE = 0.70, 0.10, 2.58
# No sample of what users bring is at hand in these languages, so this share is an assumption.
_BASE_RATE = 0.15
_CHECKED_ROWS, _TOLERANCE = 10, 0.01  # of each corpus; in probability


def calibrated(trained: Detector, workshop: Workshop) -> Bench:
    """With each corpus's share of sarcasm known, so that none of them sets the level."""
    bench = Bench(trained, workshop.data, "valid", workshop.most)
    parts = by_corpus(bench).values()
    shares = [np.clip(np.mean([row.label for row in rows]), 0.01, 0.99) for rows in parts]
    priors = np.repeat(logit(shares), [len(rows) for rows in parts])
    log_odds = np.concatenate([bench.log_odds(rows) for rows in parts])
    labels = np.array([row.label for rows in parts for row in rows])
    fitted = fit_calibration(log_odds, labels, priors=priors).at_base_rate(_BASE_RATE)
    steps = [*trained.manifest.steps, fitted.model_dump()]
    return replace(bench, detector=trained.changed(steps=steps))


def validated(bench: Bench) -> dict[str, dict]:
    """For each language, the mean of its corpora's scores by their rows, and if it is served."""
    results = defaultdict(list)
    for (_, language), rows in by_corpus(bench).items():
        if len({row.label for row in rows}) == 2:
            results[language].append(at_own_share(bench, rows))
    found = {}
    for language, own in sorted(results.items()):
        sizes = [len(each.samples) for each in own]
        auc, error = (
            np.average([e[m] for e in own], weights=sizes) for m in ("auc", "calibration_error")
        )
        is_calibrated = error <= _MOST_CALIBRATION_ERROR or all(map(_is_within_chance, own))
        served = bool(auc >= _LEAST_AUC and is_calibrated)
        found[language] = {
            "rows": sum(sizes),
            "auc": auc,
            "calibration_error": error,
            "served": served,
        }
    return found


def _is_within_chance(result: Evaluation) -> bool:
    """Spiegelhalter's test. On tens of rows, even true probabilities show a large binned error."""
    p, lean = result.probabilities, 1 - 2 * result.probabilities
    return abs(np.sum((result.labels - p) * lean)) <= _BEYOND_CHANCE * np.sqrt(
        np.sum(lean**2 * p * (1 - p))
    )


def write_lean_copy(detector: Detector, folder: Path, checked: list[Sample]) -> None:
    """An ONNX copy that holds only what was tuned. The rest comes from the encoder's download."""
    exact = [each.probability for each in detector.predict_many(checked)]
    config, backend = detector.config, detector.backend
    # Loading folds the adapters into the encoder's weights, which could then not be borrowed.
    backend.modules = Modules(config, backend.preparers, find_architecture(config.architecture))
    backend.modules.load_trained(read_weights(detector.folder))
    backend.modules.eval()
    # An earlier copy was changed after its export, so another export would keep it beside the new.
    shutil.rmtree(folder, ignore_errors=True)
    export(detector, folder, "fp32", checked)
    borrow_weights(folder / "text.onnx", config.streams["text"])
    halve(folder / "text.onnx")
    (folder / "text.tokenizer.json").unlink()
    copied = [each.probability for each in Detector.load(folder).predict_many(checked)]
    if not np.allclose(copied, exact, atol=_TOLERANCE):
        raise RuntimeError("the copy differs from the detector; its tokenizer cannot be borrowed")


def bundle(workshop: Workshop, output: Path) -> dict:
    """Gives the figures. The languages are chosen before any test part is scored."""
    sources.check(workshop.data)
    trained = Detector.load(workshop.trained(STAGE))
    bench = calibrated(trained, workshop)
    validation = validated(bench)
    served = tuple(language for language, found in validation.items() if found["served"])
    english = Bench(Detector.load("post"), workshop.data, "test", workshop.most)
    tests = {"ours": languages(replace(bench, part="test")), "english": languages(english)}

    config = trained.config.model_copy(update={"language": served})
    steps = [*config.steps(), *bench.detector.manifest.steps[-2:]]
    felt = multilingual_sentiment.balanced_rows(workshop)
    detector = multilingual_sentiment.evened(trained.changed(config=config, steps=steps), felt)
    detector.seen = {"train": row_hashes([*workshop.learned(STAGE), *felt])}
    checked = [row for rows in by_corpus(bench).values() for row in rows[:_CHECKED_ROWS]]
    write_lean_copy(detector, lean := workshop.build / NAME, checked)
    tests["sentiment"] = multilingual_sentiment.measure(
        replace(english, detector=Detector.load(lean))
    )
    measured = scoreboard.rounded({"validation": validation, "served": served, **tests})
    with atomic_folder(output) as draft:
        shutil.copytree(lean, draft, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        write_card(draft, measured)
    return measured


def write_card(folder: Path, measured: dict) -> None:
    detector, rival = Detector.load(folder, lazy=True), figures.read_results()["multilingual_rival"]
    card = figures.card("multilingual", **measured, detector=detector, rival=rival)
    write_text(folder / CARD, card)


def rival(workshop: Workshop) -> dict:
    """The other encoder's figures, on the validation parts only."""
    other = replace(workshop, changes={"encoders.text": RIVAL})
    trained = Detector.load(other.trained(STAGE, "multilingual-minilm"))
    validation = validated(calibrated(trained, workshop))
    return scoreboard.rounded({"encoder": RIVAL["name"], "validation": validation})


def route_by_default(served: list[str]) -> None:
    router = json.loads((file := BUNDLED_FOLDER / DEFAULT / MANIFEST).read_bytes())
    router["steps"][0]["rules"][NAME] = served
    write_text(file, json.dumps(router, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rival", action="store_true", help="only validate the other encoder")
    asked = parser.parse_args()
    workshop = Workshop(asked.data)
    show_progress()
    if asked.rival:
        figures.write_result("multilingual-rival", rival(workshop))
        return
    measured = bundle(workshop, BUNDLED_FOLDER / NAME)
    figures.write_result(NAME, measured)
    route_by_default(measured["served"])


if __name__ == "__main__":
    main()
