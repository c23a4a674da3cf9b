import json
import re
from statistics import mean, stdev

import pytest
from PIL import Image
from scipy.stats import ttest_ind

from deadpan.cli.main import main
from deadpan.config.presets import BERT, VIT
from deadpan.data.dataset import Dataset
from deadpan.papers.dmmd import runner
from deadpan.papers.dmmd.rows import ABLATION, PARTS, ROWS, find_rows
from deadpan.papers.dmmd.setting import Setting, load_setting
from deadpan.papers.dmmd.tables import build_tables
from deadpan.training.fit import fit
from tests.support import tiny


def write_corpus(folder, pictures):
    """Scripted posts in the layout of MMSD2.0."""
    for name in ("text_json_final", "extract", "dataset_image"):
        (folder / name).mkdir(parents=True)
    posts = tiny.posts(80, pictures=pictures)
    for split, part in {"train": posts[:40], "valid": posts[40:60], "test": posts[60:]}.items():
        rows = [{"image_id": post.id, "text": post.text, "label": post.label} for post in part]
        (folder / "text_json_final" / f"{split}.json").write_text(json.dumps(rows))
    (folder / "extract/extract_all").write_text("".join(f"{[p.id, *p.tags]}\n" for p in posts))
    for post in posts if pictures else ():
        post.image.save(folder / "dataset_image" / f"{post.id}.jpg")
    return folder


@pytest.fixture
def reproduce(tmp_path, monkeypatch, tiny_settings, capsys):
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "cache"))
    base = [
        "reproduce",
        "dmmd",
        "--corpus",
        "mmsd2",
        "--device",
        "cpu",
        "-o",
        str(tmp_path / "out"),
    ]
    base += [f"--set={key}={value}" for key, value in (tiny_settings | {"train.epochs": 1}).items()]

    def run(*flags, pictures=False, status=0):
        folder = tmp_path / f"data-{pictures}"
        if not folder.exists():
            write_corpus(folder, pictures)
        assert main([*base, "--data", str(folder), *flags]) == status
        return capsys.readouterr()

    return run


def test_tables_and_figures(reproduce, tmp_path):
    out, err = reproduce("--rows", "(a),f,vit,milnet,interclip-mep", "--seeds", "2", "--json")
    rows = {row["row"]: row for row in json.loads(out)}
    assert list(rows) == ["ViT", "MILNet", "InterCLIP-MEP", "a", "f"]
    assert (rows["ViT"]["ours"], rows["ViT"]["paper"]) == (None, 72.02)
    assert "80 of 80 are absent" in rows["ViT"]["note"]
    assert (rows["InterCLIP-MEP"]["paper"], rows["InterCLIP-MEP"]["note"]) == (
        86.72,
        "published only",
    )
    assert len(rows["MILNet"]["accuracies"]) == 2
    assert (rows["a"]["table"], rows["a"]["reduced"], rows["a"]["paper"]) == ("Table 3", True, None)
    assert rows["a"]["ours"] == pytest.approx(mean(rows["a"]["accuracies"]))
    assert rows["f"]["against_best"]["gain"] == pytest.approx(rows["f"]["ours"] - rows["a"]["ours"])
    assert err.index("Estimated time") < err.index("Run 1 of 6")
    stem = tmp_path / "out" / "dmmd-mmsd2"
    assert json.loads(stem.with_suffix(".json").read_text()) == json.loads(out)
    for suffix in (".md", ".tex"):
        assert "tags in place of pixels" in stem.with_suffix(suffix).read_text("utf-8")
    for name in ("tsne", "pca"):
        with Image.open(f"{stem}-{name}.png") as figure:
            assert figure.size == (1320, 1080)  # two panels by two


def test_resumes_after_a_failure_and_reruns_what_changed(reproduce, monkeypatch):
    seeds, fit = [], runner.Trainer.fit

    def fails_once(trainer, config, finish):
        seeds.append(config.seed)
        if seeds == [0, 1]:
            raise OSError(28, "No space left on device")
        return fit(trainer, config, finish)

    monkeypatch.setattr(runner.Trainer, "fit", fails_once)
    flags = ("--rows", "Base", "--seeds", "2")
    reproduce(*flags, status=1)
    assert "Table 3 (ablation) on mmsd2, reduced" in reproduce(*flags).out
    assert seeds == [0, 1, 1]
    assert json.loads(reproduce(*flags, "--estimate", "--json").out)["runs"] == 0
    assert "for 2 runs" in reproduce(*flags, "--estimate", "--sample", "20").out
    assert "for 2 runs" in reproduce(*flags, "--estimate", "--set", "train.epochs=3").out
    assert seeds == [0, 1, 1]


