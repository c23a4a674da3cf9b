"""What two small language models score when they are asked whether a post is sarcastic."""

import argparse
from pathlib import Path

from deadpan import LanguageModel, evaluate
from deadpan.data.dataset import load_dataset
from recipes import corpora
from recipes.figures import ranged, write_rows

_MEMES = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data, table = parser.parse_args().data, []
    replies = corpora.read(data, "epic", "test")
    memes = load_dataset(data / "memotion" / "memes.csv").samples[:_MEMES]
    for name, about, rows in [
        ("SmolLM2-135M-Instruct", "test replies of `epic`, with their context", replies),
        ("SmolVLM-256M-Instruct", "memes of `memotion`, with their pictures", memes),
    ]:
        result = evaluate(LanguageModel(f"HuggingFaceTB/{name}"), rows)
        auc = ranged(result["auc"], result.intervals["auc"], 2)
        flagged = (result.probabilities >= result.threshold)[result.labels == 0].mean()
        table.append(
            [f"`{name}`", f"{len(result.samples)} of {len(rows)} {about}", auc, f"{flagged:.0%}"]
        )
    columns = ["Model, under `HuggingFaceTB/`", "Rows", "AUC (95% interval)", "Sincere flagged"]
    write_rows(
        "language-models",
        columns,
        table,
        "The models were shown no examples. A row is left out where the reply was no answer.",
    )


if __name__ == "__main__":
    main()
