"""Train one stage of a bundled text detector, or a variant of one. It resumes."""

import argparse
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deadpan import Detector, Sample
from deadpan.cli.options import pairs
from deadpan.config.settings import merge, parse_value, read_config_file
from deadpan.data.fingerprint import fingerprint
from deadpan.export import export
from deadpan.hashing import digest
from deadpan.progress import note
from recipes import teaching
from recipes.measures.bench import has_bfloat16
from recipes.mixes import drawn, mix
from recipes.pools import TEACHER, pool

STAGES = Path(__file__).parent / "stages"
_STAMP = "stamp.txt"  # in a built folder: a hash of all that it was made from


@dataclass(frozen=True)
class Workshop:
    """Where a recipe reads and builds. `changes` apply to every stage, and `most` to every pool."""

    data: Path
    build: Path = Path("build")
    changes: Mapping[str, Any] = field(default_factory=dict)
    most: int | None = None

    def made(self, name: str, made_from: Any, make: Callable[[Path], object]) -> Path:
        """The folder `name`, which is made anew unless it was last made from the same."""
        folder, stamp = self.build / name, digest(made_from)
        if stamp_of(folder) == stamp:
            note(f"{name} is up to date")
        else:
            note(f"Making {name}")
            (folder / _STAMP).unlink(missing_ok=True)
            make(folder)
            (folder / _STAMP).write_text(stamp)
        return folder

    def trained(self, stage: str, name: str | None = None) -> Path:
        """The folder of a stage, which is run if need be, after the one that it starts from."""
        settings = merge(settings_of(stage), self.changes)
        earlier = settings.pop("start_from", None)
        start = earlier and (Path(earlier) if Path(earlier).is_dir() else self.trained(earlier))
        rows = {name: wanted for name, wanted in settings.pop("rows").items() if wanted}
        self.grade([name.removeprefix("taught/") for name in rows if name.startswith("taught/")])
        dataset = mix(self.data, rows, settings["seed"], self.most, settings.pop("swapped", 0))

        def train(folder: Path) -> Detector:
            import torch

            from deadpan.training.configure import build_config
            from deadpan.training.fit import fit

            quick = has_bfloat16() and not torch.accelerator.is_available()
            further = {
                "start_from": start and str(start),
                **({"language": Detector.load(start, lazy=True).config.language} if start else {}),
                **({"train.precision": "bf16"} if quick else {}),
            }
            config, parts = build_config(config=settings, settings=further), dataset.splits
            # The rows that watch a run are too few to choose among epochs, so the last one stands.
            watched = parts["valid"] if config.train.epochs == 1 else []
            return fit(
                config, parts["train"], watched, source=dataset, finish=lambda it: it.save(folder)
            )

        made_from = [settings, fingerprint(dataset.samples), start and stamp_of(start)]
        return self.made(name or stage, made_from, train)

    def grade(self, pools: list[str]) -> None:
        """The stored scores serve until a stage of the teacher changes. Only then is it needed."""
        stamp = digest(lineage(TEACHER))
        if stale := [name for name in pools if teaching.graded_by(name) != stamp]:
            teacher = self._grader()
        for name in stale:
            rows = [row for unit in pool(self.data, name)[: self.most] for row in unit]
            teaching.grade(teacher, stamp, name, rows)

    def _grader(self) -> Detector:
        """On a CPU, the teacher grades twice as fast in int8, with nearly the same scores."""
        import torch

        trained = self.trained(TEACHER)
        if torch.accelerator.is_available():
            return Detector.load(trained)
        typical = teaching.typical_rows(self.data)

        def quantise(folder: Path) -> None:
            export(Detector.load(trained), folder, "int8", typical)

        made_from = [stamp_of(trained), fingerprint(typical)]
        return Detector.load(self.made("teacher-int8", made_from, quantise))

    def learned(self, stage: str) -> list[Sample]:
        """The rows that a stage, those before it and its teacher have learned from.

        Crossed sentences are no rows of any corpus, and so are left out.
        """
        settings = settings_of(stage)
        is_taught = any(name.startswith("taught/") for name in settings["rows"])
        earlier = {settings.get("start_from"), TEACHER if is_taught else None} - {None}
        real = {name: n for name, n in settings["rows"].items() if name != "taught/crossed"}
        own = drawn(self.data, real, self.most)
        return own + [row for name in earlier for row in self.learned(name)]


def settings_of(stage: str) -> dict[str, Any]:
    return read_config_file(STAGES / f"{stage}.yaml")


def lineage(stage: str) -> list[dict[str, Any]]:
    """The settings of a stage, and of those that it starts from."""
    settings = settings_of(stage)
    return [settings, *(lineage(settings["start_from"]) if "start_from" in settings else [])]


def stamp_of(folder: Path) -> str | None:
    return (folder / _STAMP).read_text() if (folder / _STAMP).is_file() else None


def show_progress() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("deadpan").setLevel(logging.INFO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=sorted(file.stem for file in STAGES.glob("*.yaml")))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--name", help="of its folder in build/; by default, the stage's")
    asked = parser.parse_args()
    show_progress()
    changes = {key: parse_value(value) for key, value in pairs(asked.set, "--set").items()}
    print(Workshop(asked.data, changes=changes).trained(asked.stage, asked.name))


if __name__ == "__main__":
    main()
