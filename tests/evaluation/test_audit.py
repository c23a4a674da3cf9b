import json
import random

import numpy as np
import pytest
from PIL import Image
from scipy.stats import fisher_exact

from deadpan import Sample
from deadpan.cli.main import main
from deadpan.data.dataset import Dataset, load_dataset
from deadpan.evaluation.audit import audit, quick_warnings
from deadpan.evaluation.audit.shortcuts import fisher_p_value
from deadpan.io.tables import write_table
from tests.support.media import tone, write_sound

WORDS = [first + second for first in ("ba", "do", "ki", "mu", "re") for second in "lmnprstv"]


def innocent(count=300, seed=0, rate=0.5):
    """Scripted labels that nothing predicts."""
    draw = random.Random(seed)
    return [
        Sample(
            " ".join(draw.choices(WORDS, k=draw.randint(5, 12))),
            label=int(draw.random() < rate),
            speaker=draw.choice("ABCDEFGH"),
            group=draw.choice("xyz"),
            id=str(draw.randrange(10**17, 10**18)),
            extra={"client": draw.choice(["web", "phone"]), "likes": draw.randrange(500)},
        )
        for _ in range(count)
    ]


def findings(data, **options):
    return {finding.cue: finding for finding in audit(data, **options).findings}


def shortcuts(data):
    return [found.cue for found in audit(data).findings if found.kind == "shortcut"]


PLANTS = {
    "text.spacing": lambda s: {"text": s.text + " "},
    "text.length": lambda s: {"text": " ".join([s.text] * 3)},
    "text.case": lambda s: {"text": s.text.capitalize()},
    "text.punctuation": lambda s: {"text": s.text + "!"},
    "text.token": lambda s: {"text": s.text[4:] + " lol"},
    "id": lambda s: {"id": "9999" + s.id[4:]},
    "speaker": lambda s: {"speaker": s.speaker + "2"},
    "group": lambda s: {"group": "w"},
    "column.client": lambda s: {"extra": {**s.extra, "client": "bot"}},
    "column.likes": lambda s: {"extra": {**s.extra, "likes": s.extra["likes"] + 500.5}},
    "column.day": lambda s: {"extra": {**s.extra, "day": f"2024-{s.id[:9]}"}},
    "tags.present": lambda s: {"tags": "dog"},
}


@pytest.mark.parametrize("rate", [0.5, 0.15])
@pytest.mark.parametrize("cue", PLANTS)
def test_a_planted_cue_is_found(cue, rate):
    samples = [s.replace(**PLANTS[cue](s)) if s.label else s for s in innocent(rate=rate)]
    found = findings(samples)[cue]
    assert found.serious and found.accuracy > 0.97
    assert found.majority == pytest.approx(1 - rate, abs=0.06)


def test_sorted_and_alternating_rows_are_found():
    assert shortcuts(sorted(innocent(), key=lambda sample: sample.label)) == ["row.order"]
    assert shortcuts([s.replace(label=n % 2) for n, s in enumerate(innocent())]) == ["row.order"]


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_found_where_there_is_nothing(seed):
    assert shortcuts(innocent(60 * (seed + 1), seed)) == []


def test_the_rule_is_fitted_on_train_and_scored_on_test():
    train = [s.replace(text=s.text + " " * s.label) for s in innocent()]
    test = [
        s.replace(text=s.text + " " * (s.label ^ (n < 20))) for n, s in enumerate(innocent(200, 1))
    ]
    found = findings(Dataset("d", {"train": train, "test": test}))["text.spacing"]
    assert (found.accuracy, found.rows, found.measured) == (0.9, 200, "test, fitted on train")


def test_fisher_agrees_with_scipy():
    guesses, truth = np.repeat([1, 1, 0, 0], [9, 3, 5, 14]), np.repeat([1, 0, 1, 0], [9, 3, 5, 14])
    expected = fisher_exact([[9, 3], [5, 14]], alternative="greater").pvalue
    assert fisher_p_value(guesses, truth) == pytest.approx(expected)