def test_rows_with_one_config_share_their_runs(reproduce):
    assert "for 50 runs" in reproduce("--rows", "ablation,edges", "--estimate").out


def test_picture_rows_run_once_all_pictures_are_there(reproduce):
    out, _ = reproduce("--rows", "Image,HFM,Att-BERT", "--seeds", "1", "--json", pictures=True)
    assert [(row["seeds"], row["reduced"]) for row in json.loads(out)] == [(1, True)] * 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--rows", "z"], "no row 'z'"),
        (["--corpus", "mustard"], "choose from mmsd"),
        (["--set", "model.widht=3"], "no row has it"),
        (["--set", "seed=3"], "the rows decide"),
    ],
)
def test_bad_usage(reproduce, flags, message):
    assert message in reproduce(*flags, status=2).err


def posts_with(pictures):
    posts = tiny.posts(24, pictures=pictures)
    return Dataset("mmsd", {"train": posts[:8], "valid": posts[8:16], "test": posts[16:]})


def test_the_papers_setting_needs_a_gpu_and_every_picture(tiny_settings):
    assert Setting(posts_with(True), has_gpu=False).reduced
    assert Setting(posts_with(False), has_gpu=True).reduced
    setting = Setting(posts_with(True), has_gpu=True)
    assert not setting.reduced
    configs = {name: setting.config(row) for name, row in ROWS.items() if row.architecture}
    for name in ("DMMD", "Base", "MulT"):
        config = configs[name]
        assert [(e.name, e.tune) for e in config.streams.values()] == [(BERT, "all"), (VIT, "all")]
        assert (config.model["width"], config.model["dropout"]) == (768, 0.4)
        train = config.train
        assert (train.learning_rate, train.weight_decay, train.batch_size) == (2e-5, 5e-3, 32)
    assert configs["DMMD"].model["edge_rule"] == "learned"
    small = configs["DMMD"].changed(tiny_settings | {"model.width": 16})
    assert len(fit(small, setting.dataset.splits["train"]).log) == 2


def test_each_ablation_row_differs_from_its_reference_by_the_part_it_names():
    for row in ABLATION.rows[1:]:
        part, reference = row.adds
        assert row.options.items() - ROWS[reference].options.items() == {(PARTS[part], True)}
    assert not any(ROWS["Base"].options.values())
    assert all(ROWS["DMMD"].options.values())


def test_a_row_is_tested_against_the_best_other_row_of_its_table():
    def record(right):
        scores = dict.fromkeys(("precision", "recall", "f1"), 0.5)
        scores |= {f"macro_{name}": 0.5 for name in scores} | {"accuracy": right / 100}
        return {"valid": scores, "test": scores, "right": [1] * right + [0] * (100 - right)}

    scores = {"Base": [70, 73, 71], "a": [60, 62, 67], "b": [80, 81, 85], "BERT": [90, 91, 92]}
    runs = {name: list(map(record, values)) for name, values in scores.items()}
    tables = build_tables(Setting(posts_with(False)), find_rows(",".join(runs), "mmsd"), runs, 3)
    bert, base, a, b = (result.to_dict() for table in tables for result in table.results)
    assert "against_best" not in bert
    assert [row["against_best"]["row"] for row in (base, a, b)] == ["b", "b", "Base"]
    assert (b["ours"], b["deviation"], b["paper"]) == pytest.approx((82, stdev(scores["b"]), 87.4))
    expected = ttest_ind(scores["b"], scores["Base"], equal_var=False).pvalue
    assert b["against_best"]["t_test_p"] == pytest.approx(expected)
    assert (b["added_part"]["part"], b["added_part"]["gain"]) == ("Homo-GD", pytest.approx(19))


def test_mustard_plus_leaves_out_the_reserved_show_and_silent_lines(shared_data):
    setting = load_setting("mustard++", shared_data / "mustard", device="cpu")
    lines = setting.dataset.samples
    assert len({line.id for line in lines}) == len(lines) > 900
    assert all(line.group != "SV" and line.has("audio") for line in lines)
    assert setting.config(ROWS["DMMD"]).modalities == ("text", "audio")


def test_ones_own_architecture_joins_the_comparison(reproduce):
    own = "deadpan.models.baselines.mult:MulT"
    out, _ = reproduce("--rows", "RoBERTa", "--architecture", own, "--seeds", "1")
    assert re.search(r"\d (above|below)\s+RoBERTa", out)
    (row,) = json.loads(reproduce("--rows", own, "--seeds", "1", "--json").out)
    assert (row["table"], row["row"], row["paper"]) == ("Table 2", own, None) and row["ours"] > 0
