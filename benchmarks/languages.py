"""How often the language of a text is told rightly, and how long that takes beside scoring."""

import argparse
import time
from collections import Counter
from pathlib import Path

from deadpan import Detector
from deadpan.io.languages import ENGLISH, language_of
from recipes.corpora import records
from recipes.figures import write_result

_FEWEST_WORDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=["valid", "test"], default="valid")
    asked = parser.parse_args()

    def rows(folder: str) -> list[tuple[str, dict]]:
        files = sorted(asked.data.glob(f"{folder}/*/{asked.part}.csv.gz"))
        return [(file.parent.name, row) for file in files for row in records(file)]

    foreign = [row for _, row in rows("languages") if len(row["text"].split()) >= _FEWEST_WORDS]
    found = [language_of(row["text"]) for row in foreign]
    texts = [(corpus, row["text"]) for corpus, row in rows("text")]
    started = time.process_time()
    called = Counter(name for name, text in texts if language_of(text) not in (ENGLISH, None))
    telling = (time.process_time() - started) / len(texts)
    detector, started = Detector.load("post"), time.process_time()
    scored = len(list(detector.try_many([text for _, text in texts[::10]])))
    figures = {
        "foreign_texts": len(foreign),
        "called_foreign": sum(each not in (ENGLISH, None) for each in found) / len(foreign),
        "named_rightly": sum(f == r["language"] for f, r in zip(found, foreign, strict=True))
        / len(foreign),
        "english_texts": len(texts),
        "english_called_foreign": called.total() / len(texts),
        "of_those_in_ptacek": called["ptacek"] / called.total(),
        "share_of_scoring": telling / ((time.process_time() - started) / scored),
    }
    print(figures)
    if asked.part == "test":
        write_result("languages", figures)


if __name__ == "__main__":
    main()
