import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from deadpan.cli.main import main
from deadpan.data.dataset import load_dataset
from deadpan.papers.mustard.rows import TABLE_2
from deadpan.papers.mustard.runs import Outcome
from deadpan.papers.mustard.tables import make_tables
from deadpan.training import code, crossval


@pytest.fixture
def reproduce(shared_data, tmp_path, capsys):
    def run(rows, *flags):
        command = ["reproduce", "mustard", "--data", str(shared_data / "mustard"), "--rows", rows]
        assert main([*command, "-o", str(tmp_path), "--json", *flags]) == 0
        return {(r["table"], r["row"]): r for r in json.loads(capsys.readouterr().out)}

    return run


def test_rows_that_need_no_encoder_and_a_row_that_lacks_its_video(reproduce, tmp_path, monkeypatch):
    rows = reproduce("Majority,speaker,V", "--report", str(tmp_path / "page.html"))
    # 204 of Friends' 356 lines are sincere.
    assert rows["independent", "Majority"]["ours"] == pytest.approx(
        100 * 204 / 356 * 408 / 560, abs=0.01
    )
    assert rows["dependent", "speaker"]["ours"] == pytest.approx(69.1, abs=0.3)
    video = rows["dependent", "V"]
    assert (video["ours"], video["paper"]) == (None, 67.4)
    assert "deadpan data get mustard" in video["note"]
    assert "data:image/png" in (tmp_path / "page.html").read_text()

    fits, fit = [], crossval.fit
    monkeypatch.setattr(crossval, "fit", lambda *a, **k: fits.append(1) or fit(*a, **k))
    assert reproduce("Majority,speaker,V") == rows and not fits
    reproduce("Majority", "--rerun")
    again = len(fits)
    monkeypatch.setattr("deadpan.papers.mustard.runs.code_of", lambda _: "changed code")
    reproduce("Majority")
    assert len(fits) == 2 * again > 0


def test_a_runs_key_follows_the_code_that_decides_it(tmp_path, monkeypatch):
    for folder in ("training", "config"):
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(code, "_PACKAGE", tmp_path)
    keys = []
    for file in ("training/loop.py", "cli.py", "config/schema.py"):
        (tmp_path / file).write_text("changed")
        keys.append(code.code_of.__wrapped__("svm"))
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.real
def test_text_gives_the_published_scores(reproduce):
    rows = reproduce("T")
    assert rows["dependent", "T"]["ours"] == pytest.approx(64.6, abs=0.3)
    assert rows["independent", "T"]["ours"] == pytest.approx(59.8, abs=0.3)


def test_gain_and_error_reduction():
    scores = {"T": 60, "A": 50, "T+A": 70}
    run = {"precision": 0, "recall": 0, "interval": [0, 100], "right": {}}
    outcomes = [Outcome(r, [run | {"f1": scores[r.name]}]) for r in TABLE_2 if r.name in scores]
    (table,) = make_tables(outcomes)
    assert "Ours: T+A against T, gain +10.0, error reduction 25.0%" in table.footnote


def test_an_unknown_row_is_bad_usage(capsys):
    assert main(["reproduce", "mustard", "--rows", "T+smell"]) == 2
    assert "T+A" in capsys.readouterr().err


def test_every_row_of_the_paper_runs_on_videos_in_its_folders(
    shared_data, tiny_text, tiny_image, tmp_path, capsys
):
    house = load_dataset(f"mustard++:{shared_data / 'house'}").samples
    shortest = sorted((s for s in house if s.video), key=lambda s: Path(s.video).stat().st_size)
    lines = [line for label in (0, 1) for line in [s for s in shortest if s.label == label][:4]]
    (tmp_path / "utterances_final").mkdir()
    entries = {}
    for number, line in enumerate(lines):
        shutil.copy(line.video, tmp_path / "utterances_final" / f"1_{number}.mp4")
        entries[f"1_{number}"] = {
            "utterance": line.text,
            "speaker": line.speaker,
            "context": ["so what"],
            "context_speakers": [line.speaker],
            "show": ("BBT", "FRIENDS")[number % 2],
            "sarcasm": bool(line.label),
        }
    (tmp_path / "sarcasm_data.json").write_text(json.dumps(entries))
    halves = np.array([0, 1, 4, 5]), np.array([2, 3, 6, 7])
    (tmp_path / "split_indices.p").write_bytes(pickle.dumps([halves, halves[::-1]], 2))
    encoders = {"text": tiny_text, "context": tiny_text, "video": tiny_image}
    flags = [f"--set=encoders.{stream}.name={name}" for stream, name in encoders.items()]
    flags += ["--rows", "V,T+V,A+V,T+A+V,best+context,best+speaker", "-o", str(tmp_path / "out")]
    assert main(["reproduce", "mustard", "--data", str(tmp_path), "--json", *flags]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert len(rows) == 12
    assert all(0 <= row["ours"] <= 100 and not row.get("note") for row in rows)
