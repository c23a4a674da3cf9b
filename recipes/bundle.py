"""Rebuild a bundled text detector, its figures and its card from the corpora.

Only what has changed since the last run is made again. The test parts are scored last.
"""

import argparse
import inspect
import json
import random
import shutil
from pathlib import Path
from typing import NamedTuple

from deadpan import Detector, Sample
from deadpan.data.fingerprint import fingerprint
from deadpan.export import export
from deadpan.files import atomic_folder, write_text
from deadpan.progress import note
from deadpan.store.folder import BUNDLED_FOLDER, CARD, original_of
from deadpan.store.seen import row_hashes
from recipes import corpora, figures, finishing, pools, scoreboard, sources, steadying
from recipes.measures.bench import Bench
from recipes.measures.customers import customer_rows
from recipes.stage import Workshop, show_progress, stamp_of
from recipes.thinning import thin_original


class Recipe(NamedTuple):
    last_stage: str
    int8: bool


RECIPES = {
    "post": Recipe("student-second", int8=True),
    "post-large": Recipe("large-second", int8=False),
}
_ROWS_FOR_SCALES, _PICTURES_FOR_SCALES = 30, 60


def built(name: str, workshop: Workshop, tagger: dict = finishing.TAGGER) -> Path:
    """The finished detector, in the form in which it is bundled."""
    trained = workshop.trained(RECIPES[name].last_stage)

    def bench(folder: Path) -> Bench:
        return Bench(Detector.load(folder, lazy=True), workshop.data, "valid", workshop.most)

    checked_on = [*customer_rows(bench(trained)), *_validation_rows(workshop.data)]
    code = [inspect.getsource(module) for module in (steadying, finishing)]
    twins = [side for pair in pools.picture_twins() for side in pair]
    made_from = [stamp_of(trained), tagger, code, fingerprint(checked_on), fingerprint(twins)]

    def finish(output: Path) -> None:
        last = bench(trained)
        steadying.steady_correction(last)
        detector = finishing.finished(last, tagger)
        detector.seen = {"train": row_hashes(workshop.learned(RECIPES[name].last_stage))}
        detector.save(output)

    finished = workshop.made(f"{name}-finished", made_from, finish)
    if not RECIPES[name].int8:
        return finished
    typical = typical_input(bench(finished))

    def quantise(output: Path) -> None:
        shutil.rmtree(output, ignore_errors=True)  # its thinned files would be kept, as if edited
        note(str(export(Detector.load(finished), output, "int8", typical, keep_original=True)))
        thin_original(output)

    return workshop.made(f"{name}-int8", [stamp_of(finished), fingerprint(typical)], quantise)


def _validation_rows(data: Path) -> list[Sample]:
    return [row for name in corpora.MEASURED for row in corpora.read(data, name, "valid")]


def typical_input(bench: Bench) -> list[Sample]:
    names = (*corpora.HEADLINE, *sources.CUSTOMERS, "isarcasm", "mmsd2", "plain-email")
    learned = (pools.training_rows(bench.data, n) for n in names if n not in corpora.KEPT_OUT)
    texts = [
        row.replace(image=None) for rows in learned for row in bench.some(rows, _ROWS_FOR_SCALES)
    ]
    pictured = [post for post in corpora.read(bench.data, "mmsd2", "train") if post.image]
    rows = texts + [post.replace(tags=()) for post in bench.some(pictured, _PICTURES_FOR_SCALES)]
    return random.Random(0).sample(rows, len(rows))


def bundle(name: str, workshop: Workshop, output: Path, results: Path, **options: dict) -> None:
    sources.check(workshop.data)
    folder = built(name, workshop, **options)
    detector = Detector.load(folder)
    measured = scoreboard.measure(Bench(detector, workshop.data, "test", workshop.most))
    measured |= {"fingerprint": detector.fingerprint, "hardware": figures.hardware()}
    stored = {"command": f"python -m recipes.bundle {name} --data DATA_DIR"} | measured
    write_text(results / f"{name}.json", json.dumps(stored, indent=1) + "\n")
    with atomic_folder(output) as draft:
        ignored = shutil.ignore_patterns(".*", "stamp.txt")
        shutil.copytree(folder, draft, ignore=ignored, dirs_exist_ok=True)
        write_card(name, draft, measured)


def write_card(name: str, folder: Path, measured: dict) -> None:
    manifest = Detector.load(folder, lazy=True).manifest
    card = figures.card("post", **measured, name=name, manifest=manifest)
    for place in {folder, original_of(folder)}:
        write_text(place / CARD, card)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--build-only", action="store_true", help="stop before the test parts")
    asked = parser.parse_args()
    show_progress()
    if asked.build_only:
        sources.check(asked.data)
        print(built(asked.name, Workshop(asked.data)))
    else:
        bundle(asked.name, Workshop(asked.data), BUNDLED_FOLDER / asked.name, figures.RESULTS)


if __name__ == "__main__":
    main()