def test_duplicates_conflicts_and_overlap():
    train, test = innocent(100), innocent(50, 1)
    train += [train[0], train[1].replace(label=1 - train[1].label)]
    test += [train[2].replace(text=train[2].text.upper())] * 2
    other = [Sample(sample.text + "!") for sample in test[:7]]
    found = findings(Dataset("d", {"train": train, "test": test}), against=other)
    assert {cue: finding.details["count"] for cue, finding in found.items()} == {
        "duplicates.text.train_test": 2,
        "duplicates.text": 3,
        "conflicting_labels.text": 1,
        "overlap": 7,
    }


def test_file_properties_and_bad_files_from_the_command(tmp_path, capsys):
    rows = []
    for number, sample in enumerate(innocent(60)):
        Image.new("RGB", (20 + 8 * sample.label, 20), number).save(tmp_path / f"{number}.png")
        rate = (8000, 16000)[sample.label]
        write_sound(tmp_path / f"{number}.wav", tone(0.05, rate, 200 + number), rate)
        media = {"image": f"{number}.png", "audio": f"{number}.wav"}
        rows.append({"text": sample.text, "label": sample.label, **media})
    (tmp_path / "3.png").unlink()
    (tmp_path / "4.wav").write_text("not sound")
    write_table(tmp_path / "t.csv", list(rows[0]), rows)
    assert main(["audit", str(tmp_path / "t.csv"), "--json"]) == 0
    found = {f["cue"]: f for f in json.loads(capsys.readouterr().out)["findings"]}
    assert found["image.width"]["accuracy"] == found["audio.sample_rate"]["accuracy"] == 1
    assert "t.csv, row 5" in found["image.missing"]["evidence"]
    assert "t.csv, row 6" in found["audio.undecodable"]["evidence"]
    assert all(finding["meaning"] and finding["remedy"] for finding in found.values())


def test_the_report_for_a_person_has_no_terminal_escapes(tmp_path, capsys):
    rows = [{"text": s.text, "label": s.label, "\x1b[2J": f"\x1b{s.label}"} for s in innocent(60)]
    write_table(tmp_path / "t.csv", list(rows[0]), rows)
    assert main(["audit", str(tmp_path / "t.csv")]) == 0
    shown = capsys.readouterr().out
    assert "100.0%" in shown and "\x1b" not in shown


def test_train_is_warned_of_presence_only_for_a_modality_that_it_uses():
    dataset = load_dataset([s.replace(image=b"unread") if s.label else s for s in innocent()])
    (warning,) = quick_warnings(dataset, ["text", "image"])
    assert "presence of image predicts the label: 100.0%" in warning
    assert quick_warnings(dataset, ["text"]) == []


def test_the_traps_of_mmsd(shared_data):
    loaded = load_dataset(f"mmsd:{shared_data / 'mmsd'}")
    # A stand-in for each picture: decoding 4,210 of them would only slow the test.
    dot = Image.new("RGB", (1, 1))
    splits = {
        name: [post.replace(image=dot) if post.image else post for post in split]
        for name, split in loaded.splits.items()
    }
    found = findings(Dataset("mmsd", splits))
    assert found["text.spacing"].accuracy == pytest.approx(0.940, abs=0.002)
    assert found["id"].accuracy > 0.89 and found["row.order"].accuracy > 0.99
    assert "3,767 of 3,767 sarcastic" in found["image.present"].evidence
    assert "45 texts (55 rows)" in found["duplicates.text.train_test"].evidence


def test_the_traps_of_mustard(shared_data, tmp_path):
    for name in ("sarcasm_data.json", "mustard++_text.csv"):
        (tmp_path / name).symlink_to(shared_data / "mustard" / name)
    dataset = load_dataset(f"mustard:{tmp_path}")
    found = findings(dataset)
    assert found["speaker"].accuracy > 0.67
    assert "GOLDENGIRLS: 39 of 40" in found["group"].evidence
    assert "688 of 690 rows are also in mustard++" in found["overlap"].evidence
    labels = random.Random(0).sample([line.label for line in dataset.samples], 690)
    shuffled = [s.replace(label=label) for s, label in zip(dataset.samples, labels, strict=True)]
    assert shortcuts(shuffled) == []
