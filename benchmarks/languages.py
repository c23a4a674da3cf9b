"""How often the language of a text is told rightly, and how long that takes beside scoring."""

import argparse
import time
from pathlib import Path

from deadpan import Detector
from deadpan.io.languages import ENGLISH, language_of
from recipes.corpora import HERE, records
from recipes.figures import write_result
from recipes.labels import row_key

_FEWEST_WORDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=["valid", "test"], default="valid")
    asked = parser.parse_args()

    def rows(folder: str) -> list[dict]:
        files = sorted(asked.data.glob(f"{folder}/*/{asked.part}.csv.gz"))
        return [row for file in files for row in records(file)]

    foreign = [row for row in rows("languages") if len(row["text"].split()) >= _FEWEST_WORDS]
    found = [language_of(row["text"]) for row in foreign]
    texts = [row["text"] for row in rows("text")]
    started = time.process_time()
    called = [text for text in texts if language_of(text) not in (ENGLISH, None)]
    telling = (time.process_time() - started) / len(texts)
    detector, started = Detector.load("post"), time.process_time()
    scored = len(list(detector.try_many(texts[::10])))
    strays = (HERE / "data" / "not-english.txt").read_text(encoding="utf-8").split()
    figures = {
        "foreign_texts": len(foreign),
        "called_foreign": sum(each not in (ENGLISH, None) for each in found) / len(foreign),
        "named_rightly": sum(f == r["language"] for f, r in zip(found, foreign, strict=True))
        / len(foreign),
        "english_texts": len(texts),
        "english_called_foreign": len(called) / len(texts),
        "wrongly": sum(row_key(text) not in strays for text in called) / len(texts),
        "share_of_scoring": telling / ((time.process_time() - started) / scored),
    }
    print(figures)
    if asked.part == "test":
        write_result("languages", figures)


if __name__ == "__main__":
    main()
