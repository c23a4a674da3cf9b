"""The gravest shortcuts and leaks that `deadpan audit` finds in the papers' corpora."""

import argparse
from pathlib import Path

from deadpan.evaluation.audit import audit
from recipes.figures import write_rows

# By corpus: its folder, and the cause of each cue that is shown, unless the audit says it.
_SHOWN = {
    "mmsd": ("mmsd", {"text.spacing": "A stray space marks where the label's hashtag was cut"}),
    "mmsd2": (
        "mmsd",
        {
            "row.order": "The test file puts the sarcastic posts first",
            "id": "The classes were collected in different months, so their topics differ too",
            "image.present": "The training pictures at hand are all of sarcastic posts",
            "text.token": "`<num>` is only in sarcastic posts",
            "duplicates.text.train_test": None,
        },
    ),
    "mustard": (
        "mustard",
        {
            "audio.sample_rate": "Most clips at 44.1 kHz are sarcastic",
            "speaker": "It tells more than the text does",
            "overlap": None,
        },
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data, table = parser.parse_args().data, []
    for corpus, (folder, causes) in _SHOWN.items():
        found = {each.cue: each for each in audit(f"{corpus}:{data / folder}").findings}
        for cue, cause in causes.items():
            shares = (f"{100 * share:.1f}" for share in (found[cue].accuracy, found[cue].majority))
            table.append(
                [f"`{corpus}`", f"`{cue}`", *shares, cause or found[cue].evidence.split(";")[0]]
            )
    columns = ["Corpus", "Cue", "Accuracy", "Majority", "What it is"]
    note = "A sixth of MMSD's pictures and MUStARD's sound were present."
    write_rows("audit-corpora", columns, table, note)


if __name__ == "__main__":
    main()
